/* Aligned blocks must be reused and returned like any others, though small long-lived blocks settle
 * in the padding between them. With 32 MiB of them live, replaced many times over, the peak may be
 * twice that plus the cache; once they are freed, after settle(), at most 24 MiB may remain. */
#include "field/case.h"

enum { LIVE = 32 * MIB };
static const struct {
    long align, size;
} kinds[] = {{64, 1000},      {256, 3000},          {4 * KIB, 4 * KIB},
             {64, 300 * KIB}, {64 * KIB, 64 * KIB}, {2 * MIB, 2 * MIB}};
static char *blocks[LIVE / 1000];

static void churn(long align, long size) {
    long count = LIVE / size;
    for (long i = 0; i < 8 * count; i++) {
        char **block = &blocks[i < count ? i : pick(0, count - 1)];
        if (i >= count) free(*block);
        if (i % (1 + count / 128) == 0) sink(grab(pick(16, 64)));
        *block = touch(need(memalign(align, size)), size);
        if ((uintptr_t)sink(*block) % align) FAIL("a block is not aligned to %ld", align);
    }
    for (long i = 0; i < count; i++) free(blocks[i]);
}

int main(void) {
    long base = rss_bytes(), limit = 2L * LIVE + CACHE_BYTES;
    for (long i = 0; i < COUNT(kinds); i++) churn(kinds[i].align, kinds[i].size);
    long peak = peak_rss_bytes() - base;
    settle();
    long later = rss_bytes() - base;
    return verdict(peak <= limit && later <= 24 * MIB,
                   "peak %ld MiB (limit %ld), %ld after idling (limit 24)", peak / MIB, limit / MIB,
                   later / MIB);
}
