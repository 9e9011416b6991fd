/* The two strategies without headers. A granule is MMX_ALIGN bytes. bitmap takes the lowest hole
 * that fits, and bump only ever takes fresh space. A page is busy while a block touches it. */
#include "base/fault.h"
#include "strategy/bitmap/granules.h"
#include "strategy/segregated/chunks.h"

/* Nothing records what a block asked for, so live blocks are given the mean slack of all that have
 * had their length. Longer ones share the last row. */
enum { LENGTHS = 32 };

/* Under the plots' lock, and read without it. */
static struct length { size_t blocks, samples, slack_bytes; } lengths[LENGTHS];
static size_t used_bytes, busy_bytes;

/* Granules of one plot. */
struct span {
    struct mmx_plot *plot;
    size_t first, end;
};

MMX_INLINE size_t bytes_of(struct span span) {
    return (span.end - span.first) << mmx_plots.granule_shift;
}

MMX_INLINE char *start_of(struct span span) {
    return mmx_granule_start(span.plot, span.first);
}

MMX_INLINE char *end_of(struct span span) {
    return mmx_granule_start(span.plot, span.end);
}

MMX_INLINE struct span span_of(struct mmx_hole hole) {
    struct mmx_plot *plot = mmx_plot_of(hole.start);
    size_t first = mmx_granule_of(plot, hole.start);
    return (struct span){plot, first, first + (hole.size >> mmx_plots.granule_shift)};
}

MMX_INLINE size_t granules_for(size_t size) {
    return ((mmx_max(size, 1) - 1) >> mmx_plots.granule_shift) + 1;
}

MMX_INLINE uint64_t hole_starts(const struct mmx_plot *plot, size_t cell) {
    return free_starts(plot, cell);
}

MMX_INLINE size_t hole_bytes(const struct mmx_plot *plot, size_t granule) {
    size_t end = free_end(plot, granule);
    if (mmx_granule_start(plot, end) == mmx_plots.fresh_end) return 0;
    return (end - granule) << mmx_plots.granule_shift;
}

#include "strategy/search.h"

/* For a whole free stretch, or an empty span. `sign` is 1 or -1. */
MMX_INLINE void note(struct mmx_plot *plot, size_t first, size_t end, size_t sign) {
    struct span span = {plot, first, end};
    if (first < end && mmx_plots_note((struct mmx_hole){start_of(span), bytes_of(span)}, sign) &&
        sign == 1)
        mmx_plot_raise_bounds(plot, first, bytes_of(span));
}

MMX_INLINE struct length *length_of(struct span block) {
    return &lengths[mmx_min(block.end - block.first, LENGTHS) - 1];
}

MMX_INLINE void begin_block(struct span block, size_t requested) {
    struct length *length = length_of(block);
    flip_end(block.plot, block.end);
    mmx_bump(length->blocks, 1);
    mmx_bump(length->samples, 1);
    mmx_bump(length->slack_bytes, bytes_of(block) - requested);
}

MMX_INLINE void end_block(struct span block) {
    struct length *length = length_of(block);
    flip_end(block.plot, block.end);
    mmx_bump(length->blocks, (size_t)-1);
}

/* Uses a part of a whole free stretch. False, with nothing changed, past MMX_LIMIT. */
MMX_INLINE bool occupy(struct span part, struct span stretch, struct mmx_claim *claim) {
    if (!mmx_pages_claim(&mmx_plots.keeper, start_of(part), bytes_of(part), claim)) return false;
    mmx_bump(busy_bytes, claim->busy_bytes);
    mmx_bump(used_bytes, bytes_of(part));
    flip_used(part.plot, part.first, part.end);
    note(part.plot, stretch.first, stretch.end, (size_t)-1);
    note(part.plot, stretch.first, part.first, 1);
    note(part.plot, part.end, stretch.end, 1);
    return true;
}

/* Of the pages that `part` touches, those that lie wholly in the free stretch around it. */
static void idle_pages(struct span part, struct span stretch) {
    char *start = mmx_align_down(start_of(part), mmx_page_bytes());
    char *end = mmx_align_up(end_of(part), mmx_page_bytes());
    if (start < start_of(stretch)) start += mmx_page_bytes();
    if (end > end_of(stretch)) end -= mmx_page_bytes();
    if (start < end) mmx_bump(busy_bytes, -mmx_pages_idle(&mmx_plots.keeper, start, end));
}

MMX_INLINE void vacate(struct span part) {
    struct mmx_plot *plot = part.plot;
    struct span stretch = {plot, free_start(plot, part.first), free_end(plot, part.end)};
    mmx_bump(used_bytes, -bytes_of(part));
    flip_used(plot, part.first, part.end);
    note(plot, stretch.first, part.first, (size_t)-1);
    note(plot, part.end, stretch.end, (size_t)-1);
    if (bytes_of(stretch) >= mmx_page_bytes()) idle_pages(part, stretch);
    if (bytes_of(stretch) == MMX_PLOT_BYTES && end_of(stretch) != mmx_plots.fresh_end)
        mmx_plot_give(plot);
    else
        note(plot, stretch.first, stretch.end, 1);
}

static MMX_NOINLINE bool add_plot(size_t size) {
    struct mmx_plot *plot = mmx_plot_take(size);
    if (!plot) return false;
    struct mmx_hole rest = mmx_plots_advance(plot);
    if (rest.size) {
        struct span hole = span_of(rest);
        note(hole.plot, hole.first, hole.end, 1);
    }
    note(plot, 0, mmx_granule_of(plot, mmx_plots.fresh_end), 1);
    return true;
}

/* A block that grows is given no room: that would be rounding which nothing records. */
static char *place(const struct mmx_request *request, struct mmx_claim *claim) {
    size_t granules = granules_for(request->size);
    size_t needed = ((granules - 1) << mmx_plots.granule_shift) + request->align;
    struct mmx_hole hole = {0};
    if (mmx_settings.strategy != MMX_STRATEGY_BUMP) hole = search_up(NULL, needed);
    if (!hole.start) {
        if (mmx_fresh_space().size < needed && !add_plot(needed)) return NULL;
        hole = mmx_fresh_space();
    }
    char *start = mmx_align_up(hole.start, request->align);
    struct span stretch = span_of(hole);
    size_t first = mmx_granule_of(stretch.plot, start);
    struct span block = {stretch.plot, first, first + granules};
    if (!occupy(block, stretch, claim)) return NULL;
    begin_block(block, request->size);
    return start;
}

static void *allocate(const struct mmx_request *request) {
    return mmx_plots_allocate(request, request->size, place);
}

/* Lets go of the lock to abort. */
MMX_INLINE struct span live_block(const void *block, const char *call) {
    struct mmx_plot *plot = mmx_plot_of(block);
    size_t first = mmx_granule_of(plot, block);
    bool is_aligned = mmx_is_aligned(block, mmx_settings.align_bytes);
    if (mmx_likely(is_aligned && starts_block(plot, first)))
        return (struct span){plot, first, block_end(plot, first)};
    bool freed = is_aligned && !has_bit(plot, first, USED);
    mmx_unlock(&mmx_plots.keeper.lock);
    mmx_fault(call, block, freed ? MMX_FAULT_FREED : MMX_FAULT_INTERIOR);
}

static void free_block(void *start, const char *call) {
    mmx_lock(&mmx_plots.keeper.lock);
    struct span block = live_block(start, call);
    mmx_huge_observe(start, bytes_of(block));
    end_block(block);
    vacate(block);
    mmx_unlock(&mmx_plots.keeper.lock);
}

static size_t usable_size(const void *block, const char *call) {
    mmx_lock(&mmx_plots.keeper.lock);
    size_t size = bytes_of(live_block(block, call));
    mmx_unlock(&mmx_plots.keeper.lock);
    return size;
}

static struct mmx_shape shape(const void *block, const char *call) {
    mmx_enter_allocator();
    size_t size = usable_size(block, call);
    mmx_leave_allocator();
    return (struct mmx_shape){size, 0, MMX_NOT_RECORDED, MMX_NOT_A_SLOT, 0};
}

static bool grow(struct span block, size_t end) {
    struct span stretch = {block.plot, block.end, free_end(block.plot, block.end)};
    bool may_use = mmx_settings.strategy != MMX_STRATEGY_BUMP || end_of(block) == mmx_plots.fresh;
    struct mmx_claim claim;
    return may_use && end <= stretch.end &&
           occupy((struct span){block.plot, block.end, end}, stretch, &claim);
}

static bool resize(void *start, const struct mmx_request *request) {
    if (request->size > MMX_MEDIUM_MAX_BYTES) return false;
    mmx_lock(&mmx_plots.keeper.lock);
    struct span block = live_block(start, "realloc");
    size_t end = block.first + granules_for(request->size);
    bool resized = end <= block.end || grow(block, end);
    if (resized) {
        end_block(block);
        begin_block((struct span){block.plot, block.first, end}, request->size);
        if (end < block.end) vacate((struct span){block.plot, end, block.end});
    }
    mmx_unlock(&mmx_plots.keeper.lock);
    return resized;
}

static void count(struct mmx_census *census) {
    size_t blocks = 0, used = mmx_peek(used_bytes);
    double slack = 0;
    for (const struct length *length = lengths; length < lengths + LENGTHS; length++) {
        size_t live = mmx_peek(length->blocks), samples = mmx_peek(length->samples);
        blocks += live;
        if (samples)
            slack += (double)mmx_peek(length->slack_bytes) / (double)samples * (double)live;
    }
    size_t rounding = mmx_min((size_t)slack, used);
    census->idle_drift += mmx_peek(mmx_plots.keeper.idle_drift);
    census->is_split_estimated |= blocks > 0;
    mmx_census_add(census,
                   (struct mmx_size_totals){0, MMX_MEDIUM_MAX_BYTES, blocks, used - rounding,
                                            rounding, mmx_max(mmx_peek(busy_bytes), used) - used});
}

static size_t largest_hole(void) {
    return search_for_largest().size;
}

static void read_holes(struct mmx_holes *holes) {
    mmx_plots_read_holes(holes, largest_hole);
}

static void walk_run(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    if (mmx_tag_of(run->start) != MMX_TAG_CHOSEN) return;
    struct span piece = {mmx_plot_of(run->start), 0, 0};
    for (; start_of(piece) < mmx_range_end(run); piece.first = piece.end) {
        bool is_live = has_bit(piece.plot, piece.first, USED);
        piece.end =
            is_live ? block_end(piece.plot, piece.first) : free_end(piece.plot, piece.first);
        mmx_visit(visitor,
                  (struct mmx_piece){is_live ? MMX_PIECE_LIVE : MMX_PIECE_GAP, start_of(piece),
                                     bytes_of(piece), 0, is_live ? bytes_of(piece) : 0, 0});
    }
}

static void walk(const struct mmx_visitor *visitor) {
    mmx_walk_runs(walk_run, visitor);
}

static void start(void) {
    size_t cells = mmx_plots_divide(mmx_settings.align_bytes);
    mmx_plots.words = cells * WORDS_PER_CELL + summary_words(cells);
}

const struct mmx_strategy mmx_bitmap_strategy = {
    .start = start,
    .allocate = allocate,
    .free = free_block,
    .usable_size = usable_size,
    .shape = shape,
    .resize = resize,
    .count = count,
    .read_holes = read_holes,
    .walk = walk,
    .each_lock = mmx_plots_each_lock,
};
