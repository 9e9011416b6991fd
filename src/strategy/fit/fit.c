/* The five sequential fits. Each plot is a chunk, which does the splitting and merging, so all that
 * is left here is to index the holes and choose one. */
#include "strategy/fit/by_size.h"
#include "strategy/plots.h"
#include "strategy/segregated/medium.h"

typedef struct mmx_free_block free_block;

/* Under the plots' lock. The counts are also read without it. */
static struct mmx_chunks chunks;
static size_t blocks, requested_bytes;
static char *last_placed; /* the header of the block that was allocated last */
static char *rover;       /* its end, or the start of a hole that has since reached over that */
/* No hole is larger than this, and none as large starts lower. It need not be a hole any more. */
static struct mmx_hole ceiling;

MMX_INLINE uint64_t hole_starts(const struct mmx_plot *plot, size_t cell) {
    return plot->words[cell];
}

MMX_INLINE size_t hole_bytes(const struct mmx_plot *plot, size_t granule) {
    return ((const struct mmx_header *)plot->range.start)[granule].size;
}

#include "strategy/search.h"

static bool chooses_by_size(void) {
    return mmx_settings.strategy == MMX_STRATEGY_BEST_FIT;
}

MMX_INLINE bool note(free_block *block, size_t sign) {
    return mmx_plots_note((struct mmx_hole){(char *)block, block->header.size}, sign);
}

MMX_INLINE void flip_start(struct mmx_plot *plot, size_t granule) {
    plot->words[granule / MMX_CELL_GRANULES] ^= (uint64_t)1 << granule % MMX_CELL_GRANULES;
}

static void add_hole(free_block *block) {
    if ((uintptr_t)rover - (uintptr_t)block < block->header.size) rover = (char *)block;
    if (!note(block, 1)) return;
    if (chooses_by_size()) return mmx_by_size_add(&chunks, block);
    size_t size = block->header.size;
    if (size > ceiling.size || (size == ceiling.size && (char *)block < ceiling.start))
        ceiling = (struct mmx_hole){(char *)block, size};
    struct mmx_plot *plot = mmx_plot_of(block);
    size_t granule = mmx_granule_of(plot, block);
    flip_start(plot, granule);
    mmx_plot_raise_bounds(plot, granule, size);
}

static void remove_hole(free_block *block) {
    if (!note(block, (size_t)-1)) return;
    if (chooses_by_size()) return mmx_by_size_remove(&chunks, block);
    struct mmx_plot *plot = mmx_plot_of(block);
    flip_start(plot, mmx_granule_of(plot, block));
}

static void *next_fit(size_t size) {
    char *hole = search_up(rover, size).start;
    return hole ? hole : search_up(NULL, size).start;
}

/* Equal holes go in one sweep upward. Searching whole cells lowers their bounds on the way. */
static void *worst_fit(size_t size) {
    if (ceiling.size < size) return NULL;
    struct mmx_hole equal = search_up(
        mmx_align_down(ceiling.start, MMX_CELL_GRANULES * MMX_HEADER_BYTES), ceiling.size);
    ceiling = equal.start ? equal : search_for_largest();
    return ceiling.size >= size ? ceiling.start : NULL;
}

static void *nearest_fit(size_t size) {
    char *above = search_up(last_placed, size).start;
    char *below = above == last_placed ? NULL : search(last_placed, size, DOWN).start;
    if (!above || !below) return above ? above : below;
    return last_placed - below <= above - last_placed ? below : above;
}

/* NULL if no hole has `size` bytes. */
static free_block *choose(size_t size) {
    switch (mmx_settings.strategy) {
    case MMX_STRATEGY_NEXT_FIT:
        return next_fit(size);
    case MMX_STRATEGY_BEST_FIT:
        return mmx_by_size_find(&chunks, size);
    case MMX_STRATEGY_WORST_FIT:
        return worst_fit(size);
    case MMX_STRATEGY_NEAREST_FIT:
        return nearest_fit(size);
    default:
        return (free_block *)search_up(NULL, size).start;
    }
}

/* A chunk starts where its first block is aligned, and sizes keep every later one so. */
static char *chunk_start(char *plot_start) {
    return mmx_align_up(plot_start + MMX_HEADER_BYTES, mmx_settings.align_bytes) - MMX_HEADER_BYTES;
}

static void drop_if_empty(free_block *block) {
    if (!mmx_chunk_is_empty(block)) return;
    mmx_chunks_close(&chunks, block);
    mmx_plot_give(mmx_plot_of(block));
}

static MMX_NOINLINE bool add_plot(size_t size) {
    struct mmx_plot *plot = mmx_plot_take(size);
    if (!plot) return false;
    struct mmx_hole rest = mmx_plots_advance(plot);
    if (rest.size) add_hole((free_block *)rest.start);
    char *start = chunk_start(plot->range.start);
    if (mmx_chunks_open(&chunks, start, (size_t)(mmx_plots.fresh_end - start))) return true;
    mmx_plot_give(plot);
    return false;
}

static char *place(const struct mmx_request *request, struct mmx_claim *claim) {
    size_t bytes = mmx_chunks_block_bytes(&chunks, request->room), needed = bytes;
    if (mmx_unlikely(request->align > mmx_settings.align_bytes))
        needed = mmx_chunks_with_widest_gap(bytes, request->align);
    free_block *hole = choose(needed);
    if (!hole) {
        if (mmx_fresh_space().size < needed && !add_plot(needed)) return NULL;
        hole = (free_block *)mmx_plots.fresh;
    }
    char *block = mmx_chunks_cut(&chunks, hole, bytes, request->align, claim);
    if (!block) return NULL;
    mmx_medium_set_requested(block, request->size);
    mmx_bump(blocks, 1);
    mmx_bump(requested_bytes, request->size);
    last_placed = (char *)mmx_header_of(block);
    rover = block + mmx_medium_usable_size(block);
    return block;
}

static void *allocate(const struct mmx_request *request) {
    return mmx_plots_allocate(request, request->room, place);
}

static void free_to_chunk(void *block, const char *call) {
    mmx_chunks_check(block, call);
    size_t requested = mmx_header_of(block)->requested;
    mmx_huge_observe(block, requested);
    mmx_lock(&mmx_plots.keeper.lock);
    mmx_bump(blocks, (size_t)-1);
    mmx_bump(requested_bytes, -requested);
    free_block *hole = mmx_chunks_merge(&chunks, block);
    if ((char *)hole + hole->header.size != mmx_plots.fresh_end) drop_if_empty(hole);
    mmx_unlock(&mmx_plots.keeper.lock);
}

static struct mmx_shape shape(const void *block, const char *call) {
    mmx_chunks_check(block, call);
    return (struct mmx_shape){mmx_medium_usable_size(block), MMX_HEADER_BYTES,
                              mmx_header_of(block)->requested, MMX_NOT_A_SLOT, 0};
}

static size_t usable_size(const void *block, const char *call) {
    return shape(block, call).size;
}

static bool resize(void *block, const struct mmx_request *request) {
    mmx_lock(&mmx_plots.keeper.lock);
    bool resized =
        mmx_medium_suits(block, request->size) ||
        (request->size <= MMX_MEDIUM_MAX_BYTES && mmx_chunks_resize(&chunks, block, request->size));
    if (resized) mmx_bump(requested_bytes, mmx_medium_set_requested(block, request->size));
    mmx_unlock(&mmx_plots.keeper.lock);
    return resized;
}

static void give_up(void) {
    mmx_lock(&mmx_plots.keeper.lock);
    if (mmx_fresh_space().size) drop_if_empty((free_block *)mmx_plots.fresh);
    mmx_unlock(&mmx_plots.keeper.lock);
}

static void count(struct mmx_census *census) {
    size_t live = mmx_peek(blocks), out = mmx_peek(chunks.out_bytes);
    size_t usable = out - mmx_min(live * MMX_HEADER_BYTES, out);
    size_t requested = mmx_min(mmx_peek(requested_bytes), usable);
    census->metadata += out - usable;
    census->idle_drift += mmx_peek(mmx_plots.keeper.idle_drift);
    mmx_census_add(census, (struct mmx_size_totals){
                               0, MMX_MEDIUM_MAX_BYTES, live, requested, usable - requested,
                               mmx_max(mmx_peek(chunks.busy_bytes), out) - out});
}

static size_t largest_hole(void) {
    return chooses_by_size() ? mmx_by_size_largest(&chunks) : search_for_largest().size;
}

static void read_holes(struct mmx_holes *holes) {
    mmx_plots_read_holes(holes, largest_hole);
}

static void walk_run(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    if (mmx_tag_of(run->start) == MMX_TAG_CHOSEN)
        mmx_chunk_walk_from(chunk_start(run->start), visitor);
}

static void walk(const struct mmx_visitor *visitor) {
    mmx_walk_runs(walk_run, visitor);
}

static void start(void) {
    static const struct mmx_free_index index = {add_hole, remove_hole};
    chunks.keeper = &mmx_plots.keeper;
    chunks.index = &index;
    chunks.tag = MMX_TAG_CHOSEN;
    if (!chooses_by_size()) mmx_plots.words = mmx_plots_divide(MMX_HEADER_BYTES);
}

const struct mmx_strategy mmx_fit_strategy = {
    .start = start,
    .allocate = allocate,
    .free = free_to_chunk,
    .usable_size = usable_size,
    .shape = shape,
    .resize = resize,
    .give_up = give_up,
    .count = count,
    .read_holes = read_holes,
    .walk = walk,
    .each_lock = mmx_plots_each_lock,
};
