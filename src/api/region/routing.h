/* routing.h - malloc and its relatives for a thread that has routed them into a region, and for
 * the blocks that this made, which mmx_is_routed knows. A failure sets errno. */
#ifndef MMX_ROUTING_H
#define MMX_ROUTING_H
#include "api/region/routed_map.h"
#include "base/lock.h"
#include "strategy/unrouted.h"

/* What libc allocates on the allocator's behalf must outlive the region. */
MMX_INLINE bool mmx_malloc_is_routed(void) {
    return mmx_unlikely(mmx_routed_region) && !mmx_is_in_allocator();
}

void *mmx_routed_allocate(size_t size, size_t align);
void *mmx_routed_allocate_zeroed(size_t size);

/* For any thread. Only the region's newest block is given back, and only by the routed thread. */
void mmx_routed_free(void *block);
size_t mmx_routed_size(const void *block, const char *call);
/* If the block has to move, it goes wherever this thread's malloc goes now. */
void *mmx_routed_reallocate(void *block, size_t size);

#endif
