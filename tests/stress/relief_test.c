/* Aims at the narrowest race: one thread empties another's magazines just as that one wakes, or is
 * preempted inside a fast path. The heap is tiny, so trims follow each other within microseconds.
 */
#include "base/compiler.h"
#include "stress/block.h"
#include "stress/subject.h"
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { OWNERS = 3, BLOCKS = 24, NAPS = 6000 };

static int owners_left = OWNERS;

static void use_magazine(struct random *random, struct block *blocks) {
    for (size_t turns = random_size(random, 256); turns--;) {
        struct block *block = &blocks[random_between(random, 0, BLOCKS - 1)];
        if (block->start)
            block_free(random, block);
        else
            *block = block_make(random, 16 * random_between(random, 1, 4));
    }
}

static void *own(void *stream) {
    struct random random = random_start((uintptr_t)stream);
    struct block blocks[BLOCKS] = {0};
    prctl(PR_SET_TIMERSLACK, 1L); /* or no nap would be shorter than 50 us */
    for (int i = 0; i < NAPS; i++) {
        use_magazine(&random, blocks);
        usleep(random_size(&random, 32));
    }
    for (size_t i = 0; i < BLOCKS; i++)
        if (blocks[i].start) block_free(&random, &blocks[i]);
    __atomic_fetch_sub(&owners_left, 1, __ATOMIC_RELAXED);
    return NULL;
}

int main(void) {
    subject_start();
    pthread_t owners[OWNERS];
    for (uintptr_t i = 0; i < OWNERS; i++)
        if (pthread_create(&owners[i], NULL, own, (void *)i)) stress_fail("no thread");
    size_t trims = 0;
    for (; mmx_peek(owners_left); trims++) subject_trim();
    for (size_t i = 0; i < OWNERS; i++) pthread_join(owners[i], NULL);

    size_t left = subject_live_bytes();
    if (left) stress_fail("the books show %zu bytes still live", left);
    printf("%zu trims during %d naps\n", trims, OWNERS * NAPS);
    return 0;
}
