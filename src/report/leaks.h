/* leaks.h - what a search for leaks has found. The search itself belongs to a layer above. */
#ifndef MMX_LEAKS_H
#define MMX_LEAKS_H
#include "base/stack/store.h"

#define MMX_LEAKS_EXIT_STATUS 23 /* as LeakSanitizer's */
#define MMX_LEAK_ROWS_MAX 1000

struct mmx_tally {
    size_t blocks, bytes;
};

struct mmx_lost {
    struct mmx_tally all;
    struct mmx_tally indirect; /* those that another lost block points to */
};

struct mmx_leak_row {
    union {
        size_t block_bytes;
        const struct mmx_stack *stack;
    };
    struct mmx_lost lost;
};

/* Those with the most bytes, in that order. */
struct mmx_leak_rows {
    size_t count;
    struct mmx_leak_row rows[MMX_LEAK_ROWS_MAX];
};

struct mmx_leaks {
    const char *problem; /* if set, the heap was not scanned and the rest is zero */
    struct mmx_tally reachable;
    struct mmx_lost lost;
    struct mmx_leak_rows sizes, sites; /* a site has only the blocks whose stacks were recorded */
};

typedef void mmx_leak_finder(struct mmx_leaks *leaks);

#endif
