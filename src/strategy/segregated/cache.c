/* A magazine starts closed and earns its depth. It grows to a working depth with use, and beyond
 * that only if it overflows and then runs dry, when a deeper one would have saved both trips. */
#include "strategy/segregated/cache.h"
#include "strategy/segregated/slab.h"
#include <string.h>

#define FIRST_BYTES (4 * MMX_KIB)
#define WORKING_BYTES (16 * MMX_KIB)
#define MAX_BYTES (2 * MMX_MIB)
enum { FIRST_DEPTH = 32, WORKING_DEPTH = 128 };
/* A thread may have this much for small classes, whatever the others have taken. */
#define ASSURED_BYTES MMX_MIB
/* For medium ones it earns its share, with each request that a chunk has to serve for want of
 * budget: at about the rate at which faulting the pages in costs what those requests did. */
#define EARNED_PER_REFUSAL_BYTES 64
#define MAX_EARNED_BYTES (8 * MMX_MIB)
/* In `bottom`: no pop can succeed. */
#define CLOSING ((uintptr_t)1 << 62)

static size_t total_capacity_bytes; /* atomic */

size_t mmx_caches_capacity(void) {
    return mmx_peek(total_capacity_bytes);
}

static size_t first_depth(size_t class) {
    return mmx_clamp(FIRST_BYTES / mmx_class_bytes(class), 2, FIRST_DEPTH);
}

static size_t working_depth(size_t class) {
    return mmx_clamp(WORKING_BYTES / mmx_class_bytes(class), 2, WORKING_DEPTH);
}

static size_t max_depth(size_t class) {
    return mmx_min(MAX_BYTES / mmx_class_bytes(class), MMX_MAX_DEPTH);
}

static size_t depth_of(const struct mmx_magazine *magazine) {
    return (size_t)(magazine->limit - magazine->bottom);
}

static size_t count_in(const struct mmx_magazine *magazine) {
    return (size_t)(magazine->top - magazine->bottom);
}

/* A medium class also pays for the slab behind it, whose free slots serve no other size. */
static size_t capacity_at(size_t class, size_t depth) {
    if (depth && mmx_class_is_medium(class)) depth = mmx_max(depth, MMX_MIN_SLOTS);
    return depth * mmx_class_bytes(class);
}

static size_t *capacity_for(struct mmx_cache *cache, size_t class) {
    return mmx_class_is_medium(class) ? &cache->medium_capacity_bytes
                                      : &cache->small_capacity_bytes;
}

static void add_capacity(size_t *capacity, size_t bytes) {
    __atomic_fetch_add(&total_capacity_bytes, bytes, __ATOMIC_RELAXED);
    mmx_bump(*capacity, bytes);
}

static void clear_capacity(struct mmx_cache *cache) {
    add_capacity(&cache->small_capacity_bytes, -cache->small_capacity_bytes);
    add_capacity(&cache->medium_capacity_bytes, -cache->medium_capacity_bytes);
    mmx_poke(cache->earned_bytes, 0);
}

static size_t shared_budget(void) {
    return mmx_min(mmx_settings.cache_max_bytes, mmx_settings.limit_bytes / 4) / 2;
}

static size_t assured_bytes(void) {
    return mmx_min(ASSURED_BYTES, shared_budget() / 4);
}

static bool may_grow(struct mmx_cache *cache, size_t class, size_t extra_bytes) {
    size_t own_budget =
        mmx_class_is_medium(class) ? mmx_peek(cache->earned_bytes) : assured_bytes();
    return !extra_bytes || mmx_peek(*capacity_for(cache, class)) + extra_bytes <= own_budget ||
           mmx_caches_capacity() + extra_bytes <= shared_budget();
}

bool mmx_cache_affords(struct mmx_cache *cache, size_t class) {
    if (mmx_peek(mmx_magazine_of(cache, class)->bottom) ||
        may_grow(cache, class, capacity_at(class, 1)))
        return true;
    bool is_bounded = !mmx_settings.cache_is_automatic || mmx_settings.limit_bytes != MMX_NEVER;
    if (mmx_peek(cache->earned_bytes) < (is_bounded ? assured_bytes() : MAX_EARNED_BYTES))
        mmx_bump(cache->earned_bytes, EARNED_PER_REFUSAL_BYTES);
    return false;
}

/* No push succeeds meanwhile, for a signal handler may call exit, and that free. */
static void point_at(struct mmx_magazine *magazine, void **bottom, void **top, void **limit) {
    mmx_poke(magazine->limit, NULL);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    mmx_poke(magazine->bottom, bottom);
    mmx_poke(magazine->top, top);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    mmx_poke(magazine->limit, limit);
}

/* The magazine holds no more than `depth` blocks. Does nothing if memory or budget is short. */
static void set_depth(struct mmx_cache *cache, size_t class, size_t depth) {
    struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
    size_t extra_bytes = capacity_at(class, depth) - capacity_at(class, depth_of(magazine));
    if (depth > depth_of(magazine) && !may_grow(cache, class, extra_bytes)) return;

    struct mmx_local_heap *heap = &cache->heap;
    mmx_lock(&heap->keeper.lock);
    void **entries = mmx_books_allocate(heap, depth * sizeof *entries);
    if (entries) {
        void **old = magazine->bottom;
        if (old) memcpy(entries, old, count_in(magazine) * sizeof *entries);
        point_at(magazine, entries, entries + count_in(magazine), entries + depth);
        if (old) mmx_chunks_free(&heap->books, old);
        magazine->reciprocal = mmx_reciprocal(mmx_class_bytes(class));
        add_capacity(capacity_for(cache, class), extra_bytes);
    }
    mmx_unlock(&heap->keeper.lock);
}

static void grow_toward_working_depth(struct mmx_cache *cache, size_t class, size_t depth) {
    size_t working = working_depth(class);
    if (depth >= working) return;
    set_depth(cache, class, mmx_min(mmx_max(2 * depth, first_depth(class)), working));
}

static uint32_t next_random(struct mmx_cache *cache) {
    cache->random = cache->random * 1664525 + 1013904223;
    return cache->random >> 16;
}

static void note_ran_dry(struct mmx_cache *cache, size_t class) {
    size_t depth = depth_of(mmx_magazine_of(cache, class));
    size_t spilled = cache->heap.slabs[class].spilled;
    cache->heap.slabs[class].spilled = 0;
    if (depth && spilled && depth + spilled <= max_depth(class))
        set_depth(cache, class, mmx_min(depth + mmx_max(spilled, depth), max_depth(class)));
    else
        grow_toward_working_depth(cache, class, depth);
}

void *mmx_cache_refill(struct mmx_cache *cache, size_t class, size_t size) {
    struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
    note_ran_dry(cache, class);
    /* In proportion to the blocks in use, since every thread has dozens of classes. */
    size_t count = mmx_clamp(mmx_peek(cache->heap.slabs[class].out_blocks) / 2, first_depth(class),
                             working_depth(class));
    count = mmx_min(count, depth_of(magazine));
    /* Varied, so that the requests sampled at refills do not fall in step with the program. */
    if (count > 1) count -= (count / 4 + 2) * next_random(cache) >> 16;
    if (count) count = mmx_slabs_take(&cache->heap, class, size, magazine->bottom, count);
    if (count) {
        __atomic_store_n(&magazine->top, magazine->bottom + count - 1, __ATOMIC_RELEASE);
        return magazine->bottom[count - 1];
    }
    void *block;
    return mmx_slabs_take(&cache->heap, class, size, &block, 1) ? block : NULL;
}

static void spill(struct mmx_cache *cache, size_t class, void *const *blocks, size_t count) {
    mmx_slabs_return(class, blocks, count);
    uint32_t *spilled = &cache->heap.slabs[class].spilled;
    *spilled = (uint32_t)mmx_min(*spilled + count, (size_t)2 * MMX_MAX_DEPTH);
}

static void make_room(struct mmx_cache *cache, size_t class) {
    struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
    size_t depth = depth_of(magazine);
    size_t spilled = cache->heap.slabs[class].spilled;
    /* A thread's first block of a size goes home: if it came from another thread, reusing it would
     * have the two write to one cache line. */
    if (depth || spilled) grow_toward_working_depth(cache, class, depth);
    if (!depth || mmx_magazine_has_room(magazine, magazine->top)) return;

    /* The oldest go. One that keeps overflowing is in a thread that is not taking blocks back. */
    size_t kept = spilled >= depth ? 0 : depth / 2;
    spill(cache, class, magazine->bottom, depth - kept);
    memmove(magazine->bottom, magazine->top - kept, kept * sizeof(void *));
    __atomic_store_n(&magazine->top, magazine->bottom + kept, __ATOMIC_RELEASE);
    if (!kept && depth > working_depth(class) && spilled >= max_depth(class))
        set_depth(cache, class, working_depth(class));
}

void mmx_cache_put(struct mmx_cache *cache, size_t class, void *block) {
    if (!cache->size_limit) return mmx_slabs_return(class, &block, 1);
    struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
    if (!mmx_magazine_has_room(magazine, magazine->top)) make_room(cache, class);
    if (mmx_magazine_has_room(magazine, magazine->top))
        mmx_magazine_push(magazine, magazine->top, block);
    else
        spill(cache, class, &block, 1);
}

static void close_magazine(struct mmx_magazine *magazine) {
    point_at(magazine, NULL, NULL, NULL);
    magazine->reciprocal = 0;
}

void mmx_cache_drop_spares(struct mmx_cache *cache) {
    struct mmx_local_heap *heap = &cache->heap;
    mmx_lock(&heap->keeper.lock);
    mmx_slabs_drop_empty(heap);
    mmx_chunks_drop_spare(&heap->medium);
    mmx_chunks_drop_spare(&heap->books);
    mmx_unlock(&heap->keeper.lock);
}

void mmx_cache_drain(struct mmx_cache *cache) {
    for (size_t class = 0; class < mmx_classes.count; class ++) {
        struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
        if (!magazine->bottom) continue;
        /* Relieving a magazine leaves its limit at the start of its entries. */
        void **entries = magazine->limit < magazine->bottom ? magazine->limit : magazine->bottom;
        mmx_slabs_return(class, magazine->bottom, count_in(magazine));
        close_magazine(magazine);
        mmx_lock(&cache->heap.keeper.lock);
        mmx_chunks_free(&cache->heap.books, entries);
        mmx_unlock(&cache->heap.keeper.lock);
    }
    clear_capacity(cache);
    mmx_cache_drop_spares(cache);
    mmx_poke(cache->drain_due, false);
    mmx_poke(cache->drained_at, mmx_peek(mmx_pages.stamp));
}

static void **flip_closing(void **bottom) {
    return (void **)((uintptr_t)bottom ^ CLOSING); // NOLINT(performance-no-int-to-ptr)
}

/* The owner may finish one push or pop at any time, at or above the top that we read. */
static void take_contents(struct mmx_magazine *magazine, size_t class, void **bottom) {
    void **top = __atomic_load_n(&magazine->top, __ATOMIC_ACQUIRE);
    if (top < bottom) top = bottom;
    if (magazine->limit > bottom) mmx_poke(magazine->limit, bottom);
    mmx_poke(magazine->bottom, top);
    mmx_slabs_return(class, bottom, (size_t)(top - bottom));
}

enum mmx_thread_state mmx_cache_relieve(struct mmx_cache *cache) {
    for (size_t class = 0; class < mmx_classes.count; class ++) {
        struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
        if (magazine->bottom) mmx_poke(magazine->bottom, flip_closing(magazine->bottom));
    }
    /* A barrier that ThreadSanitizer can build; the system calls that follow complete it. */
    __atomic_fetch_add(&total_capacity_bytes, 0, __ATOMIC_SEQ_CST);
    enum mmx_thread_state state = mmx_os_thread_state(cache->owner);
    for (size_t class = 0; class < mmx_classes.count; class ++) {
        struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
        if (!magazine->bottom) continue;
        if (state == MMX_THREAD_UNKNOWN)
            mmx_poke(magazine->bottom, flip_closing(magazine->bottom));
        else
            take_contents(magazine, class, flip_closing(magazine->bottom));
    }
    if (state != MMX_THREAD_UNKNOWN) clear_capacity(cache);
    mmx_cache_drop_spares(cache);
    mmx_poke(cache->drain_due, true);
    return state;
}

void mmx_cache_settle(struct mmx_cache *cache) {
    for (size_t i = 0; i < MMX_FIRST_CLASS_INDEX + mmx_classes.count; i++) {
        struct mmx_magazine *magazine = &cache->magazines[i];
        if ((intptr_t)magazine->top < (intptr_t)magazine->bottom) magazine->top = magazine->bottom;
    }
}
