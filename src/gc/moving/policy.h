/* policy.h - when to collect, how large each generation is, and what to do without memory. */
#ifndef MMX_MOVING_POLICY_H
#define MMX_MOVING_POLICY_H
#include "gc/moving/state.h"

/* No address space is larger. Sums of a few sizes below this cannot overflow. */
#define MMX_MOVING_MAX_BYTES ((size_t)1 << 47)

/* Fills in the options' defaults, and reserves the old area. False if that is refused. */
bool mmx_policy_start(struct mmx_moving *heap);

/* Gives back what the old area does not need for the objects that exist. Moves nothing, but
 * sends the next allocation down the slow path. */
void mmx_policy_make_room(struct mmx_moving *heap);

#endif
