/* A thread that frees and never allocates must not hoard what it frees. 512 MiB pass through it in
 * batches of 4 MiB: the peak may be the cache plus 16 MiB. It then frees a backlog of 192 MiB and
 * sleeps: the cache plus 16 MiB may remain at once, and 16 MiB after the producer's settle(). */
#include "field/case.h"

static pthread_barrier_t gate;
static void *batch;

static void *consumer(void *arg) {
    for (;;) {
        pthread_barrier_wait(&gate);
        free_chain(batch);
        pthread_barrier_wait(&gate);
    }
    return arg;
}

static void hand_over(long total) {
    batch = make_chain(total, 16, 2 * KIB);
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
}

int main(void) {
    long base = rss_bytes();
    pthread_barrier_init(&gate, NULL, 2);
    start_thread(consumer, 0);
    for (int i = 0; i < 128; i++) hand_over(4 * MIB);
    long peak = peak_rss_bytes() - base;
    hand_over(192 * MIB);
    long at_once = rss_bytes() - base;
    settle();
    long later = rss_bytes() - base;
    return verdict(
        peak <= CACHE_BYTES + 16 * MIB && at_once <= CACHE_BYTES + 16 * MIB && later <= 16 * MIB,
        "peak %ld MiB in steady flow, %ld after a backlog (limits 80), %ld after idling (limit 16)",
        peak / MIB, at_once / MIB, later / MIB);
}
