/* region.h - all of a region, which lies at the start of its first block. */
#ifndef MMX_API_REGION_H
#define MMX_API_REGION_H
#include "api/shadows.h"
#include "api/supply.h"
#include <mmx/region.h>

struct mmx_whole_region {
    /* While there are shadows it has no room, and its `newest_` names the newest of those. */
    _Alignas(MMX_REGION_ALIGN) struct mmx_region head;
    struct mmx_region_mark *at; /* the real position: in the head, or else `hidden` */
    struct mmx_region_mark hidden;
    char *first_start, *first_end;
    struct mmx_supply supply; /* for the blocks after the first */
    struct mmx_shadows shadows;
    struct mmx_account *account; /* a small region with no name has none until it grows */
    size_t most_used_bytes;      /* that the account has been told */
    enum mmx_residency residency;
    bool is_in_buffer, is_fixed, falls_back;
    bool is_routed_to; /* by some thread, now */
};
_Static_assert(sizeof(struct mmx_whole_region) + 2 * (MMX_REGION_ALIGN - 1) <= MMX_REGION_OVERHEAD,
               "the header promises it");

static inline struct mmx_whole_region *mmx_whole_region(const struct mmx_region *head) {
    return (struct mmx_whole_region *)head;
}

/* For the library, where a call of an exported function would cost every process a look-up. */
void *mmx_region_allocate(struct mmx_whole_region *region, size_t size, size_t align);

/* Whether the backing is a region that hands out shadows. */
bool mmx_backing_is_shadowed_region(const struct mmx_backing *backing);

#endif
