/* Huge pages must not make barely used blocks wholly resident, even in a process whose dense heap
 * has earned them. Tables touched once per MiB, and coroutine stacks touched only at the top, may
 * cost their touched pages, a page of bookkeeping each and 24 MiB. */
#include "field/case.h"

static const struct {
    const char *name;
    long count, size;
} kinds[] = {{"tables of 128 MiB", 2, 128 * MIB},
             {"tables of 8 MiB", 32, 8 * MIB},
             {"stacks of 1 MiB", 256, MIB},
             {"stacks of 256 KiB", 1024, 256 * KIB},
             {"stacks of 64 KiB", 4096, 64 * KIB}};

static int try_kind(long kind) {
    long size = kinds[kind].size, pages = 0;
    sink(make_chain(64 * MIB, 16, 16 * KIB));
    long base = rss_bytes();
    for (long i = 0; i < kinds[kind].count; i++, pages++) {
        volatile char *block = need(malloc(size));
        for (long at = size - 1; at >= 0; at -= MIB, pages++) block[at] = 1;
    }
    long grown = rss_bytes() - base, limit = pages * page_bytes() + 24 * MIB;
    return verdict(grown <= limit, "256 MiB in %s: %ld MiB resident (limit %ld)", kinds[kind].name,
                   grown / MIB, limit / MIB);
}

int main(void) {
    for (long i = 0; i < COUNT(kinds); i++) check(in_child(try_kind, i) == 0, kinds[i].name);
    return checks_verdict();
}
