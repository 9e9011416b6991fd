/* Frame buffers come and go, so that live data swings by more than the cache. They must not be
 * faulted in again on every swing. Yet once all are freed, no more than the cache may stay, though
 * the program makes no further call. */
#include "field/case.h"

enum { BUFFERS = 16, STEPS = 600 };

static char *buffers[BUFFERS];

/* Returns the bytes that it touched. */
static long replace(void) {
    long bytes = 0;
    for (long i = 0; i < STEPS; i++) {
        char **buffer = &buffers[pick(0, BUFFERS - 1)];
        long least = 1L << pick(19, 23), size = pick(least, 2 * least);
        free(*buffer);
        *buffer = grab(size);
        bytes += size;
    }
    return bytes;
}

int main(void) {
    small_pages_only();
    long base = rss_bytes(), limit = CACHE_BYTES + 8 * MIB;
    replace();
    long faults = page_faults();
    long pages = replace() / page_bytes();
    long per_mille = (page_faults() - faults) * 1000 / pages;
    for (long i = 0; i < BUFFERS; i++) free(buffers[i]);
    long kept = rss_bytes() - base;
    return verdict(per_mille <= 30 && kept <= limit,
                   "%ld of 1000 pages faulted again (limit 30); %ld MiB kept (limit %ld)",
                   per_mille, kept / MIB, limit / MIB);
}
