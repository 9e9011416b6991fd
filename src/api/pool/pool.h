/* pool.h - all of a pool.
 *
 * Objects are taken from and freed into an array, which trades batches with the depot. Only a plain
 * pool opens the array in its head, which the header's inline functions use. The others have:
 *
 *     shared                   an array for each seat, and a common one for threads with no seat
 *     shared, with a capacity  no array, but stacks that need no lock
 *     any, with shadows        the common array alone
 */
#ifndef MMX_API_POOL_H
#define MMX_API_POOL_H
#include "api/pool/lock_free.h"
#include "api/shadows.h"
#include "report/accounts/owner_locks.h"
#include <mmx/pool.h>

#define MMX_PLAIN_READY_MAX (2 * MMX_DEPOT_BATCH)

struct mmx_whole_pool {
    struct mmx_pool head; /* a seat with no array yet has the head's. Release on giving it one */
    void *head_entries[MMX_PLAIN_READY_MAX + 1];
    struct mmx_pool_ready_ *common; /* the head's, if the pool is plain */
    size_t ready_max;
    size_t size, align; /* of a shadow */
    bool has_lock;      /* it is shared, and not lock-free */
    bool reports_live;
    struct mmx_account *account;
    /* The lock guards the next two, and the common array. */
    struct mmx_owner_lock lock;
    struct mmx_shadows shadows;
    struct mmx_depot depot;
    struct mmx_lock_free lock_free;
};

_Static_assert(offsetof(struct mmx_whole_pool, head_entries) ==
                   offsetof(struct mmx_pool, ready_) + sizeof(struct mmx_pool_ready_),
               "entries follow their array's count");

static inline bool mmx_pool_is_lock_free(const struct mmx_whole_pool *pool) {
    return pool->lock_free.first;
}

#endif
