/* memory.h - what a moving heap takes from the space layer, within its own maximum and MMX_LIMIT.
 * A refusal changes nothing, not even errno. */
#ifndef MMX_MOVING_MEMORY_H
#define MMX_MOVING_MEMORY_H
#include "gc/moving/state.h"

/* The area may move, with its contents, only if its reservation grows. Neither size is 0. */
bool mmx_area_resize(struct mmx_moving *heap, struct mmx_area *area, size_t committed_bytes,
                     size_t reserved_bytes);
void mmx_area_release(struct mmx_area *area);

/* Zeroed, but for the record. `bytes` includes the header. */
struct mmx_large_object *mmx_large_object_new(struct mmx_moving *heap, size_t bytes);
/* Takes any value. NULL unless it is a large object of this heap. */
struct mmx_large_object *mmx_large_object_at(const struct mmx_moving *heap, const void *value);
/* These free those that are not marked. The rest become old, and lose their marks. */
void mmx_large_objects_sweep(struct mmx_moving *heap);
void mmx_large_objects_sweep_young(struct mmx_moving *heap);

/* Tells the report what the heap holds. */
void mmx_moving_publish(const struct mmx_moving *heap);
struct mmx_heap_stats mmx_moving_stats(const struct mmx_moving *heap);

#endif
