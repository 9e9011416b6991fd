/* heap.h - the slabs and chunks that one thread allocates from. Any thread may return blocks to a
 * heap, under its lock, so memory goes back whether or not the owner ever runs again. */
#ifndef MMX_HEAP_H
#define MMX_HEAP_H
#include "strategy/segregated/chunks.h"

/* A heap's slabs of one class. `open` and the counts are also read without the lock. */
struct mmx_slabs {
    struct mmx_slab *open; /* a ring of those with a free slot, oldest first */
    size_t out_blocks;     /* live, or in some thread's magazine */
    size_t busy_bytes;
    /* The request that causes a refill stands for all its blocks: an estimate of rounding. */
    size_t sampled_blocks, sampled_slack_bytes;
    uint32_t credit;  /* toward a slab, for a class that must earn one; updates may be lost */
    uint32_t spilled; /* by the magazine since it last ran dry; cache lock */
};

struct mmx_local_heap {
    _Alignas(64) struct mmx_keeper keeper;  /* its lock is the heap lock */
    struct mmx_slabs *slabs;                /* per class; NULL in the shared cache */
    size_t medium_blocks, medium_requested; /* live; also read without the lock */
    struct mmx_chunks medium;
    struct mmx_chunks books; /* bitmaps and magazines, out of reach of the program's overruns */
};

/* The shared heap has no initialiser, which would cost every process a page of data. */
static inline void mmx_local_heap_prepare(struct mmx_local_heap *heap) {
    heap->medium.keeper = heap->books.keeper = &heap->keeper;
    heap->medium.tag = MMX_TAG_MEDIUM;
    heap->books.tag = MMX_TAG_BOOKS;
}

static inline struct mmx_local_heap *mmx_local_heap_of(const void *block) {
    return (struct mmx_local_heap *)mmx_peek(mmx_unit_of(block)->keeper);
}

/* Moves from holding one heap's lock to another's. Either may be NULL. */
static inline struct mmx_local_heap *mmx_switch_heap(struct mmx_local_heap *from,
                                                     struct mmx_local_heap *to) {
    if (from == to) return to;
    if (from) mmx_unlock(&from->keeper.lock);
    if (to) mmx_lock(&to->keeper.lock);
    return to;
}

static inline void *mmx_books_allocate(struct mmx_local_heap *heap, size_t size) {
    struct mmx_claim claim;
    return mmx_chunks_allocate(&heap->books, size, 1, &claim);
}

#endif
