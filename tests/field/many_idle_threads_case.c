/* Users saw programs with many mostly idle threads need far more memory than under glibc.
 * 400 threads each hold eight small blocks, 4 KiB in all; each may cost at most 32 pages. */
#include "field/case.h"

enum { THREADS = 400 };
static pthread_barrier_t gate;

static void *connection(void *arg) {
    for (long size = 16; size <= 2 * KIB; size *= 2) sink(grab(size));
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return arg;
}

int main(void) {
    static pthread_t threads[THREADS];
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    long base = rss_bytes(), limit = 32 * page_bytes();
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(connection, 0);
    pthread_barrier_wait(&gate);
    long each = (rss_bytes() - base) / THREADS;
    pthread_barrier_wait(&gate);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return verdict(each <= limit, "%ld KiB per thread, stack included (limit %ld)", each / KIB,
                   limit / KIB);
}
