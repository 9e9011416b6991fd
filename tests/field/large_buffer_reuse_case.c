/* Users saw loops over a multi-MiB scratch buffer slow down, each pass faulting it in anew.
 * After warm-up at most a quarter of the pages may fault again. Every buffer fits in
 * the cache and the loop never idles, so this does not contradict idle_rss_return. */
#include "field/case.h"

enum { WARM_UP = 4, ROUNDS = 20 };

static long refault_percent(long size) {
    for (int i = 0; i < WARM_UP; i++) free(grab(size));
    long before = page_faults();
    for (int i = 0; i < ROUNDS; i++) free(grab(size));
    return (page_faults() - before) * 100 / (ROUNDS * size / page_bytes());
}

int main(void) {
    small_pages_only();
    long a = refault_percent(2 * MIB), b = refault_percent(9 * MIB), c = refault_percent(24 * MIB);
    return verdict(
        a <= 25 && b <= 25 && c <= 25,
        "pages faulted again: %ld%% at 2 MiB, %ld%% at 9 MiB, %ld%% at 24 MiB (limit 25%%)", a, b,
        c);
}
