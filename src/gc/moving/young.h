/* young.h - the write barrier's slow path, and the copying of young objects into the old area. */
#ifndef MMX_MOVING_YOUNG_H
#define MMX_MOVING_YOUNG_H
#include "gc/moving/state.h"

/* Copying may read and write this far beyond an object. */
enum { MMX_COPY_SLACK_BYTES = 32 };

/* Lets the next young collection free a new large object. The window is young. */
void mmx_young_adopt(struct mmx_moving *heap, struct mmx_large_object *large);

/* Appends the small young objects that a root or an older object reaches to the old area, and
 * marks the large ones. The window is young. */
void mmx_young_evacuate(struct mmx_moving *heap);

/* For `collect_every`, after that: aborts if an old object still points to a young one, and
 * overwrites the young area, so that stale pointers show. */
void mmx_young_check_and_poison(struct mmx_moving *heap);

/* Gives back the memory of the remembered set, which is empty. */
void mmx_remembered_release(struct mmx_moving *heap);

#endif
