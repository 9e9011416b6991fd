/* lock_free.h - the free objects of a shared pool that has a capacity. No thread keeps any for
 * itself, so the pool is full only when all are live; and none ever waits for another. */
#ifndef MMX_LOCK_FREE_H
#define MMX_LOCK_FREE_H
#include "api/pool/depot.h"
#include "space/meta.h"

#define MMX_LOCK_FREE_MAX_CAPACITY UINT32_MAX

struct mmx_lock_free {
    char
        *first; /* of the depot's objects, which all stay fresh to it; NULL if this is not in use */
    size_t object_bytes;
    uint32_t capacity;
    char gap[MMX_CACHE_LINE]; /* so that a change below does not evict what lies above */
    /* The low half numbers the newest free object, from 1. The high half counts changes, so that a
     * thread that was delayed notices them. Release by a free, acquire by an allocation. */
    uint64_t top;
    uint32_t used_count; /* objects ever handed out; relaxed */
};

/* These two are for one thread alone. The second leaves the depot as if it had served instead. */
void mmx_lock_free_start(struct mmx_lock_free *stack, const struct mmx_depot *depot);
void mmx_lock_free_stop(struct mmx_lock_free *stack, struct mmx_depot *depot);

/* NULL, with errno set, if there is none. */
void *mmx_lock_free_take(struct mmx_lock_free *stack, bool reuses);
void mmx_lock_free_give(struct mmx_lock_free *stack, void *object);
size_t mmx_lock_free_live_count(const struct mmx_lock_free *stack);

#endif
