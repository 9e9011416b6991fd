/* glibc frees a few blocks after a detached thread's last destructor. A key that the allocator sets
 * then is inherited by the next thread on that stack, whose exit must not give away a cache that
 * another thread has taken over. */
#include "field/case.h"
#include <semaphore.h>

enum { FREES = 16, STACKS = 8 };

static sem_t go, ready;
static void *blocks[FREES];

static void *do_nothing(void *unused) {
    return unused;
}

static void *only_free(void *unused) {
    sem_wait(&go);
    for (int i = 0; i < FREES; i++) free(blocks[i]);
    return unused;
}

/* Returns the address that lies on top of its magazine. */
static void *cache_a_block(void *unused) {
    (void)unused;
    void *block = grab(48);
    free(sink(block));
    sem_post(&ready);
    sem_wait(&go);
    return block;
}

static pthread_t start_on_stack(void *(*body)(void *), long stack_bytes) {
    pthread_attr_t attributes;
    pthread_t id;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    require(!pthread_create(&id, &attributes, body, NULL), "a thread");
    return id;
}

static void run_idle_threads(int count) {
    pthread_t ids[STACKS];
    for (int i = 0; i < count; i++) ids[i] = start_on_stack(do_nothing, 8 * MIB);
    for (int i = 0; i < count; i++) pthread_join(ids[i], NULL);
}

/* Its stack is too big to be one that glibc has kept. */
static pthread_t start_user(void) {
    pthread_t id = start_on_stack(cache_a_block, 16 * MIB);
    sem_wait(&ready);
    return id;
}

int main(void) {
    sem_init(&go, 0, 0);
    sem_init(&ready, 0, 0);
    for (int i = 0; i < 64; i++)
        grab(272 + i % 4 * 16); /* glibc's own blocks now come from slabs */
    for (int i = 0; i < FREES; i++) blocks[i] = grab(48);
    pthread_detach(start_on_stack(only_free, 8 * MIB));
    run_idle_threads(STACKS); /* fills glibc's cache of stacks, so that the exit above trims it */
    sem_post(&go);
    usleep(100000);

    pthread_t first = start_user();
    run_idle_threads(STACKS / 2);
    pthread_t second = start_user();
    sem_post(&go);
    sem_post(&go);
    void *firsts, *seconds;
    pthread_join(first, &firsts);
    pthread_join(second, &seconds);
    return verdict(firsts != seconds, "two live threads cached %p and %p", firsts, seconds);
}
