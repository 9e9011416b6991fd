/* Users saw a buffer grown by many small reallocs take quadratic time or many times its size.
 * Growing to 48 MiB, the bytes that change address must total at most 24 times the final size,
 * and the peak may be two copies plus the cache. */
#include "field/case.h"

enum { FINAL = 48 * MIB };

int main(void) {
    long base = rss_bytes(), size = 0, moved = 0, limit = 2 * FINAL + CACHE_BYTES + 8 * MIB;
    char *buffer = NULL;
    while (size < FINAL) {
        long step = size < MIB ? 32 : 4 * KIB;
        uintptr_t was = (uintptr_t)buffer;
        buffer = need(realloc(buffer, size + step));
        if (was && (uintptr_t)buffer != was) moved += size;
        memset(buffer + size, 0x5a, step);
        size += step;
        if (moved > 24L * FINAL)
            FAIL("%ld MiB moved on the way to only %ld KiB", moved / MIB, size / KIB);
    }
    if (!all_equal(buffer, 0x5a, size)) FAIL("realloc lost the contents");
    long peak = peak_rss_bytes() - base;
    return verdict(peak <= limit,
                   "moved %.1f times the final size (limit 24), peak %ld MiB (limit %ld)",
                   (double)moved / FINAL, peak / MIB, limit / MIB);
}
