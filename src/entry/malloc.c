/* The allocation functions of libc. Each tries a magazine and otherwise leaves by a tail call.
 *
 * When calls are watched, that first try always fails. The exit then makes the same try with the
 * thread's real cache, so blocks are placed alike, and tells the watcher. It also fails for a
 * thread that has routed its calls into a region, and for a block that such a thread made. */
#include "api/region/routing.h"
#include "entry/start.h"
#include "report/peak.h"
#include "report/reporter.h"
#include "report/watch.h"
#include "strategy/debug/debug.h"
#include "strategy/dispatch.h"
#include "strategy/segregated/fast.h"
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define HOT __attribute__((aligned(64)))

static void *fail(int error) {
    errno = error;
    return NULL;
}

static MMX_COLD void *run_out(size_t size) {
    mmx_watch_failed();
    mmx_report_refusal(size);
    return fail(ENOMEM);
}

static void *finish(void *block, size_t size) {
    if (mmx_unlikely(!block)) return run_out(size);
    mmx_peak_note();
    if (mmx_unlikely(mmx_settings.checkpoints)) mmx_report_checkpoint();
    return block;
}

MMX_INLINE void *watched(void *block, size_t size) {
    return mmx_watch_wants_allocation(size) ? mmx_watch_allocated(block, size) : block;
}

/* A bigger block may have pages that were never touched, which the slow path leaves so. */
MMX_INLINE bool try_for_zeroing(struct mmx_cache *cache, size_t size, void **block) {
    return mmx_likely(size < MMX_CAREFUL_ZEROING_BYTES && mmx_fast_allocate(cache, size, block));
}

static MMX_NOINLINE void *allocate_from_heap(size_t size, size_t align, bool zeroed) {
    mmx_ensure_started();
    void *block = mmx_allocate(size, align, zeroed);
    return finish(mmx_unlikely(mmx_watch.is_on) && block ? watched(block, size) : block, size);
}

static MMX_NOINLINE void *allocate_slowly(size_t size) {
    if (mmx_malloc_is_routed()) return mmx_routed_allocate(size, 1);
    void *block;
    return mmx_watch.is_on && mmx_fast_allocate(mmx_my_cache, size, &block)
               ? watched(block, size)
               : allocate_from_heap(size, 1, false);
}

MMX_INLINE void *allocate(size_t size) {
    void *block;
    return mmx_fast_allocate(mmx_fast_cache, size, &block) ? block : allocate_slowly(size);
}

MMX_EXPORT HOT void *malloc(size_t size) {
    return allocate(size);
}

static MMX_NOINLINE void free_to_heap(void *block) {
    mmx_free(block, "free");
}

MMX_INLINE void release_unwatched(void *block) {
    if (!mmx_fast_free(mmx_my_cache, block)) free_to_heap(block);
}

static MMX_NOINLINE void release_watched(void *block) {
    __builtin_prefetch(block, 1); /* so that its cache miss overlaps the watcher's */
    mmx_watch_freeing(block);
    release_unwatched(block);
}

static MMX_NOINLINE void free_slowly(void *block) {
    if (mmx_is_routed(block)) return mmx_routed_free(block);
    if (!mmx_watch.is_on) return mmx_routed_region ? release_unwatched(block) : free_to_heap(block);
    mmx_watch_wants_free(block) ? release_watched(block) : release_unwatched(block);
}

MMX_INLINE void release(void *block) {
    if (mmx_unlikely(!mmx_fast_free(mmx_fast_cache, block)) && block) free_slowly(block);
}

MMX_EXPORT HOT void free(void *block) {
    release(block);
}

static MMX_NOINLINE void *allocate_zeroed_slowly(size_t size) {
    if (mmx_malloc_is_routed()) return mmx_routed_allocate_zeroed(size);
    void *block;
    return mmx_watch.is_on && try_for_zeroing(mmx_my_cache, size, &block)
               ? watched(memset(block, 0, size), size)
               : allocate_from_heap(size, 1, true);
}

MMX_EXPORT HOT void *calloc(size_t count, size_t each) {
    size_t size;
    if (mmx_unlikely(__builtin_mul_overflow(count, each, &size))) return run_out(SIZE_MAX);
    void *block;
    return try_for_zeroing(mmx_fast_cache, size, &block) ? memset(block, 0, size)
                                                         : allocate_zeroed_slowly(size);
}

typedef void *resizer(void *block, size_t size);
typedef void *mover(void *block, size_t usable, size_t size);

MMX_INLINE void *move_slot(void *block, size_t usable, size_t size, resizer *otherwise) {
    void *moved;
    if (!mmx_fast_allocate(mmx_my_cache, mmx_room_to_grow(usable, size), &moved))
        return otherwise(block, size);
    memcpy(moved, block, mmx_min(usable, size));
    release_unwatched(block);
    return moved;
}

MMX_INLINE void *resize(struct mmx_cache *cache, void *block, size_t size, mover *move,
                        resizer *otherwise) {
    size_t usable;
    if (mmx_fast_slot_size(cache, block, &usable))
        return mmx_slot_suits(usable, size) ? block : move(block, usable, size);
    return mmx_fast_resize_medium(cache, block, size) ? block : otherwise(block, size);
}

static MMX_NOINLINE void *reallocate_in_heap(void *block, size_t size) {
    return finish(mmx_reallocate(block, size), size);
}

static MMX_NOINLINE void *move(void *block, size_t usable, size_t size) {
    return move_slot(block, usable, size, reallocate_in_heap);
}

static void *move_unfinished(void *block, size_t usable, size_t size) {
    return move_slot(block, usable, size, mmx_reallocate);
}

/* The watcher must have the block back before a snapshot is taken. */
static MMX_NOINLINE void *reallocate_watched(void *block, size_t size) {
    struct mmx_watched_move was = mmx_watch_moving(block, size);
    void *moved = resize(mmx_my_cache, block, size, move_unfinished, mmx_reallocate);
    mmx_watch_moved(&was, moved, size);
    return finish(moved, size);
}

static MMX_NOINLINE void *reallocate_slowly(void *block, size_t size) {
    if (mmx_is_routed(block)) return mmx_routed_reallocate(block, size);
    if (!mmx_watch.is_on) return reallocate_in_heap(block, size);
    return mmx_watch_passes_move(block, size)
               ? resize(mmx_my_cache, block, size, move, reallocate_in_heap)
               : reallocate_watched(block, size);
}

static size_t usable_size(const void *block, const char *call) {
    return mmx_is_routed(block) ? mmx_routed_size(block, call) : mmx_usable_size(block, call);
}

static MMX_NOINLINE void *free_for_realloc(void *block) {
    usable_size(block, "realloc");
    release(block);
    return NULL;
}

MMX_EXPORT HOT void *realloc(void *block, size_t size) {
    if (!block) return allocate(size);
    if (mmx_unlikely(!size)) return free_for_realloc(block);
    return resize(mmx_fast_cache, block, size, move, reallocate_slowly);
}

MMX_EXPORT void *reallocarray(void *block, size_t count, size_t each) {
    size_t size;
    /* As in glibc, this goes through whichever realloc the program uses. */
    return __builtin_mul_overflow(count, each, &size) ? run_out(SIZE_MAX) : realloc(block, size);
}

static MMX_NOINLINE void *allocate_aligned_slowly(size_t size, size_t align) {
    if (mmx_malloc_is_routed()) return mmx_routed_allocate(size, align);
    void *block;
    return mmx_watch.is_on && mmx_fast_allocate_aligned(mmx_my_cache, size, align, &block)
               ? watched(block, size)
               : allocate_from_heap(size, align, false);
}

static void *allocate_aligned(size_t size, size_t align) {
    void *block;
    return mmx_fast_allocate_aligned(mmx_fast_cache, size, align, &block)
               ? block
               : allocate_aligned_slowly(size, align);
}

MMX_EXPORT void *memalign(size_t align, size_t size) {
    if (align > SIZE_MAX / 2 + 1) return fail(EINVAL);
    return allocate_aligned(size, align < 2 ? 1 : (size_t)2 << mmx_highest_bit(align - 1));
}

MMX_EXPORT void *aligned_alloc(size_t align, size_t size) {
    return mmx_is_power_of_two(align) ? allocate_aligned(size, align) : fail(EINVAL);
}

MMX_EXPORT int posix_memalign(void **result, size_t align, size_t size) {
    if (mmx_unlikely(!mmx_is_power_of_two(align) || align < sizeof(void *))) return EINVAL;
    void *block;
    if (!mmx_fast_allocate_aligned(mmx_fast_cache, size, align, &block) &&
        !(block = allocate_aligned_slowly(size, align)))
        return ENOMEM;
    *result = block;
    return 0;
}

MMX_EXPORT void *valloc(size_t size) {
    mmx_ensure_started();
    return allocate_aligned(size, mmx_page_bytes());
}

/* Not every libc declares it. */
MMX_EXPORT void *pvalloc(size_t size); // NOLINT(readability-redundant-declaration)

void *pvalloc(size_t size) {
    mmx_ensure_started();
    if (size > PTRDIFF_MAX) return run_out(size);
    return allocate_aligned(mmx_round_up(size, mmx_page_bytes()), mmx_page_bytes());
}

MMX_EXPORT size_t malloc_usable_size(void *block) {
    size_t usable;
    if (mmx_fast_slot_size(mmx_fast_cache, block, &usable)) return usable;
    return block ? usable_size(block, "malloc_usable_size") : 0;
}

/* Not every libc declares the rest. */
MMX_EXPORT int malloc_trim(size_t pad); // NOLINT(readability-redundant-declaration)
MMX_EXPORT void free_sized(void *block, size_t size);
MMX_EXPORT void free_aligned_sized(void *block, size_t align, size_t size);

int malloc_trim(size_t pad) {
    (void)pad; /* there is no top of the heap to leave it at */
    return mmx_trim();
}

static MMX_COLD void check_and_free(void *block, const char *call, size_t size, size_t align) {
    if (!mmx_is_routed(block))
        mmx_debug_check_claim(block,
                              (struct mmx_release_claim){call, MMX_FAMILY_MALLOC, size, align});
    free(block);
}

void free_sized(void *block, size_t size) {
    if (mmx_is_debugging()) return check_and_free(block, "free_sized", size, 0);
    free(block);
}

void free_aligned_sized(void *block, size_t align, size_t size) {
    if (mmx_is_debugging()) return check_and_free(block, "free_aligned_sized", size, align);
    free(block);
}

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
#define ALIAS(name, target) MMX_EXPORT __typeof__(target)(name) __attribute__((alias(#target)))
ALIAS(cfree, free);
ALIAS(__libc_malloc, malloc);
ALIAS(__libc_free, free);
ALIAS(__libc_calloc, calloc);
ALIAS(__libc_realloc, realloc);
ALIAS(__libc_memalign, memalign);
ALIAS(__libc_valloc, valloc);
ALIAS(__libc_pvalloc, pvalloc);
