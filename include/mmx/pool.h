/* mmx/pool.h - objects of one size, without headers. See mmx_pool(3). */
#ifndef MMX_PUBLIC_POOL_H
#define MMX_PUBLIC_POOL_H
#include <mmx/common.h>

struct mmx_pool_options {
    const char *name;
    size_t size;      /* of an object; required */
    size_t align;     /* 0 suits any type of that size that malloc would suit */
    size_t capacity;  /* if not 0, the pool takes room for this many at once and never grows */
    bool shared;      /* several threads may use it at a time */
    bool realtime;    /* no later call makes a system call, locks or faults; needs a capacity */
    bool locked;      /* the same, and the memory cannot be swapped out */
    bool report_live; /* mmx_pool_destroy lists live objects on stderr */
    struct mmx_backing backing;
};

struct mmx_pool_stats {
    size_t object_bytes; /* with padding */
    size_t live_objects;
    size_t free_objects;
    size_t held_bytes;
};

/* The rest of the types are for the inline functions alone. An array of free objects follows this.
 */
struct mmx_pool_ready_ {
    uint32_t count;
    uint32_t limit; /* a free that finds this many goes the slow way */
};
struct mmx_pool {
    struct mmx_pool_ready_ **seated_; /* in a shared pool, each thread's; else NULL */
    struct mmx_pool_ready_ ready_;    /* in a shared pool, always empty and full */
};

MMX_API struct mmx_pool *mmx_pool_create(const struct mmx_pool_options *options);
MMX_API void mmx_pool_destroy(struct mmx_pool *pool);

/* Frees every object at once, and keeps the memory. */
MMX_API void mmx_pool_clear(struct mmx_pool *pool);
/* Gives back the chunks that hold no live object, and returns their bytes. */
MMX_API size_t mmx_pool_trim(struct mmx_pool *pool);
/* While reuse is off, freed objects are set aside and each new one has an address of its own. */
MMX_API void mmx_pool_set_reuse(struct mmx_pool *pool, bool reuses);
MMX_API struct mmx_pool_stats mmx_pool_stats(struct mmx_pool *pool);

MMX_API void *mmx_pool_alloc_slow(struct mmx_pool *pool);
MMX_API void mmx_pool_free_slow(struct mmx_pool *pool, void *object);

MMX_API __attribute__((tls_model("initial-exec"))) __thread uint8_t mmx_pool_seat_;

static inline void **mmx_pool_entry_(struct mmx_pool_ready_ *ready, uint32_t index) {
    return (void **)(void *)(ready + 1) + index;
}

/* The test is signed, so that a pool which the debug strategy has poisoned goes the slow way. */
MMX_ALWAYS_INLINE_ static inline void *mmx_pool_alloc(struct mmx_pool *pool) {
    struct mmx_pool_ready_ *ready = &pool->ready_;
    int32_t count = (int32_t)ready->count;
    if (MMX_LIKELY_(count > 0)) return *mmx_pool_entry_(ready, ready->count = (uint32_t)count - 1);
    if (count || !pool->seated_) return mmx_pool_alloc_slow(pool);
    ready = pool->seated_[mmx_pool_seat_];
    uint32_t own_count = ready->count;
    if (MMX_UNLIKELY_(!own_count)) return mmx_pool_alloc_slow(pool);
    __atomic_store_n(&ready->count, own_count - 1, __ATOMIC_RELAXED);
    return *mmx_pool_entry_(ready, own_count - 1);
}

/* Takes NULL for the object. */
MMX_ALWAYS_INLINE_ static inline void mmx_pool_free(struct mmx_pool *pool, void *object) {
    if (MMX_UNLIKELY_(!object)) return;
    struct mmx_pool_ready_ *ready = &pool->ready_;
    uint32_t count = ready->count;
    if (MMX_LIKELY_(count < ready->limit)) {
        *mmx_pool_entry_(ready, count) = object;
        ready->count = count + 1;
        return;
    }
    if (!count && pool->seated_) {
        ready = pool->seated_[mmx_pool_seat_];
        count = ready->count;
        if (MMX_LIKELY_(count < ready->limit)) {
            *mmx_pool_entry_(ready, count) = object;
            __atomic_store_n(&ready->count, count + 1, __ATOMIC_RELEASE);
            return;
        }
    }
    mmx_pool_free_slow(pool, object);
}

#endif
