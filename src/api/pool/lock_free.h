/* lock_free.h - the free objects of a shared pool that has a capacity, on a few stacks. A thread
 * frees onto one, and takes from any. So the pool is full only when all are live, and no thread
 * ever waits for another. */
#ifndef MMX_LOCK_FREE_H
#define MMX_LOCK_FREE_H
#include "api/pool/depot.h"
#include "space/meta.h"

#define MMX_LOCK_FREE_MAX_CAPACITY UINT32_MAX
#define MMX_LOCK_FREE_STACKS 8

struct mmx_lock_free {
    /* The first of the depot's objects, which all stay fresh to it; NULL if this is not in use. */
    char *first;
    size_t object_bytes;
    uint32_t capacity;
    uint32_t used_count; /* objects ever handed out; relaxed */
    struct {
        char gap[MMX_CACHE_LINE]; /* so that a change evicts nothing else */
        /* The low half numbers the newest free object, from 1. The high half counts changes, so
         * that a delayed thread notices them. Release by a free, acquire by an allocation. */
        uint64_t top;
    } stacks[MMX_LOCK_FREE_STACKS];
};

void mmx_lock_free_start(struct mmx_lock_free *list, const struct mmx_depot *depot);
/* These two are for one thread alone, though a report may be counting meanwhile. The second leaves
 * the depot as if it had served instead. */
void mmx_lock_free_clear(struct mmx_lock_free *list);
void mmx_lock_free_stop(struct mmx_lock_free *list, struct mmx_depot *depot);

/* NULL, with errno set, if there is none. */
void *mmx_lock_free_take(struct mmx_lock_free *list, bool reuses);
void mmx_lock_free_give(struct mmx_lock_free *list, void *object);
size_t mmx_lock_free_live_count(const struct mmx_lock_free *list);

#endif
