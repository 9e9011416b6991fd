/* young.h - the write barrier's slow path, and the copying of young objects into the old area. */
#ifndef MMX_MOVING_YOUNG_H
#define MMX_MOVING_YOUNG_H
#include "gc/moving/state.h"

/* Copying may read and write this far beyond an object. */
enum { MMX_COPY_SLACK_BYTES = 32 };

/* Appends every young object that a root or an older object reaches to the old area, and returns
 * their bytes. The window is young. */
size_t mmx_young_evacuate(struct mmx_moving *heap);

/* For `collect_every`, after that: aborts if an old object still points into the young area, and
 * overwrites what was there, so that stale pointers show. */
void mmx_young_check_and_poison(struct mmx_moving *heap);

/* Gives back the memory of the remembered set, which is empty. */
void mmx_remembered_release(struct mmx_moving *heap);

#endif
