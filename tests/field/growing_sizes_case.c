/* Blocks that keep growing never fit where their forerunners were, unless free space is merged and
 * moved between sizes. Each generation is 8 MiB in blocks a sixteenth larger than the last, which
 * it replaces, and leaves a small record. The peak may be three generations plus the cache. */
#include "field/case.h"

enum { GENERATION = 8 * MIB };

int main(void) {
    long base = rss_bytes(), limit = 3L * GENERATION + CACHE_BYTES;
    void *old = NULL;
    for (long size = 64; size <= GENERATION / 2; size += size / 16) {
        void *young = make_chain(GENERATION, size, size);
        sink(grab(size < 2000 ? size : 2000));
        free_chain(old);
        old = young;
    }
    long peak = peak_rss_bytes() - base;
    return verdict(peak <= limit, "peak %ld MiB for 16 MiB live (limit %ld)", peak / MIB,
                   limit / MIB);
}
