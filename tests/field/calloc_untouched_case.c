/* Users saw a big, sparsely used calloc become slow and fully resident, where glibc maps it lazily.
 * One table of 128 MiB and sixteen of 8 MiB may add at most 16 MiB. When they are freed and
 * made again, cached memory may be cleared by hand, so the cache is allowed on top. */
#include "field/case.h"

static long resident_with_tables(void) {
    char *table[17];
    for (int i = 0; i < COUNT(table); i++) {
        long size = i ? 8 * MIB : 128 * MIB;
        char *t = table[i] = need(calloc(1, size));
        if (t[0] || t[size / 2] || t[size - 1]) FAIL("calloc returned non-zero memory");
        t[size / 2] = 1;
    }
    long now = rss_bytes();
    for (int i = 0; i < COUNT(table); i++) free(table[i]);
    return now;
}

int main(void) {
    small_pages_only();
    long base = rss_bytes();
    long fresh = resident_with_tables() - base, again = 0;
    for (int round = 0; round < 3; round++) {
        long grown = resident_with_tables() - base;
        again = grown > again ? grown : again;
    }
    return verdict(fresh <= 16 * MIB && again <= CACHE_BYTES + 16 * MIB,
                   "256 MiB of barely used tables: %ld MiB resident (limit 16), %ld when made "
                   "again (limit 80)",
                   fresh / MIB, again / MIB);
}
