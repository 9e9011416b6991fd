/* Users saw memory grow when a program freed everything of one size and moved on to another.
 * Four phases each hold 160 MiB, in blocks of one size, and free it all;
 * the peak may be one phase and a quarter, plus the cache. */
#include "field/case.h"

enum { PHASE = 160 * MIB };

int main(void) {
    static const long sizes[] = {120, 30000, 1000, 1000000};
    long base = rss_bytes(), limit = PHASE * 5L / 4 + CACHE_BYTES;
    for (int i = 0; i < COUNT(sizes); i++) free_chain(make_chain(PHASE, sizes[i], sizes[i]));
    long peak = peak_rss_bytes() - base;
    return verdict(peak <= limit, "peak %ld MiB for 160 MiB live (limit %ld)", peak / MIB,
                   limit / MIB);
}
