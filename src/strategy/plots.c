#include "strategy/plots.h"
#include "space/arenas.h"
#include "space/meta.h"

struct mmx_plots mmx_plots;

size_t mmx_plots_divide(size_t granule_bytes) {
    mmx_plots.granule_shift = mmx_lowest_bit(granule_bytes);
    return mmx_plots.cells = MMX_PLOT_BYTES / granule_bytes / MMX_CELL_GRANULES;
}

/* A record that is reused keeps its bounds, which are merely too high. */
static struct mmx_plot *new_record(void) {
    struct mmx_plot *plot = mmx_plots.unused;
    if (plot) {
        mmx_plots.unused = plot->next_unused;
        return plot;
    }
    size_t words = mmx_plots.words;
    size_t nodes = mmx_plots.cells ? MMX_FIRST_CELL_NODE + mmx_plots.cells : 0;
    plot = mmx_meta_allocate(sizeof *plot + words * sizeof(uint64_t) + nodes * sizeof(int32_t));
    if (plot) plot->bounds = (int32_t *)(plot->words + words);
    return plot;
}

static void keep_record(struct mmx_plot *plot) {
    plot->next_unused = mmx_plots.unused;
    mmx_plots.unused = plot;
}

static void point_units_at(struct mmx_plot *plot, const char *start) {
    for (const char *at = start; at < start + MMX_PLOT_BYTES; at += MMX_UNIT_BYTES)
        mmx_unit_of(at)->slab = plot;
}

struct mmx_plot *mmx_plot_take(size_t size) {
    struct mmx_plot *plot = new_record();
    if (!plot) return NULL;
    enum mmx_use use = size >= MMX_MAY_BE_SPARSE_BYTES ? MMX_USE_UNKNOWN
                       : mmx_plots.by_address.root     ? MMX_USE_DENSE
                                                       : MMX_USE_SPARSE;
    char *start = mmx_run_take(&mmx_plots.keeper, MMX_PLOT_BYTES, MMX_TAG_CHOSEN, use);
    if (!start) {
        keep_record(plot);
        return NULL;
    }
    plot->range.start = start;
    mmx_ranges_insert(&mmx_plots.by_address, &plot->range);
    point_units_at(plot, start);
    return plot;
}

struct mmx_hole mmx_plots_advance(const struct mmx_plot *plot) {
    struct mmx_hole rest = mmx_fresh_space();
    mmx_plots.fresh = mmx_plots.fresh_end = plot->range.start + MMX_PLOT_BYTES;
    return rest;
}

void mmx_plot_give(struct mmx_plot *plot) {
    char *start = plot->range.start;
    if (mmx_plots.fresh_end == start + MMX_PLOT_BYTES) mmx_plots.fresh = mmx_plots.fresh_end = NULL;
    mmx_ranges_remove(&mmx_plots.by_address, &plot->range);
    point_units_at(NULL, start);
    mmx_run_give(start);
    keep_record(plot);
}

void mmx_plots_read_holes(struct mmx_holes *holes, size_t (*largest)(void)) {
    bool may_lock = !mmx_is_in_allocator();
    mmx_enter_allocator();
    bool is_locked = may_lock && mmx_try_lock(&mmx_plots.keeper.lock);
    *holes = (struct mmx_holes){.are_counted = true};
    for (size_t i = 0; i < MMX_HOLE_ROWS; i++) {
        struct mmx_hole_row row = {mmx_peek(mmx_plots.holes[i].count),
                                   mmx_peek(mmx_plots.holes[i].bytes)};
        if (!row.count) continue;
        holes->rows[i] = row;
        holes->largest_bytes =
            mmx_clamp(row.bytes / row.count, (size_t)1 << i, ((size_t)2 << i) - 1);
    }
    if (is_locked) {
        holes->largest_bytes = largest();
        mmx_unlock(&mmx_plots.keeper.lock);
    }
    mmx_leave_allocator();
}

void mmx_plots_each_lock(mmx_lock_action *action) {
    action(&mmx_plots.keeper.lock);
}
