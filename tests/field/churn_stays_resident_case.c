/* A heap in steady churn always has gaps. Releasing them to keep under a cap, only to fault them in
 * again, makes a server slower than on glibc. After warm-up, at most one page in 20 may fault. */
#include "field/case.h"

static long blocks_each, steps_each;
static pthread_barrier_t gate;

static void replace(char **blocks, long steps) {
    for (long i = 0; i < steps; i++) {
        char **block = &blocks[pick(0, blocks_each - 1)];
        long least = 1L << pick(10, 15);
        free(*block);
        *block = grab(pick(least, 2 * least));
    }
}

static void *churn(void *unused) {
    char **blocks = (char **)need(calloc(blocks_each, sizeof *blocks));
    for (int half = 0; half < 2; half++) {
        replace(blocks, steps_each);
        pthread_barrier_wait(&gate);
        pthread_barrier_wait(&gate);
    }
    for (long i = 0; i < blocks_each; i++) free(blocks[i]);
    free(blocks);
    return unused;
}

static long refault_percent(long threads, long blocks, long steps) {
    enum { MEAN_BYTES = 16 * KIB };
    pthread_t ids[16];
    long faults[2];
    blocks_each = blocks, steps_each = steps;
    pthread_barrier_init(&gate, NULL, threads + 1);
    for (long i = 0; i < threads; i++) ids[i] = start_thread(churn, 0);
    for (int half = 0; half < 2; half++) {
        pthread_barrier_wait(&gate);
        faults[half] = page_faults();
        pthread_barrier_wait(&gate);
    }
    for (long i = 0; i < threads; i++) pthread_join(ids[i], NULL);
    return (faults[1] - faults[0]) * 100 / (threads * steps * MEAN_BYTES / (4 * KIB));
}

int main(void) {
    small_pages_only();
    /* First, or its warm-up would last until the other threads' magazines had timed out. */
    long large_heap = refault_percent(1, 50000, 400000);
    long many_threads = refault_percent(16, 128, 30000);
    return verdict(many_threads <= 5 && large_heap <= 5,
                   "pages faulted again: %ld%% with 16 threads, %ld%% in a large heap (limit 5%%)",
                   many_threads, large_heap);
}
