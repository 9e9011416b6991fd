/* memory.h - where pools, regions and real-time heaps get their bytes. A failure sets errno. */
#ifndef MMX_API_MEMORY_H
#define MMX_API_MEMORY_H
#include "api/blocks.h"
#include <mmx/common.h>

/* More than any address space, and little enough that sums of a few such sizes do not wrap. */
#define MMX_TOO_MANY_BYTES ((size_t)1 << 56)

enum mmx_residency { MMX_ON_DEMAND, MMX_RESIDENT, MMX_LOCKED };

static inline enum mmx_residency mmx_residency_for(bool realtime, bool locked) {
    return locked ? MMX_LOCKED : realtime ? MMX_RESIDENT : MMX_ON_DEMAND;
}

/* `backing` is NULL, or all zeros, for the heap. Neither sees the thread's malloc routed. */
void *mmx_memory_take(const struct mmx_backing *backing, size_t size, enum mmx_residency residency);
/* Both may lie in the memory that is given back. */
void mmx_memory_give(const struct mmx_backing *backing, void *start, size_t size,
                     enum mmx_residency residency);

/* For memory that the caller has already: faults it in, with the library itself, and locks it
 * if that is asked. */
bool mmx_memory_settle(void *start, size_t size, enum mmx_residency residency);
void mmx_memory_unsettle(void *start, size_t size, enum mmx_residency residency);

#endif
