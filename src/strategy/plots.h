/* plots.h - one heap for all threads, made of equal runs called plots: what the fits, bitmap and
 * bump have in common. The end of the newest plot is fresh space, and any other free stretch is a
 * hole. The keeper's lock guards everything here. */
#ifndef MMX_PLOTS_H
#define MMX_PLOTS_H
#include "space/large.h"
#include "space/pages.h"
#include "strategy/holes.h"
#include "strategy/segregated/chunks.h"
#include "strategy/strategy.h"

#define MMX_PLOT_BYTES MMX_TRACT_BYTES
_Static_assert(MMX_PLOT_BYTES >> MMX_HOLE_ROWS == 0, "every hole needs a row");

/* A plot is cut into granules, and 64 of those make a cell. A tree of fan-out 8 stands over the
 * cells, in an array: nodes 0 to 7 are the top, and the children of node n are group n + 1. */
#define MMX_CELL_GRANULES 64
#define MMX_FAN_OUT 8
#define MMX_FIRST_CELL_NODE (8 + 8 * 8 + 8 * 8 * 8)

/* A node's bound is at least the size of every hole that starts under it. Bounds rise at once, but
 * fall only when a search finds them too high, so taking from a hole costs the tree nothing. */
struct mmx_plot {
    struct mmx_range range; /* from the plot's start; its size is the bound of the whole plot */
    struct mmx_plot *next_unused;
    int32_t *bounds;
    uint64_t words[]; /* the strategy's; all zero in an empty plot */
};

struct mmx_hole {
    char *start; /* NULL for none */
    size_t size;
};

struct mmx_plots {
    struct mmx_keeper keeper;
    struct mmx_ranges by_address;
    unsigned granule_shift;
    size_t cells, words; /* of each plot; 0 if the strategy never searches by address */
    char *fresh, *fresh_end;
    struct mmx_plot *unused;
    struct mmx_hole_row holes[MMX_HOLE_ROWS]; /* read without the lock */
};
extern MMX_HIDDEN struct mmx_plots mmx_plots;

/* For a strategy that searches by address, which then sets `words`. Returns a plot's cells. */
size_t mmx_plots_divide(size_t granule_bytes);

/* For a block of `size` bytes. NULL if out of memory. */
struct mmx_plot *mmx_plot_take(size_t size);
/* Makes `plot` the newest, with no fresh space until that is noted. Returns what was fresh before,
 * for the caller to note as a hole. */
struct mmx_hole mmx_plots_advance(const struct mmx_plot *plot);
/* Its pages are idle, and it has no hole. */
void mmx_plot_give(struct mmx_plot *plot);

MMX_INLINE struct mmx_plot *mmx_plot_of(const void *address) {
    return mmx_unit_of(address)->slab;
}

MMX_INLINE size_t mmx_granule_of(const struct mmx_plot *plot, const void *address) {
    return (size_t)((const char *)address - plot->range.start) >> mmx_plots.granule_shift;
}

MMX_INLINE char *mmx_granule_start(const struct mmx_plot *plot, size_t granule) {
    return plot->range.start + (granule << mmx_plots.granule_shift);
}

MMX_INLINE struct mmx_hole mmx_fresh_space(void) {
    return (struct mmx_hole){mmx_plots.fresh, (size_t)(mmx_plots.fresh_end - mmx_plots.fresh)};
}

/* Notes that a whole free stretch has appeared (`sign` is 1) or gone (-1). True if it is a hole. */
MMX_INLINE bool mmx_plots_note(struct mmx_hole stretch, size_t sign) {
    if (stretch.start + stretch.size == mmx_plots.fresh_end) {
        mmx_plots.fresh = sign == 1 ? stretch.start : mmx_plots.fresh_end;
        return false;
    }
    struct mmx_hole_row *row = &mmx_plots.holes[mmx_highest_bit(stretch.size)];
    mmx_bump(row->count, sign);
    mmx_bump(row->bytes, sign * stretch.size);
    return true;
}

/* For a new hole. The plot's own bound is the dearest to raise, so it goes up in strides. */
MMX_INLINE void mmx_plot_raise_bounds(struct mmx_plot *plot, size_t granule, size_t size) {
    int32_t *bounds = plot->bounds;
    for (size_t node = MMX_FIRST_CELL_NODE + granule / MMX_CELL_GRANULES;
         bounds[node] < (int32_t)size; node = node / MMX_FAN_OUT - 1) {
        bounds[node] = (int32_t)size;
        if (node >= MMX_FAN_OUT) continue;
        if (plot->range.size < size)
            mmx_ranges_resize(&mmx_plots.by_address, &plot->range,
                              mmx_min(2 * size, MMX_PLOT_BYTES));
        return;
    }
}

/* `largest` is called with the lock held. */
void mmx_plots_read_holes(struct mmx_holes *holes, size_t (*largest)(void));
void mmx_plots_each_lock(mmx_lock_action *action);

/* Takes the lock for `place`, unless a block of `bytes` is large. */
MMX_INLINE void *mmx_plots_allocate(const struct mmx_request *request, size_t bytes,
                                    char *(*place)(const struct mmx_request *,
                                                   struct mmx_claim *)) {
    if (bytes > MMX_MEDIUM_MAX_BYTES || request->align > MMX_MEDIUM_MAX_ALIGN)
        return mmx_large_allocate(request);
    struct mmx_claim claim;
    mmx_lock(&mmx_plots.keeper.lock);
    char *block = place(request, &claim);
    mmx_unlock(&mmx_plots.keeper.lock);
    if (block && request->zeroed) mmx_pages_zero(block, request->size, &claim);
    return block;
}

#endif
