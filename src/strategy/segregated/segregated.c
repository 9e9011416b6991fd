/* The slow paths of the default strategy: small blocks from slabs, medium ones from chunks. */
#include "base/fault.h"
#include "space/large.h"
#include "strategy/segregated/census.h"
#include "strategy/segregated/fast.h"
#include "strategy/segregated/slab.h"

/* Gaps before blocks aligned up to here are too small to matter. */
#define LOOSE_ALIGN (MMX_STRICT_ALIGN / 2)
#define COMMON_MAX_BYTES 256
enum { MISSES_BEFORE_SLAB = 8 };

static void start(void) {
    mmx_classes_build();
    mmx_threads_start();
}

static void *allocate_small(struct mmx_cache *cache, size_t class, size_t size) {
    struct mmx_magazine *magazine = mmx_magazine_for_tag(cache, mmx_class_tag(class));
    void *block = NULL;
    if (mmx_small_pop(cache, mmx_class_tag(class), &block)) return block;
    size_t count = mmx_cache_ran_dry(cache, mmx_class_magazine(class));
    if (count) count = mmx_slabs_take(&cache->heap, class, size, magazine->bottom, count);
    if (count) {
        block = magazine->bottom[count - 1];
        __atomic_store_n(&magazine->top, magazine->bottom + count - 1, __ATOMIC_RELEASE);
    } else if (!mmx_slabs_take(&cache->heap, class, size, &block, 1)) {
        return NULL;
    }
    *(mmx_mark *)block = 0;
    return block;
}

static size_t bin_for(size_t room) {
    return room > MMX_CACHED_MAX_BYTES ? MMX_UNCACHED_BIN : mmx_medium_bin(mmx_max(room, 1));
}

static void *cut(struct mmx_cache *cache, const struct mmx_request *request, size_t room,
                 size_t align, size_t bin, struct mmx_claim *claim) {
    mmx_lock(&cache->heap.keeper.lock);
    void *block = mmx_chunks_allocate(&cache->heap.medium, room, align, claim);
    if (block) mmx_medium_hand_out(cache, block, request->size, bin);
    mmx_unlock(&cache->heap.keeper.lock);
    return block;
}

/* Blocks are cut to the exact size. Only when a cached one proves too small, so that sizes in its
 * bin vary and are reused, is it replaced by one that fits them all. */
static void *allocate_medium(struct mmx_cache *cache, const struct mmx_request *request,
                             struct mmx_claim *claim) {
    size_t room = request->room;
    size_t align = request->align;
    size_t bin = bin_for(room);
    void *block = NULL;
    if (mmx_magazine_pop(&cache->medium[bin], &block)) {
        if (mmx_medium_fits(block, room, align)) {
            *claim = (struct mmx_claim){.dirty_start = block, .dirty_end = (char *)block + room};
            mmx_medium_hand_out(cache, block, request->size, bin);
            return block;
        }
        mmx_cache_spill(bin, &block, 1);
        room = mmx_bin_floor(bin + 1);
        if (align > mmx_settings.align_bytes) align = mmx_max(align, LOOSE_ALIGN);
    } else if (bin != MMX_UNCACHED_BIN) {
        mmx_cache_ran_dry(cache, bin);
    }
    return cut(cache, request, room, align, bin, claim);
}

/* A slab costs a page and a unit of address space, so a class that is large or rare waits for one.
 */
static bool deserves_slab(struct mmx_cache *cache, size_t class) {
    if (!cache->heap.slabs) return false;
    return mmx_class_bytes(class) <= COMMON_MAX_BYTES ||
           ++cache->heap.slabs[class].misses > MISSES_BEFORE_SLAB;
}

static void *allocate(const struct mmx_request *request) {
    if (request->room > MMX_MEDIUM_MAX_BYTES || request->align > MMX_MEDIUM_MAX_ALIGN)
        return mmx_large_allocate(request);
    struct mmx_cache *cache = mmx_cache_enter(!request->zeroed);
    size_t class = mmx_class_for(request->room, request->align);
    struct mmx_claim claim;
    char *block;
    if (class == MMX_NO_CLASS) {
        block = allocate_medium(cache, request, &claim);
    } else if (deserves_slab(cache, class)) {
        block = allocate_small(cache, class, request->size);
        claim = (struct mmx_claim){.dirty_start = block, .dirty_end = block + request->size};
    } else {
        block =
            cut(cache, request, mmx_class_bytes(class), request->align, MMX_UNCACHED_BIN, &claim);
    }
    mmx_unlock(&cache->lock);
    if (block && request->zeroed) mmx_pages_zero(block, request->size, &claim);
    return block;
}

/* The owner goes on using the magazine, but can never put a block there that is live. */
__attribute__((no_sanitize("thread"))) static bool holds(struct mmx_cache *cache, size_t class,
                                                         const void *block) {
    struct mmx_magazine *magazine = mmx_magazine_at(cache, mmx_class_magazine(class));
    void **top = __atomic_load_n(&magazine->top, __ATOMIC_ACQUIRE);
    for (void **entry = magazine->bottom; entry && entry < top; entry++)
        if (*entry == block) return true;
    return false;
}

/* Magazines first, since a freed block only moves from there to its slab. */
static MMX_NOINLINE void check_small(const void *block, size_t class, const char *call) {
    bool marked =
        mmx_is_aligned(block, sizeof(mmx_mark)) && *(const mmx_mark *)block == MMX_FREE_MARK;
    for (struct mmx_cache *cache = mmx_first_cache(); marked && cache; cache = cache->next) {
        mmx_lock(&cache->lock);
        bool cached = holds(cache, class, block);
        mmx_unlock(&cache->lock);
        if (cached) mmx_fault(call, block, MMX_FAULT_FREED);
    }
    mmx_slab_check_out(block, call);
}

static size_t class_of_live(const void *block, size_t tag, const char *call) {
    if (mmx_likely(mmx_small_is_live(mmx_my_cache, tag, block))) return mmx_tag_class(tag);
    size_t class = mmx_slab_of(block)->class;
    check_small(block, class, call);
    return class;
}

static void check_medium(const void *block, size_t tag, const char *call) {
    if (mmx_likely(mmx_medium_is_live(tag, block))) return;
    const struct mmx_header *header = mmx_header_of(block);
    if (tag != MMX_TAG_MEDIUM || !mmx_is_aligned(block, MMX_HEADER_BYTES) ||
        mmx_tag_of(header) != MMX_TAG_MEDIUM)
        mmx_fault(call, block, MMX_FAULT_INTERIOR);
    bool sealed = header->seal == mmx_seal_of(header);
    if (sealed && mmx_peek(header->state) == MMX_BLOCK_LIVE) return;
    bool freed = (sealed && header->size) || !mmx_page_is_busy(header);
    mmx_fault(call, block, freed ? MMX_FAULT_FREED : MMX_FAULT_INTERIOR);
}

static bool is_slab(size_t tag) {
    return tag >= MMX_TAG_SLAB;
}

static void free_small(void *block, size_t class) {
    *(mmx_mark *)block = MMX_FREE_MARK;
    struct mmx_cache *cache = mmx_cache_enter(false);
    mmx_cache_put(cache, mmx_class_magazine(class), block);
    mmx_unlock(&cache->lock);
}

static void free_medium(void *block) {
    size_t bin = mmx_header_of(block)->bin;
    mmx_huge_observe(block, mmx_header_of(block)->requested);
    struct mmx_cache *cache = mmx_cache_enter(false);
    mmx_medium_take_back(cache, block);
    if (bin == MMX_UNCACHED_BIN)
        mmx_cache_spill(0, &block, 1);
    else
        mmx_cache_put(cache, bin, block);
    mmx_unlock(&cache->lock);
}

static void free_block(void *block, const char *call) {
    size_t tag = mmx_tag_of(block);
    if (is_slab(tag)) return free_small(block, class_of_live(block, tag, call));
    check_medium(block, tag, call);
    free_medium(block);
}

static size_t usable_size(const void *block, const char *call) {
    size_t tag = mmx_tag_of(block);
    if (is_slab(tag)) return mmx_class_bytes(class_of_live(block, tag, call));
    check_medium(block, tag, call);
    return mmx_medium_usable_size(block);
}

static bool resize_medium(struct mmx_cache *cache, void *block, const struct mmx_request *request) {
    if (mmx_medium_suits(block, request->size)) {
        mmx_medium_set_requested(cache, block, request->size);
        return true;
    }
    if (request->room > MMX_MEDIUM_MAX_BYTES || request->room < cache->small_limit) return false;
    struct mmx_header *header = mmx_header_of(block);
    struct mmx_heap *heap = mmx_switch_heap(NULL, mmx_heap_of(block));
    mmx_medium_count(cache, header, (size_t)-1);
    bool resized = mmx_chunks_resize(&heap->medium, block, request->room);
    if (resized)
        mmx_medium_hand_out(cache, block, request->size, bin_for(request->room));
    else
        mmx_medium_count(cache, header, 1);
    mmx_switch_heap(heap, NULL);
    return resized;
}

static bool resize(void *block, const struct mmx_request *request) {
    if (is_slab(mmx_tag_of(block)))
        return mmx_small_suits(mmx_slab_of(block)->block_bytes, request->size);
    struct mmx_cache *cache = mmx_cache_enter(false);
    bool resized = resize_medium(cache, block, request);
    mmx_unlock(&cache->lock);
    return resized;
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
