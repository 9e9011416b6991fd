/* cache.h - a thread's magazines: a stack of free blocks per class. They take blocks from any heap.
 * docs/concurrency.md says how a resting thread is relieved of them. */
#ifndef MMX_CACHE_H
#define MMX_CACHE_H
#include "base/os.h"
#include "strategy/segregated/classes.h"
#include "strategy/segregated/heap.h"

#define MMX_MAX_DEPTH 8192

/* All zeros when closed, which sends every call to the slow path. */
struct mmx_magazine {
    void **top;    /* only the owner writes it, and with no lock */
    void **bottom; /* these three change under the cache lock */
    void **limit;
    uint64_t reciprocal; /* of the class's size */
};
_Static_assert(sizeof(struct mmx_magazine) == MMX_TAG_STRIDE * sizeof(void *), "tags index these");

enum mmx_cache_state { MMX_CACHE_PARKED, MMX_CACHE_OWNED };

struct mmx_cache {
    size_t size_limit; /* requests below this try a magazine; zero in the shared cache */
    /* What this thread's reallocs have added to medium blocks' requested sizes, with no lock. */
    size_t requested_drift;
    size_t earned_bytes; /* of medium magazines, by going without; updates may be lost */

    struct mmx_lock lock; /* the cache lock: guards changes to what follows */
    enum mmx_cache_state state;
    bool drain_due;
    uint32_t active_at, drained_at; /* stamps */
    uint32_t random;
    size_t small_capacity_bytes, medium_capacity_bytes;
    struct mmx_os_thread owner;
    struct mmx_cache *next;        /* all caches; never changes */
    struct mmx_cache *next_parked; /* under the registry lock */

    struct mmx_local_heap heap;
    /* Only as many exist as there are classes. Tags that name no class find zeros at the start. */
    _Alignas(64) struct mmx_magazine magazines[MMX_FIRST_CLASS_INDEX + MMX_CLASSES_MAX];
};

MMX_INLINE struct mmx_magazine *mmx_magazine_for_tag(struct mmx_cache *cache, size_t tag) {
    return (struct mmx_magazine *)((char *)cache->magazines + tag * sizeof(void *));
}

/* The store comes before the test, so that a thread that has closed the magazine and then finds
 * its owner resting can trust `top`. The test is signed, as a signal handler may find a closed
 * magazine's `top` just below zero. */
MMX_INLINE bool mmx_magazine_pop(struct mmx_magazine *magazine, void **block) {
    void **top = magazine->top;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): `top` may be NULL */
    __atomic_store_n(&magazine->top, (void **)((uintptr_t)top - sizeof *top), __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (mmx_unlikely((intptr_t)top <= (intptr_t)mmx_peek(magazine->bottom))) {
        __atomic_store_n(&magazine->top, top, __ATOMIC_RELEASE);
        return false;
    }
    *block = top[-1];
    /* The next block is often cold. Below the bottom lies a header, which does no harm. */
    __builtin_prefetch(top[-2], 1);
    return true;
}

MMX_INLINE bool mmx_magazine_has_room(struct mmx_magazine *magazine, void **top) {
    return mmx_likely(top < mmx_peek(magazine->limit));
}

MMX_INLINE void mmx_magazine_push(struct mmx_magazine *magazine, void **top, void *block) {
    *top = block;
    __atomic_store_n(&magazine->top, top + 1, __ATOMIC_RELEASE);
}

static inline struct mmx_magazine *mmx_magazine_of(struct mmx_cache *cache, size_t class) {
    return mmx_magazine_for_tag(cache, mmx_class_tag(class));
}

static inline size_t mmx_cache_capacity(const struct mmx_cache *cache) {
    return mmx_peek(cache->small_capacity_bytes) + mmx_peek(cache->medium_capacity_bytes);
}

/* The most that all magazines together can hold. */
size_t mmx_caches_capacity(void);

/* Whether the class has a magazine, or the budget would allow it one. Each no raises the budget. */
bool mmx_cache_affords(struct mmx_cache *cache, size_t class);
/* Gives up the empty slabs and chunks that the cache's heap keeps. */
void mmx_cache_drop_spares(struct mmx_cache *cache);

/* The cache lock must be held for the rest. */

/* Refills an empty magazine for a request of `size`, and returns a block. NULL if out of memory. */
void *mmx_cache_refill(struct mmx_cache *cache, size_t class, size_t size);
/* Takes a block whose magazine may be full or closed. */
void mmx_cache_put(struct mmx_cache *cache, size_t class, void *block);
/* Empties and closes every magazine. For the owner, or for anyone if there is none. */
void mmx_cache_drain(struct mmx_cache *cache);
/* Empties another thread's magazines if it is resting or gone, and says which. */
enum mmx_thread_state mmx_cache_relieve(struct mmx_cache *cache);
/* After fork: undoes the failing pop in which a vanished thread may have been stopped. */
void mmx_cache_settle(struct mmx_cache *cache);

#endif
