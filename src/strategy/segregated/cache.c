/* A magazine starts closed and earns its depth. It grows to a working depth with use, and beyond
 * that only if it overflows and then runs dry, when a deeper one would have saved both trips. */
#include "strategy/segregated/cache.h"
#include "strategy/segregated/slab.h"
#include <string.h>

#define FIRST_BYTES (4 * MMX_KIB)
#define WORKING_BYTES (16 * MMX_KIB)
#define MAX_BYTES (2 * MMX_MIB)
enum { FIRST_DEPTH = 32, WORKING_DEPTH = 128 };
/* A thread may have this much whatever the others have taken. */
#define ASSURED_BYTES MMX_MIB
/* In `bottom`: no pop can succeed. */
#define CLOSING ((uintptr_t)1 << 63)

static size_t total_capacity_bytes; /* atomic */

size_t mmx_caches_capacity(void) {
    return mmx_peek(total_capacity_bytes);
}

static bool is_medium(size_t number) {
    return number < MMX_CACHED_BINS;
}

static size_t bytes_per_block(size_t number) {
    return is_medium(number) ? mmx_bin_floor(number + 1)
                             : mmx_class_bytes(number - MMX_CACHED_BINS);
}

static size_t working_depth(size_t number) {
    if (is_medium(number)) return mmx_min(WORKING_BYTES / bytes_per_block(number), 4);
    return mmx_clamp(WORKING_BYTES / bytes_per_block(number), 4, WORKING_DEPTH);
}

static size_t max_depth(size_t number) {
    return mmx_min(MAX_BYTES / bytes_per_block(number), MMX_MAX_DEPTH);
}

static size_t depth_of(const struct mmx_magazine *magazine) {
    return (size_t)(magazine->limit - magazine->bottom);
}

static size_t count_in(const struct mmx_magazine *magazine) {
    return (size_t)(magazine->top - magazine->bottom);
}

static void set_capacity(struct mmx_cache *cache, size_t bytes) {
    __atomic_fetch_add(&total_capacity_bytes, bytes - cache->capacity_bytes, __ATOMIC_RELAXED);
    mmx_poke(cache->capacity_bytes, bytes);
}

static bool may_grow(const struct mmx_cache *cache, size_t extra_bytes) {
    size_t budget = mmx_min(mmx_settings.cache_max_bytes, mmx_settings.limit_bytes / 4) / 2;
    size_t own = cache->capacity_bytes + extra_bytes;
    return cache->small_limit && (own <= mmx_min(ASSURED_BYTES, budget / 4) ||
                                  mmx_caches_capacity() + extra_bytes <= budget);
}

static void point_at(struct mmx_magazine *magazine, void **entries, size_t count, size_t depth) {
    mmx_poke(magazine->bottom, entries);
    mmx_poke(magazine->top, entries + count);
    mmx_poke(magazine->limit, entries + depth);
}

/* The magazine holds no more than `depth` blocks. Does nothing if memory or budget is short. */
static void set_depth(struct mmx_cache *cache, size_t number, size_t depth) {
    struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
    size_t extra_bytes = (depth - depth_of(magazine)) * bytes_per_block(number);
    if (depth > depth_of(magazine) && !may_grow(cache, extra_bytes)) return;

    struct mmx_heap *heap = &cache->heap;
    mmx_lock(&heap->keeper.lock);
    void **entries = mmx_books_allocate(heap, depth * sizeof *entries);
    if (entries) {
        void **old = magazine->bottom;
        if (old) memcpy(entries, old, count_in(magazine) * sizeof *entries);
        point_at(magazine, entries, count_in(magazine), depth);
        if (old) mmx_chunks_free(&heap->books, old);
        if (!is_medium(number)) magazine->reciprocal = mmx_reciprocal(bytes_per_block(number));
        set_capacity(cache, cache->capacity_bytes + extra_bytes);
    }
    mmx_unlock(&heap->keeper.lock);
}

static void grow_toward_working_depth(struct mmx_cache *cache, size_t number, size_t depth) {
    size_t working = working_depth(number);
    if (depth >= working) return;
    size_t first = mmx_clamp(FIRST_BYTES / bytes_per_block(number), 2, FIRST_DEPTH);
    set_depth(cache, number, mmx_min(mmx_max(2 * depth, first), working));
}

static uint32_t next_random(struct mmx_cache *cache) {
    cache->random = cache->random * 1664525 + 1013904223;
    return cache->random >> 16;
}

size_t mmx_cache_ran_dry(struct mmx_cache *cache, size_t number) {
    struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
    size_t depth = depth_of(magazine);
    size_t wanted = depth + magazine->spilled;
    if (magazine->spilled && wanted <= max_depth(number))
        set_depth(cache, number, mmx_min(mmx_max(wanted, 2 * depth), max_depth(number)));
    else if (!is_medium(number))
        grow_toward_working_depth(cache, number, depth);
    magazine->spilled = 0;

    /* Varied, so that the requests sampled at refills do not fall in step with the program. */
    size_t count = mmx_min(depth_of(magazine), working_depth(number));
    return count - ((count / 4 + 2) * next_random(cache) >> 16) * (count > 1);
}

void mmx_cache_spill(size_t number, void *const *blocks, size_t count) {
    if (!is_medium(number)) return mmx_slabs_return(number - MMX_CACHED_BINS, blocks, count);
    struct mmx_heap *heap = NULL;
    for (size_t i = 0; i < count; i++) {
        heap = mmx_switch_heap(heap, mmx_heap_of(blocks[i]));
        mmx_chunks_free(&heap->medium, blocks[i]);
    }
    mmx_switch_heap(heap, NULL);
}

static void note_spill(struct mmx_magazine *magazine, size_t count) {
    magazine->spilled = (uint32_t)mmx_min(magazine->spilled + count, (size_t)2 * MMX_MAX_DEPTH);
}

static void spill_oldest(struct mmx_magazine *magazine, size_t number, size_t count) {
    size_t kept = count_in(magazine) - count;
    mmx_cache_spill(number, magazine->bottom, count);
    memmove(magazine->bottom, magazine->bottom + count, kept * sizeof(void *));
    mmx_poke(magazine->top, magazine->bottom + kept);
    note_spill(magazine, count);
}

static void make_room(struct mmx_cache *cache, size_t number) {
    struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
    size_t depth = depth_of(magazine);
    /* A thread's first block of a size goes home: if it came from another thread, reusing it would
     * have the two write to one cache line. */
    if (depth || magazine->spilled) grow_toward_working_depth(cache, number, depth);
    if (!depth || mmx_magazine_has_room(magazine)) return;

    /* One that keeps overflowing is in a thread that is not taking blocks back. */
    spill_oldest(magazine, number, magazine->spilled >= depth ? depth : (depth + 1) / 2);
    size_t working = mmx_max(working_depth(number), 1);
    if (depth > working && depth + magazine->spilled > 2 * max_depth(number) && !count_in(magazine))
        set_depth(cache, number, working);
}

void mmx_cache_put(struct mmx_cache *cache, size_t number, void *block) {
    struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
    if (!mmx_magazine_has_room(magazine)) make_room(cache, number);
    if (mmx_magazine_has_room(magazine)) return mmx_magazine_push(magazine, block);
    mmx_cache_spill(number, &block, 1);
    note_spill(magazine, 1);
}

static void close_magazine(struct mmx_magazine *magazine) {
    point_at(magazine, NULL, 0, 0);
    magazine->reciprocal = 0;
    magazine->spilled = 0;
}

static void drop_spares(struct mmx_heap *heap) {
    mmx_lock(&heap->keeper.lock);
    mmx_slabs_drop_empty(heap);
    mmx_chunks_drop_spare(&heap->medium);
    mmx_chunks_drop_spare(&heap->books);
    mmx_unlock(&heap->keeper.lock);
}

void mmx_cache_drain(struct mmx_cache *cache) {
    for (size_t number = 0; number < mmx_magazine_count(); number++) {
        struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
        if (!magazine->bottom) continue;
        /* Relieving a magazine leaves its limit at the start of its entries. */
        void **entries = magazine->limit < magazine->bottom ? magazine->limit : magazine->bottom;
        mmx_cache_spill(number, magazine->bottom, count_in(magazine));
        close_magazine(magazine);
        mmx_lock(&cache->heap.keeper.lock);
        mmx_chunks_free(&cache->heap.books, entries);
        mmx_unlock(&cache->heap.keeper.lock);
    }
    set_capacity(cache, 0);
    drop_spares(&cache->heap);
    cache->drain_due = false;
    mmx_poke(cache->drained_at, mmx_peek(mmx_pages.stamp));
}

static void **flip_closing(void **bottom) {
    return (void **)((uintptr_t)bottom ^ CLOSING); // NOLINT(performance-no-int-to-ptr)
}

/* The owner may finish one push or pop at any time, at or above the top that we read. */
static void take_contents(struct mmx_magazine *magazine, size_t number, void **bottom) {
    void **top = __atomic_load_n(&magazine->top, __ATOMIC_ACQUIRE);
    if (top < bottom) top = bottom;
    if (magazine->limit > bottom) mmx_poke(magazine->limit, bottom);
    mmx_poke(magazine->bottom, top);
    mmx_cache_spill(number, bottom, (size_t)(top - bottom));
}

enum mmx_thread_state mmx_cache_relieve(struct mmx_cache *cache) {
    for (size_t number = 0; number < mmx_magazine_count(); number++) {
        struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
        if (magazine->bottom) mmx_poke(magazine->bottom, flip_closing(magazine->bottom));
    }
    /* A full barrier, as a read-modify-write so that ThreadSanitizer can build it. */
    __atomic_fetch_add(&total_capacity_bytes, 0, __ATOMIC_SEQ_CST);
    enum mmx_thread_state state = mmx_os_thread_state(cache->owner);
    for (size_t number = 0; number < mmx_magazine_count(); number++) {
        struct mmx_magazine *magazine = mmx_magazine_at(cache, number);
        if (!magazine->bottom) continue;
        if (state == MMX_THREAD_UNKNOWN)
            mmx_poke(magazine->bottom, flip_closing(magazine->bottom));
        else
            take_contents(magazine, number, flip_closing(magazine->bottom));
    }
    if (state != MMX_THREAD_UNKNOWN) set_capacity(cache, 0);
    drop_spares(&cache->heap);
    cache->drain_due = true;
    return state;
}

void mmx_cache_abandon(struct mmx_cache *cache) {
    for (size_t number = 0; number < mmx_magazine_count(); number++)
        if (mmx_magazine_at(cache, number)->bottom) close_magazine(mmx_magazine_at(cache, number));
    set_capacity(cache, 0);
}
