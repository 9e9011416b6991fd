/* Each thread of a pool in turn runs a job of 64 MiB, keeps a small result and sleeps. The pool
 * must not cost one job per thread: the peak may be a job and a quarter plus the cache, and after
 * another thread's settle() at most 24 MiB may remain. */
#include "field/workload.h"

enum { THREADS = 8, JOB = 64 * MIB };

static void job(void) {
    void *small = make_chain(JOB / 2, 16, KIB), *medium = make_chain(JOB / 2, KIB, 64 * KIB);
    sink(grab(3000));
    free_chain(small);
    free_chain(medium);
}

int main(void) {
    struct sleepers pool;
    long base = rss_bytes(), limit = JOB * 5L / 4 + CACHE_BYTES;
    start_sleepers(&pool, THREADS, job);
    long peak = peak_rss_bytes() - base;
    settle();
    long later = rss_bytes() - base;
    dismiss_sleepers(&pool);
    return verdict(peak <= limit && later <= 24 * MIB,
                   "peak %ld MiB (limit %ld), %ld after idling (limit 24)", peak / MIB, limit / MIB,
                   later / MIB);
}
