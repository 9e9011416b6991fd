/* handles.h - the blocks that handles come from. Taking a handle may not collect, so a spare block
 * bridges the time from a refusal by malloc to the next allocation, which may. */
#ifndef MMX_MOVING_HANDLES_H
#define MMX_MOVING_HANDLES_H
#include "gc/moving/state.h"

/* Whether there is a spare block now. Keeps errno. */
bool mmx_handles_reserve(struct mmx_moving *heap);
/* Makes free handles of the spare block. */
void mmx_handles_use_spare(struct mmx_moving *heap);

/* Frees the blocks that have no handle in use. Aborts if one was released twice. */
void mmx_handles_trim(struct mmx_moving *heap);
void mmx_handles_destroy(struct mmx_moving *heap);

#endif
