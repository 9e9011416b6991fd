/* Users saw memory stay resident when the thread that allocated it slept and another freed it.
 * The owner never runs again; after the freeing thread's settle() at most 32 MiB may remain. */
#include "field/case.h"

static pthread_barrier_t gate;
static void *blocks;

static void *owner(void *arg) {
    blocks = make_chain(256 * MIB, 64, 4 * KIB);
    sink(grab(3000));
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return arg;
}

int main(void) {
    long base = rss_bytes();
    pthread_barrier_init(&gate, NULL, 2);
    pthread_t thread = start_thread(owner, 0);
    pthread_barrier_wait(&gate);
    free_chain(blocks);
    settle();
    long left = rss_bytes() - base;
    pthread_barrier_wait(&gate);
    pthread_join(thread, NULL);
    return verdict(left <= 32 * MIB,
                   "of 256 MiB freed for a sleeping owner, %ld MiB resident (limit 32)",
                   left / MIB);
}
