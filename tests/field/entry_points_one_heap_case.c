/* Users saw crashes when a rarely used entry point was left to glibc and its block reached the
 * replacement's free. A block from any entry point must be accepted by malloc_usable_size
 * and by every way of resizing or freeing it. */
#include "field/case.h"

static const char *const makers[] = {
    "malloc",        "calloc",        "realloc",       "reallocarray",   "posix_memalign",
    "aligned_alloc", "memalign",      "valloc",        "pvalloc",        "strdup",
    "asprintf",      "__libc_malloc", "__libc_calloc", "__libc_realloc", "__libc_memalign",
    "__libc_valloc", "__libc_pvalloc"};

enum taker { FREE = -1, REALLOC, REALLOCARRAY, LIBC_REALLOC, LIBC_FREE };
static const char *const takers[] = {"into realloc", "into reallocarray", "into __libc_realloc",
                                     "into __libc_free"};
static char text[MIB];

static void *make(long how, size_t n) {
    void *p;
    char *s;
    memset(text, 'x', n - 1);
    text[n - 1] = 0;
    switch (how) {
    case 0:
        return malloc(n);
    case 1:
        return calloc(1, n);
    case 2:
        return realloc(NULL, n);
    case 3:
        return reallocarray(NULL, 1, n);
    case 4:
        return posix_memalign(&p, 64, n) ? NULL : p;
    case 5:
        return aligned_alloc(64, n);
    case 6:
        return memalign(512, n);
    case 7:
        return valloc(n);
    case 8:
        return pvalloc(n);
    case 9:
        return strdup(text);
    case 10:
        return asprintf(&s, "%s", text) < 0 ? NULL : s;
    case 11:
        return __libc_malloc(n);
    case 12:
        return __libc_calloc(1, n);
    case 13:
        return __libc_realloc(NULL, n);
    case 14:
        return __libc_memalign(512, n);
    case 15:
        return __libc_valloc(n);
    default:
        return __libc_pvalloc(n);
    }
}

static int pair(long maker, long taker) {
    for (size_t n = 64; n <= MIB; n *= 128) {
        char *p = memset(need(make(maker, n)), 0x5a, n);
        if (malloc_usable_size(p) < n) return 1;
        if (taker == REALLOC) p = realloc(p, 3 * n);
        if (taker == REALLOCARRAY) p = reallocarray(p, 3, n);
        if (taker == LIBC_REALLOC) p = __libc_realloc(p, 3 * n);
        if (!p || !all_equal(p, 0x5a, n)) return 1;
        (taker == LIBC_FREE ? __libc_free : free)(p);
    }
    return 0;
}

/* Takers that already fail on malloc's blocks are left out, so each fault is named once. */
static bool taker_works[COUNT(takers)];

static int try_taker(long taker) {
    return pair(0, taker);
}

static int try_maker(long maker) {
    for (long taker = FREE; taker < COUNT(takers); taker++)
        if ((taker == FREE || taker_works[taker]) && pair(maker, taker)) return 1;
    return 0;
}

int main(void) {
    for (long i = 0; i < COUNT(takers); i++) {
        taker_works[i] = in_child(try_taker, i) == 0;
        check(taker_works[i], takers[i]);
    }
    for (long i = 0; i < COUNT(makers); i++) check(in_child(try_maker, i) == 0, makers[i]);
    return checks_verdict();
}
