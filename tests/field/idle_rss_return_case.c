/* Users saw a daemon stay at its peak RSS long after a burst had been freed.
 * Straight after the frees only the cache (plus 8 MiB of bookkeeping) may remain;
 * after settle() at most 16 MiB. */
#include "field/case.h"

int main(void) {
    long base = rss_bytes();
    void *small = make_chain(96 * MIB, 16, 512);
    void *medium = make_chain(96 * MIB, KIB, 32 * KIB);
    void *large = make_chain(96 * MIB, 256 * KIB, 4 * MIB);
    sink(grab(3000)); /* the program keeps its result */
    free_chain(small);
    free_chain(medium);
    free_chain(large);
    long at_once = rss_bytes() - base;
    settle();
    long later = rss_bytes() - base;
    return verdict(
        at_once <= CACHE_BYTES + 8 * MIB && later <= 16 * MIB,
        "of 288 MiB freed, %ld MiB resident at once (limit 72), %ld after idling (limit 16)",
        at_once / MIB, later / MIB);
}
