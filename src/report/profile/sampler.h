/* sampler.h - picks blocks as if each byte had the same small chance, and keeps them with their
 * sites until they are freed. */
#ifndef MMX_SAMPLER_H
#define MMX_SAMPLER_H
#include "base/lock.h"
#include <stddef.h>

struct mmx_sample;
struct mmx_stack;

/* False if there is no memory. */
bool mmx_sampler_start(void);
/* In a forked child, which must not repeat its parent's choices. */
void mmx_sampler_restart(void);

/* The caller takes each request's size off this, and calls mmx_sampler_take at zero or below. */
extern MMX_HIDDEN MMX_THREAD_LOCAL ptrdiff_t mmx_bytes_to_sample;
void mmx_sampler_take(const void *block, size_t size);

/* Counts of the samples in each 256 bytes, modulo 64 MiB. Few are ever written, and the rest read
 * from the one page of zeros. They change under the sampler's lock; one that fills up stays so. */
#define MMX_FILTER_BYTES ((size_t)1 << 18)
extern MMX_HIDDEN uint8_t *mmx_sample_filter;

MMX_INLINE uint8_t *mmx_filter_count_of(const void *block) {
    return &mmx_sample_filter[((uintptr_t)block >> 8) % MMX_FILTER_BYTES];
}

MMX_INLINE bool mmx_may_be_sampled(const void *block) {
    return mmx_unlikely(mmx_peek(*mmx_filter_count_of(block)));
}

/* Any block, before it is freed. */
void mmx_sampler_forget(const void *block);

/* The same in two steps, for a block that may turn out to stay. NULL if it is no sample. */
struct mmx_sample *mmx_sampler_detach(const void *block);
void mmx_sampler_drop(struct mmx_sample *sample);
void mmx_sampler_attach(struct mmx_sample *sample);

/* NULL if the block is no sample. The caller holds every lock. */
const struct mmx_stack *mmx_sampler_stack_of(const void *block);

/* It comes before every lock of the allocator. */
void mmx_sampler_each_lock(mmx_lock_action *action);

#endif
