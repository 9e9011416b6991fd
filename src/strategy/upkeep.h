/* upkeep.h - gives memory back, from the slow paths: there is no thread of ours to do it. Callers
 * hold no lock. */
#ifndef MMX_UPKEEP_H
#define MMX_UPKEEP_H
#include "base/lock.h"
#include <stddef.h>

/* Before a slow path: what has been free for MMX_RELEASE_MS goes back, a bounded part per call. */
void mmx_upkeep_before(void);
/* After one: no more than MMX_CACHE_MAX stays. */
void mmx_upkeep_after(void);

/* These two enclose a slow path. */
static inline void mmx_enter_slow_path(void) {
    mmx_enter_allocator();
    mmx_upkeep_before();
}

static inline void mmx_leave_slow_path(void) {
    mmx_upkeep_after();
    mmx_leave_allocator();
}

/* Gives back all that is free, and unmaps free stretches of the given size or more. True if any
 * page went back. */
bool mmx_give_back_all(size_t min_unmapped_bytes);

void mmx_upkeep_each_lock(mmx_lock_action *action);

#endif
