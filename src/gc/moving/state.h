/* state.h - the record of a moving heap, which one thread at a time may use.
 *
 * Small objects are allocated from a window: the young area or, when memory is short, the top of
 * the old one. Before a window opens, the old area commits enough to take all of it and to be
 * compacted afterwards. So no collection needs memory, and none can fail. */
#ifndef MMX_MOVING_STATE_H
#define MMX_MOVING_STATE_H
#include "gc/moving/objects.h"
#include "space/ranges.h"

/* Reserved addresses, of which the first are committed. All zeros if there are none. */
struct mmx_area {
    char *start;
    size_t committed_bytes, reserved_bytes;
};

struct mmx_large_object {
    struct mmx_range range; /* `size` is what the record and the object hold */
    struct mmx_large_object *older;
    struct mmx_large_object *next_to_scan;
    bool is_marked, is_young; /* the young ones are the newest, and have a young window */
    uint64_t bytes, header;   /* where <mmx/heap.h> looks for them */
    char object[];
};
_Static_assert(offsetof(struct mmx_large_object, object) == MMX_HEAP_LARGE_OFFSET_,
               "the write barrier knows large objects by this");

enum { MMX_BLOCK_HANDLES = 127 };

/* A free handle points to the next, which is no object, so collections pass over it. */
struct mmx_handle_block {
    struct mmx_handle_block *next;
    struct mmx_heap_handle handles[MMX_BLOCK_HANDLES];
};

struct mmx_moving {
    struct mmx_heap inlined;
    struct mmx_heap_options options;
    struct mmx_account *account;
    struct mmx_heap_stats stats; /* leaves out the open window, and what the areas say */

    struct mmx_area young, old;
    char *window_start, *window_end;

    /* The fields outside the young area that may point to young objects. */
    struct mmx_area remembered;
    bool forgot_fields; /* for want of room, so any field may */

    /* While marking, those that wait. Otherwise new ones, which were filled without the barrier. */
    struct mmx_large_object *large_to_scan;
    struct mmx_ranges large_by_address;
    struct mmx_large_object *newest_large;
    size_t large_held_bytes;

    struct mmx_object_type *types;
    struct mmx_handle_block *handle_blocks, *spare_handles;
    size_t handle_count; /* free ones too, but not the spare block's */

    /* What the policy has decided. */
    size_t window_bytes;
    bool window_was_refused; /* at a greater size, since the last full collection */
    size_t full_at_bytes;    /* of old and large objects */
    unsigned allocations_since_stress;
};

static inline struct mmx_moving *mmx_moving_of(const struct mmx_heap *heap) {
    return (struct mmx_moving *)heap;
}

static inline bool mmx_window_is_young(const struct mmx_moving *heap) {
    return heap->inlined.young_bytes_;
}

static inline size_t mmx_window_used_bytes(const struct mmx_moving *heap) {
    return (size_t)(heap->inlined.cursor_ - heap->window_start);
}

static inline size_t mmx_young_bytes(const struct mmx_moving *heap) {
    return mmx_window_is_young(heap)
               ? mmx_window_used_bytes(heap) + heap->inlined.young_large_bytes_
               : 0;
}

/* The next allocation will collect. */
static inline void mmx_window_cut_short(struct mmx_moving *heap) {
    heap->window_end = heap->inlined.limit_ = heap->inlined.cursor_;
}

static inline size_t mmx_tenured_bytes(const struct mmx_moving *heap) {
    return heap->stats.old_bytes + heap->stats.large_bytes - heap->inlined.young_large_bytes_;
}

static inline char *mmx_old_top(const struct mmx_moving *heap) {
    return heap->old.start + heap->stats.old_bytes;
}

MMX_INLINE void mmx_each_root(struct mmx_moving *heap, mmx_field_visitor *visit, void *context) {
    for (struct mmx_handle_block *block = heap->handle_blocks; block; block = block->next)
        for (size_t i = 0; i < MMX_BLOCK_HANDLES; i++) visit(&block->handles[i].object, context);
}

MMX_INLINE void mmx_each_large_field(struct mmx_moving *heap, mmx_field_visitor *visit,
                                     void *context) {
    for (struct mmx_large_object *large = heap->newest_large; large; large = large->older)
        mmx_each_field(large->object, large->bytes, visit, context);
}

MMX_INLINE void mmx_each_old_field(struct mmx_moving *heap, mmx_field_visitor *visit,
                                   void *context) {
    struct mmx_last_shape shape = {0};
    for (char *at = heap->old.start; at < mmx_old_top(heap);)
        at += mmx_scan(at, &shape, visit, context);
    mmx_each_large_field(heap, visit, context);
}

#endif
