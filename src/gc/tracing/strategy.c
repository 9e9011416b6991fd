/* MMX_STRATEGY=gc. Each block has a byte to spare, so that a pointer just past its end keeps it. */
#include "gc/tracing/blocks.h"
#include "gc/tracing/collector.h"

static void *allocate(const struct mmx_request *request) {
    struct mmx_request padded = *request;
    padded.size++;
    padded.room++;
    mmx_collect_if_due();
    void *block = mmx_gc_block_take(MMX_GC_MALLOC, &padded);
    if (mmx_likely(block)) return block;
    mmx_collect();
    return mmx_gc_block_take(MMX_GC_MALLOC, &padded);
}

static void free_block(void *block, const char *call) {
    mmx_gc_slot_give(mmx_gc_block_lock(block, call));
    mmx_gc_unlock();
}

static size_t usable_size(const void *block, const char *call) {
    size_t size = mmx_gc_block_lock(block, call).slab->slot_bytes;
    mmx_gc_unlock();
    return size;
}

static struct mmx_shape shape(const void *block, const char *call) {
    return (struct mmx_shape){usable_size(block, call), 0, MMX_NOT_RECORDED, MMX_NOT_A_SLOT, 0};
}

static bool resize(void *block, const struct mmx_request *request) {
    if (request->growing) mmx_collect_if_due();
    bool stays = mmx_gc_block_resize(mmx_gc_block_lock(block, "realloc"), request->size + 1);
    mmx_gc_unlock();
    return stays;
}

static void walk(const struct mmx_visitor *visitor) {
    mmx_gc_heap_walk(MMX_GC_MALLOC, visitor);
}

/* The census and fork cover the collector's heap under every strategy. */
static void count(struct mmx_census *census) {
    (void)census;
}

static void each_lock(mmx_lock_action *action) {
    (void)action;
}

const struct mmx_strategy mmx_gc_strategy = {
    .start = mmx_collector_start,
    .allocate = allocate,
    .free = free_block,
    .usable_size = usable_size,
    .shape = shape,
    .resize = resize,
    .count = count,
    .walk = walk,
    .each_lock = each_lock,
};
