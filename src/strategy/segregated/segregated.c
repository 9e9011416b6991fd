/* The slow paths of the default strategy: a block is a slot in a slab, or is cut from a chunk. */
#include "base/fault.h"
#include "space/large.h"
#include "strategy/segregated/census.h"
#include "strategy/segregated/fast.h"
#include "strategy/segregated/slab.h"

/* A slab costs a page and a unit of addresses, so classes above this wait for a few requests. */
#define COMMON_MAX_BYTES 256
enum { REQUESTS_BEFORE_SLAB = 8 };
/* A medium class's next slab costs more for each this many bytes that it has. */
#define PRICE_STEP_BYTES (2 * MMX_MIB)

static void start(void) {
    mmx_classes_build();
    mmx_threads_start();
}

/* Whether a slot wastes less than the header and the gap that the block would need in a chunk. */
static bool is_snug(size_t block_bytes, const struct mmx_request *request) {
    return block_bytes - request->room < request->align &&
           block_bytes <= MMX_CAREFUL_ZEROING_BYTES &&
           (request->align > mmx_settings.align_bytes || mmx_is_power_of_two(block_bytes));
}

/* Chunks fit medium blocks exactly, and slabs are ten times as fast. So a medium class pays for a
 * slab with frees: a heap that only grows stays exact, and a size in constant reuse becomes fast.
 * The price rises, which keeps the rounding small beside a large, slowly changing population. */
static bool deserves_slab(struct mmx_cache *cache, size_t class,
                          const struct mmx_request *request) {
    struct mmx_slabs *slabs = &cache->heap.slabs[class];
    size_t bytes = mmx_class_bytes(class);
    bool is_small = !mmx_class_is_medium(class);
    bool wastes_nothing = is_small || is_snug(bytes, request);
    if (!wastes_nothing && !mmx_cache_affords(cache, class)) return false;
    if (mmx_peek(slabs->open) || (is_small && bytes <= COMMON_MAX_BYTES)) return true;
    size_t credit = mmx_peek(slabs->credit);
    if (wastes_nothing) {
        if (credit >= REQUESTS_BEFORE_SLAB) return true;
        mmx_poke(slabs->credit, (uint32_t)credit + 1);
        return false;
    }
    size_t steps = mmx_peek(slabs->out_blocks) * bytes / PRICE_STEP_BYTES;
    size_t price = mmx_max(MMX_UNIT_BYTES / bytes, REQUESTS_BEFORE_SLAB) * (1 + steps * steps);
    if (credit < price) return false;
    mmx_poke(slabs->credit, (uint32_t)(credit - price));
    return true;
}

/* False if the block should come from a chunk. When memory is short a chunk may still have room,
 * but it costs a header, so idle pages are given back first. */
static bool allocate_slot(struct mmx_cache *cache, size_t class, const struct mmx_request *request,
                          void **block) {
    if (class == MMX_NO_CLASS || !cache->size_limit) return false;
    if (!mmx_magazine_pop(mmx_magazine_of(cache, class), block)) {
        if (!deserves_slab(cache, class, request)) return false;
        mmx_cache_lock(cache);
        *block = mmx_cache_refill(cache, class, request->size);
        mmx_unlock(&cache->lock);
        if (!*block) return mmx_idle_bytes() > mmx_held_bytes() / 16;
    }
    *(mmx_mark *)*block = 0;
    return true;
}

static void *allocate(const struct mmx_request *request) {
    if (request->room > MMX_MEDIUM_MAX_BYTES || request->align > MMX_MEDIUM_MAX_ALIGN)
        return mmx_large_allocate(request);
    size_t class = mmx_class_for(request->room, request->align);
    struct mmx_cache *cache = mmx_cache_enter(!request->zeroed);
    void *block;
    bool in_slab = allocate_slot(cache, class, request, &block);
    struct mmx_claim claim;
    if (!in_slab)
        block = mmx_medium_allocate(&cache->heap, request, class, &claim);
    else if (block)
        claim =
            (struct mmx_claim){.dirty_start = block, .dirty_end = (char *)block + request->size};
    if (block && request->zeroed) mmx_pages_zero(block, request->size, &claim);
    return block;
}

/* The owner goes on using the magazine, but can never put a block there that is live. */
__attribute__((no_sanitize("thread"))) static bool holds(struct mmx_magazine *magazine,
                                                         const void *block) {
    void **top = __atomic_load_n(&magazine->top, __ATOMIC_ACQUIRE);
    for (void **entry = magazine->bottom; entry && entry < top; entry++)
        if (*entry == block) return true;
    return false;
}

/* Magazines first, since a freed block only moves from there to its slab. */
static MMX_NOINLINE void check_slot(const void *block, size_t class, const char *call) {
    bool marked =
        mmx_is_aligned(block, sizeof(mmx_mark)) && *(const mmx_mark *)block == MMX_FREE_MARK;
    for (struct mmx_cache *cache = mmx_first_cache(); marked && cache; cache = cache->next) {
        mmx_lock(&cache->lock);
        bool cached = holds(mmx_magazine_of(cache, class), block);
        mmx_unlock(&cache->lock);
        if (cached) mmx_fault(call, block, MMX_FAULT_FREED);
    }
    mmx_slab_check_out(block, call);
}

static size_t class_of_live(const void *block, const char *call) {
    size_t tag = mmx_tag_of(block);
    if (mmx_looks_live(mmx_magazine_for_tag(mmx_my_cache, tag), block)) return mmx_tag_class(tag);
    size_t class = mmx_slab_of(block)->class;
    check_slot(block, class, call);
    return class;
}

static bool is_slot(const void *block) {
    return mmx_tag_of(block) >= MMX_TAG_SLAB;
}

static void free_block(void *block, const char *call) {
    if (!is_slot(block)) {
        mmx_chunks_check(block, call);
        return mmx_medium_free(block);
    }
    size_t class = class_of_live(block, call);
    mmx_huge_observe(block, mmx_class_bytes(class));
    *(mmx_mark *)block = MMX_FREE_MARK;
    struct mmx_cache *cache = mmx_cache_enter(false);
    mmx_cache_lock(cache);
    mmx_cache_put(cache, class, block);
    mmx_unlock(&cache->lock);
}

static size_t usable_size(const void *block, const char *call) {
    if (is_slot(block)) return mmx_class_bytes(class_of_live(block, call));
    mmx_chunks_check(block, call);
    return mmx_medium_usable_size(block);
}

static bool resize(void *block, const struct mmx_request *request) {
    return is_slot(block) ? mmx_slot_suits(mmx_slab_of(block)->block_bytes, request->size)
                          : mmx_medium_resize(block, request);
}

const struct mmx_strategy mmx_segregated = {
    .start = start,
    .allocate = allocate,
    .free = free_block,
    .usable_size = usable_size,
    .resize = resize,
    .count = mmx_segregated_count,
    .walk = mmx_segregated_walk,
    .each_lock = mmx_caches_each_lock,
};
