/* holes.h - the free stretches between a strategy's blocks, by size. */
#ifndef MMX_HOLES_H
#define MMX_HOLES_H
#include <stdbool.h>
#include <stddef.h>

/* Row n has the holes of at least 2^n bytes, and fewer than twice that. */
#define MMX_HOLE_ROWS 22

struct mmx_hole_row {
    size_t count, bytes;
};

struct mmx_holes {
    bool are_counted; /* by this strategy at all */
    size_t largest_bytes;
    struct mmx_hole_row rows[MMX_HOLE_ROWS];
};

/* Safe at any moment, and waits for no lock. If the heap is in use just then, `largest_bytes` is
 * the mean of the highest row. */
void mmx_holes_read(struct mmx_holes *holes);

#endif
