/* Users saw malloc_trim() stop having any effect once they preloaded another allocator.
 * With no waiting, malloc_trim(0) must return freed memory, cache included: 12 MiB may remain. */
#include "field/case.h"

int main(void) {
    long base = rss_bytes();
    void *small = make_chain(64 * MIB, 16, KIB);
    void *medium = make_chain(64 * MIB, 4 * KIB, 100 * KIB);
    void *large = make_chain(32 * MIB, MIB, 4 * MIB);
    sink(grab(3000));
    free_chain(large);
    free_chain(medium);
    free_chain(small);
    long before = rss_bytes() - base;
    malloc_trim(0);
    long after = rss_bytes() - base;
    return verdict(after <= 12 * MIB, "%ld MiB resident before malloc_trim, %ld after (limit 12)",
                   before / MIB, after / MIB);
}
