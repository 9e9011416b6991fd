/* malloc_trim must reach the caches of threads that sleep. 64 threads each use and free 3 MiB in
 * blocks of all sizes; after the trim each may cost 32 pages, as an idle thread may, stack
 * included. */
#include "field/workload.h"

enum { THREADS = 64 };

static void job(void) {
    use_every_size(3 * MIB);
}

int main(void) {
    struct sleepers pool;
    long base = rss_bytes(), limit = 32 * page_bytes();
    start_sleepers(&pool, THREADS, job);
    long before = (rss_bytes() - base) / THREADS;
    malloc_trim(0);
    long after = (rss_bytes() - base) / THREADS;
    dismiss_sleepers(&pool);
    return verdict(after <= limit, "%ld KiB per thread before malloc_trim, %ld after (limit %ld)",
                   before / KIB, after / KIB, limit / KIB);
}
