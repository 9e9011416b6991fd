/* slab.h - a run of equal blocks without headers. Its bitmap lies elsewhere, so blocks are reused
 * in address order, and pages between survivors can go back to the kernel. */
#ifndef MMX_SLAB_H
#define MMX_SLAB_H
#include "strategy/segregated/heap.h"

/* Slabs of big blocks span enough units for about this many. */
#define MMX_MIN_SLOTS 8

/* The heap lock guards what changes. */
struct mmx_slab {
    struct mmx_slab *next, *previous; /* while it has a free slot */
    char *start;                      /* of the first slot, which lies in the run's first unit */
    uint64_t reciprocal;
    uint32_t block_bytes;
    uint16_t class;
    uint16_t slots;
    uint16_t out;        /* slots that are live or in a magazine */
    uint16_t review_at;  /* when `out` falls to this, look for pages that have become free */
    uint16_t first_word; /* no free slot lies in an earlier one */
    uint16_t checked_frees;
    uint64_t free_bits[];
};

static inline struct mmx_slab *mmx_slab_of(const void *block) {
    return mmx_unit_of(block)->slab;
}

/* Puts up to `count` blocks in `blocks`, the lowest address last, and returns how many: none if
 * out of memory. `size` is the request that wants one. Takes the heap lock. */
size_t mmx_slabs_take(struct mmx_local_heap *heap, size_t class, size_t size, void **blocks,
                      size_t count);
/* Returns blocks of one class to whichever heaps they came from, taking their locks. */
void mmx_slabs_return(size_t class, void *const *blocks, size_t count);
/* Gives up the empty slab that each class may keep. Heap lock held. */
void mmx_slabs_drop_empty(struct mmx_local_heap *heap);

/* Aborts unless a slot starts at `block` and is out. Takes the heap lock. */
void mmx_slab_check_out(const void *block, const char *call);
/* For the walk: sets or clears a slot's bit and nothing else. */
void mmx_slab_flip(const void *block);
void mmx_slab_walk(const struct mmx_range *run, const struct mmx_visitor *visitor);

#endif
