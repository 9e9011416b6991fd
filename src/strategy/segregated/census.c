#include "strategy/segregated/census.h"
#include "strategy/segregated/medium.h"
#include "strategy/segregated/slab.h"
#include "strategy/segregated/threads.h"

/* Counts that are read while other threads change them can be briefly out of step. */
static size_t less(size_t bytes, size_t part) {
    return bytes - mmx_min(part, bytes);
}

static size_t cached_in(const struct mmx_magazine *magazine) {
    uintptr_t bottom = (uintptr_t)mmx_peek(magazine->bottom);
    size_t count = ((uintptr_t)mmx_peek(magazine->top) - bottom) / sizeof(void *);
    return count <= MMX_MAX_DEPTH ? count : 0;
}

/* Classes are summed a group at a time, so that each cache is read in order and the stack stays
 * small. */
enum { GROUP = 16 };

struct class_sums {
    size_t out, cached, busy_bytes, sampled, sampled_slack;
};

static void add_class(struct mmx_census *census, size_t class, const struct class_sums *sums) {
    size_t bytes = mmx_class_bytes(class);
    size_t live = less(sums->out, sums->cached);
    double slack = sums->sampled ? (double)sums->sampled_slack / (double)sums->sampled : 0;
    size_t rounding = mmx_min((size_t)(slack * (double)live), live * bytes);
    census->cached += (sums->out - live) * bytes;
    mmx_census_add(census,
                   (struct mmx_size_totals){bytes, bytes, live, live * bytes - rounding, rounding,
                                            less(sums->busy_bytes, sums->out * bytes)});
}

static void count_classes(struct mmx_census *census, size_t first, size_t count) {
    struct class_sums sums[GROUP] = {0};
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next) {
        for (size_t i = 0; cache->heap.slabs && i < count; i++) {
            const struct mmx_slabs *slabs = &cache->heap.slabs[first + i];
            sums[i].cached += cached_in(mmx_magazine_of(cache, first + i));
            sums[i].out += mmx_peek(slabs->out_blocks);
            sums[i].busy_bytes += mmx_peek(slabs->busy_bytes);
            sums[i].sampled += mmx_peek(slabs->sampled_blocks);
            sums[i].sampled_slack += mmx_peek(slabs->sampled_slack_bytes);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (sums[i].out) add_class(census, first + i, &sums[i]);
}

static void count_chunks(struct mmx_census *census) {
    size_t blocks = 0, requested = 0, out_bytes = 0, busy_bytes = 0;
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next) {
        const struct mmx_local_heap *heap = &cache->heap;
        blocks += mmx_peek(heap->medium_blocks);
        requested += mmx_peek(heap->medium_requested) + mmx_peek(cache->requested_drift);
        out_bytes += mmx_peek(heap->medium.out_bytes);
        busy_bytes += mmx_peek(heap->medium.busy_bytes);
        census->metadata += mmx_peek(heap->books.busy_bytes);
        census->idle_drift += mmx_peek(heap->keeper.idle_drift);
    }
    size_t usable = less(out_bytes, blocks * MMX_HEADER_BYTES);
    requested = mmx_min(requested, usable);
    census->metadata += out_bytes - usable;
    mmx_census_add(census,
                   (struct mmx_size_totals){0, MMX_MEDIUM_MAX_BYTES, blocks, requested,
                                            usable - requested, less(busy_bytes, out_bytes)});
}

void mmx_segregated_count(struct mmx_census *census) {
    for (size_t class = 0; class < mmx_classes.count; class += GROUP)
        count_classes(census, class, mmx_min(GROUP, mmx_classes.count - class));
    count_chunks(census);
}

/* Makes the small blocks in magazines look free to their slabs, or undoes that. */
static void flip_cached(void) {
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next) {
        for (size_t class = 0; class < mmx_classes.count; class ++) {
            struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
            for (void **entry = magazine->bottom; entry < magazine->top; entry++)
                mmx_slab_flip(*entry);
        }
    }
}

static void walk_run(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    size_t tag = mmx_tag_of(run->start);
    if (tag >= MMX_TAG_SLAB) mmx_slab_walk(run, visitor);
    if (tag == MMX_TAG_MEDIUM || tag == MMX_TAG_BOOKS) mmx_chunk_walk(run, visitor);
}

void mmx_segregated_walk(const struct mmx_visitor *visitor) {
    flip_cached();
    mmx_walk_runs(walk_run, visitor);
    flip_cached();
}

struct mmx_shape mmx_segregated_shape(const void *block, const char *call) {
    size_t tag = mmx_tag_of(block);
    if (tag >= MMX_TAG_SLAB) {
        size_t class = tag == MMX_TAG_SLAB ? mmx_slab_of(block)->class : mmx_tag_class(tag);
        return (struct mmx_shape){mmx_class_bytes(class), 0, MMX_NOT_RECORDED, class, 0};
    }
    mmx_chunks_check(block, call);
    return (struct mmx_shape){mmx_medium_usable_size(block), MMX_HEADER_BYTES,
                              mmx_header_of(block)->requested, MMX_NOT_A_SLOT, 0};
}
