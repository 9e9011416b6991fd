/* owner_locks.h - locks of pools and other owners, which fork takes before all of the allocator's:
 * the newest first, since an owner draws its memory from older ones. */
#ifndef MMX_OWNER_LOCKS_H
#define MMX_OWNER_LOCKS_H
#include "base/lock.h"

struct mmx_owner_lock {
    struct mmx_lock lock; /* for mmx_lock and mmx_unlock. Its holder may allocate. */
    struct mmx_owner_lock *older, *newer;
};

/* The first opens the lock. The caller of either holds no owner's lock. */
void mmx_owner_lock_register(struct mmx_owner_lock *lock);
void mmx_owner_lock_unregister(struct mmx_owner_lock *lock);

void mmx_owner_locks_take_for_fork(void);
void mmx_owner_locks_open_after_fork(void);

#endif
