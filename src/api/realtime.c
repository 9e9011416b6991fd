/* The heap is malloc's own exact fit, over memory that stays busy. That looks at a bounded number
 * of free blocks, finds the others through a bitmap of bins, and merges neighbours at once. */
#include "api/memory.h"
#include "api/shadows.h"
#include "base/fault.h"
#include "report/accounts/accounts.h"
#include "strategy/segregated/chunks.h"
#include <mmx/realtime.h>

#define DEFAULT_BYTES MMX_MIB
/* A header has 32 bits for a size. A larger heap has several chunks, and no larger block. */
#define MAX_CHUNK_BYTES (2 * MMX_GIB)
#define MIN_CHUNK_BYTES sizeof(struct mmx_free_block)
_Static_assert(MMX_REALTIME_GRAIN == MMX_HEADER_BYTES, "the header promises it");

/* The blocks follow it. */
struct mmx_realtime {
    _Alignas(MMX_REALTIME_GRAIN) struct mmx_shadows shadows;
    size_t size;
    size_t live_count; /* a report peeks at it */
    size_t most_used_bytes;
    struct mmx_account *account;
    struct mmx_backing backing;
    enum mmx_residency residency;
    struct mmx_chunks chunks;
    struct mmx_free_block *bins[MMX_WIDE_BINS];
};

static void empty(struct mmx_realtime *heap) {
    mmx_poke(heap->live_count, 0);
    heap->chunks = (struct mmx_chunks){.wide_bins = heap->bins, .tag = MMX_TAG_BOOKS};
    memset(heap->bins, 0, sizeof heap->bins);
    for (size_t done = 0; done + MIN_CHUNK_BYTES <= heap->size; done += MAX_CHUNK_BYTES)
        mmx_chunks_open(&heap->chunks, (char *)(heap + 1) + done,
                        mmx_min(heap->size - done, MAX_CHUNK_BYTES));
}

static struct mmx_holding read_holding(const void *owner) {
    const struct mmx_realtime *heap = owner;
    return (struct mmx_holding){heap->size, mmx_peek(heap->chunks.out_bytes),
                                mmx_peek(heap->live_count)};
}

struct mmx_realtime *mmx_realtime_create(const struct mmx_realtime_options *options) {
    static const struct mmx_realtime_options defaults;
    if (!options) options = &defaults;
    size_t size = options->size ? options->size : DEFAULT_BYTES;
    size = mmx_round_up(mmx_clamp(size, MIN_CHUNK_BYTES, MMX_TOO_MANY_BYTES), MMX_REALTIME_GRAIN);
    enum mmx_residency residency = mmx_residency_for(true, options->locked);
    struct mmx_realtime *heap = mmx_memory_take(&options->backing, sizeof *heap + size, residency);
    if (!heap) return NULL;
    *heap =
        (struct mmx_realtime){.size = size, .backing = options->backing, .residency = residency};
    mmx_shadows_start(&heap->shadows, MMX_FAMILY_REALTIME, &options->backing);
    empty(heap);
    /* A report must not read a heap whose memory may have vanished with its backing's. */
    heap->account = mmx_account_open(MMX_ACCOUNT_REALTIME, options->name,
                                     options->backing.allocate ? NULL : read_holding, heap);
    mmx_account_set(heap->account, read_holding(heap));
    return heap;
}

void mmx_realtime_destroy(struct mmx_realtime *heap) {
    if (!heap) return;
    if (mmx_shadows_are_on(&heap->shadows)) mmx_shadows_end(&heap->shadows, "mmx_realtime_destroy");
    mmx_account_close(heap->account);
    mmx_memory_give(&heap->backing, heap, sizeof *heap + heap->size, heap->residency);
}

static void note_peak(struct mmx_realtime *heap) {
    if (mmx_likely(heap->chunks.out_bytes <= heap->most_used_bytes)) return;
    heap->most_used_bytes = heap->chunks.out_bytes;
    mmx_account_set(heap->account, read_holding(heap));
}

static void *allocate(struct mmx_realtime *heap, size_t size, size_t align) {
    struct mmx_claim unused;
    void *block = size < MAX_CHUNK_BYTES && align < MAX_CHUNK_BYTES
                      ? mmx_chunks_allocate(&heap->chunks, size, align, &unused)
                      : NULL;
    if (!block) return mmx_fail_with(ENOMEM);
    mmx_bump(heap->live_count, 1);
    note_peak(heap);
    return block;
}

static void release(struct mmx_realtime *heap, void *block) {
    mmx_chunks_merge(&heap->chunks, block);
    mmx_bump(heap->live_count, (size_t)-1);
}

static MMX_COLD void *allocate_shadow(struct mmx_realtime *heap, size_t size, size_t align) {
    mmx_shadows_check_owner(&heap->shadows, "mmx_realtime_alloc");
    void *real = allocate(heap, size, align);
    if (!real) return NULL;
    struct mmx_shadow *shadow = mmx_shadow_add(&heap->shadows, real, size, align);
    if (!shadow) release(heap, real);
    return shadow ? shadow->range.start : NULL;
}

static void *allocate_checked(struct mmx_realtime *heap, size_t size, size_t align) {
    return mmx_shadows_are_on(&heap->shadows) ? allocate_shadow(heap, size, align)
                                              : allocate(heap, size, align);
}

void *mmx_realtime_alloc(struct mmx_realtime *heap, size_t size) {
    return allocate_checked(heap, size, MMX_REALTIME_GRAIN);
}

void *mmx_realtime_alloc_aligned(struct mmx_realtime *heap, size_t size, size_t align) {
    if (!mmx_is_power_of_two(align)) return mmx_fail_with(EINVAL);
    return allocate_checked(heap, size, mmx_max(align, MMX_REALTIME_GRAIN));
}

static void check(const struct mmx_realtime *heap, const void *block, const char *call) {
    const struct mmx_header *header = mmx_header_of(block);
    if (!mmx_lies_in(header, heap + 1, heap->size))
        mmx_misuse(call, block, "not a block of this real-time heap");
    if (!mmx_is_aligned(block, MMX_REALTIME_GRAIN) || header->seal != mmx_seal_of(header))
        mmx_fault(call, block, MMX_FAULT_INTERIOR);
    if (header->state != MMX_BLOCK_LIVE) mmx_fault(call, block, MMX_FAULT_FREED);
}

MMX_INLINE void release_checked(struct mmx_realtime *heap, void *block, const char *call) {
    if (mmx_shadows_are_on(&heap->shadows))
        block = mmx_shadow_remove(&heap->shadows, mmx_shadow_of(&heap->shadows, block, call), call);
    check(heap, block, call);
    release(heap, block);
}

void mmx_realtime_free(struct mmx_realtime *heap, void *block) {
    if (block) release_checked(heap, block, "mmx_realtime_free");
}

static bool resize(struct mmx_realtime *heap, void *block, size_t size) {
    if (size >= MAX_CHUNK_BYTES || !mmx_chunks_resize(&heap->chunks, block, size)) return false;
    note_peak(heap);
    return true;
}

static void *move(struct mmx_realtime *heap, void *block, size_t old_size, size_t size) {
    void *moved = allocate_checked(heap, size, MMX_REALTIME_GRAIN);
    if (!moved) return NULL;
    memcpy(moved, block, mmx_min(old_size, size));
    release_checked(heap, block, "mmx_realtime_realloc");
    return moved;
}

void *mmx_realtime_realloc(struct mmx_realtime *heap, void *block, size_t size) {
    static const char call[] = "mmx_realtime_realloc";
    if (!block) return allocate_checked(heap, size, MMX_REALTIME_GRAIN);
    if (!mmx_shadows_are_on(&heap->shadows)) {
        check(heap, block, call);
        return resize(heap, block, size) ? block
                                         : move(heap, block, mmx_medium_usable_size(block), size);
    }
    struct mmx_shadow *shadow = mmx_shadow_of(&heap->shadows, block, call);
    return resize(heap, shadow->real, size) ? mmx_shadow_resize(&heap->shadows, shadow, size, call)
                                            : move(heap, block, shadow->range.requested, size);
}

void mmx_realtime_clear(struct mmx_realtime *heap) {
    mmx_shadows_clear(&heap->shadows, "mmx_realtime_clear");
    empty(heap);
}

struct mmx_realtime_stats mmx_realtime_stats(const struct mmx_realtime *heap) {
    mmx_shadows_check_owner(&heap->shadows, "mmx_realtime_stats");
    size_t used_bytes = heap->chunks.out_bytes;
    return (struct mmx_realtime_stats){.live_blocks = heap->live_count,
                                       .used_bytes = used_bytes,
                                       .free_bytes = heap->chunks.chunk_bytes - used_bytes,
                                       .peak_used_bytes = heap->most_used_bytes};
}
