/* The totals and the walk of the whole heap: large blocks, and whatever the strategies hold. */
#include "strategy/segregated/census.h"
#include "space/arenas.h"
#include "space/large.h"
#include "strategy/collected/slabs.h"
#include "strategy/segregated/chunks.h"
#include "strategy/strategy.h"

void mmx_census_add(struct mmx_census *census, struct mmx_size_totals row) {
    if (!row.blocks && !row.holes) return;
    census->blocks += row.blocks;
    census->requested += row.requested;
    census->rounding += row.rounding;
    census->holes += row.holes;
    if (census->rows && census->row_count < MMX_SIZE_ROWS_MAX)
        census->rows[census->row_count++] = row;
}

static struct mmx_large_totals take_census(struct mmx_census *census) {
    mmx_segregated.count(census);
    if (mmx_other_strategy) mmx_other_strategy->count(census);
    mmx_gc_heap_count(census);
    struct mmx_large_totals large = mmx_large_totals();
    size_t requested = mmx_min(large.requested, large.bytes);
    mmx_census_add(census,
                   (struct mmx_size_totals){MMX_MEDIUM_MAX_BYTES + 1, SIZE_MAX, large.blocks,
                                            requested, large.bytes - requested, 0});
    ptrdiff_t idle =
        mmx_peek(mmx_pages.idle_bytes) + mmx_peek(mmx_space.idle_drift) + census->idle_drift;
    if (idle > 0) census->cached += (size_t)idle;
    census->metadata += mmx_space_metadata_bytes();
    return large;
}

void mmx_totals_read(struct mmx_totals *totals) {
    struct mmx_census census = {.rows = totals->sizes};
    take_census(&census);
    totals->requested = census.requested;
    totals->rounding = census.rounding;
    totals->metadata = census.metadata;
    totals->holes = census.holes;
    totals->cached = census.cached;
    totals->is_split_estimated = census.is_split_estimated;
    totals->blocks = census.blocks;
    totals->size_count = census.row_count;
}

struct mmx_usage mmx_usage_read(void) {
    struct mmx_census census = {0};
    struct mmx_large_totals large = take_census(&census);
    return (struct mmx_usage){.live_bytes = census.requested + census.rounding,
                              .free_bytes = census.holes + census.cached,
                              .cached_bytes = census.cached,
                              .quarantined_bytes = census.quarantined_bytes,
                              .metadata_bytes = census.metadata,
                              .own_mappings = large.own_mappings,
                              .own_mapping_bytes = large.own_mapping_bytes};
}

void mmx_holes_read(struct mmx_holes *holes) {
    if (mmx_other_strategy && mmx_other_strategy->read_holes) mmx_other_strategy->read_holes(holes);
}

void mmx_walk_runs(void (*walk_run)(const struct mmx_range *run, const struct mmx_visitor *visitor),
                   const struct mmx_visitor *visitor) {
    for (struct mmx_sheet *sheet = mmx_highest_sheet(); sheet; sheet = mmx_sheet_below(sheet))
        for (size_t i = 0; i < MMX_SHEET_UNITS; i++)
            if (sheet->units[i].run) walk_run(sheet->units[i].run, visitor);
}

static void visit_large(const struct mmx_range *block, const struct mmx_visitor *visitor) {
    mmx_visit(visitor,
              (struct mmx_piece){MMX_PIECE_LIVE, block->start, mmx_large_usable(block->requested),
                                 0, block->requested, 0});
}

static void visit_if_large(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    if (mmx_tag_of(run->start) == MMX_TAG_LARGE) visit_large(run, visitor);
}

void mmx_walk_unchosen(const struct mmx_visitor *visitor) {
    mmx_segregated.walk(visitor);
    mmx_walk_runs(visit_if_large, visitor);
    for (const struct mmx_range *block = NULL; (block = mmx_large_next_mapping(block));)
        visit_large(block, visitor);
}

void mmx_walk(const struct mmx_visitor *visitor) {
    mmx_walk_unchosen(visitor);
    if (mmx_other_strategy) mmx_other_strategy->walk(visitor);
}

bool mmx_shape_of(const void *block, const char *call, struct mmx_shape *shape) {
    size_t tag = mmx_tag_of(block);
    if (tag == MMX_TAG_NONE || tag == MMX_TAG_LARGE) return false;
    *shape = tag == MMX_TAG_CHOSEN ? mmx_other_strategy->shape(block, call)
                                   : mmx_segregated_shape(block, call);
    return true;
}
