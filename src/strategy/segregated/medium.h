/* medium.h - the program's blocks in a heap's chunks. These calls take the heap lock. */
#ifndef MMX_MEDIUM_H
#define MMX_MEDIUM_H
#include "space/request.h"
#include "strategy/segregated/heap.h"

/* `class` is the one that the block stands in for, or MMX_NO_CLASS. NULL if out of memory. */
void *mmx_medium_allocate(struct mmx_local_heap *heap, const struct mmx_request *request,
                          size_t class, struct mmx_claim *claim);
void mmx_medium_free(void *block);
bool mmx_medium_resize(void *block, const struct mmx_request *request);

/* A header below the start of a unit might not be mapped, so that case is left to the check. */
MMX_INLINE bool mmx_medium_looks_live(const void *block) {
    const struct mmx_header *header = mmx_header_of(block);
    return mmx_tag_of(block) == MMX_TAG_MEDIUM && mmx_is_aligned(block, MMX_HEADER_BYTES) &&
           !mmx_is_aligned(block, MMX_UNIT_BYTES) && header->state == MMX_BLOCK_LIVE &&
           header->seal == mmx_seal_of(header);
}

/* Growth within the block's room, or shrinking by too little to be worth a hole. */
MMX_INLINE bool mmx_medium_suits(const void *block, size_t size) {
    size_t usable = mmx_medium_usable_size(block);
    return size <= usable &&
           (size >= mmx_header_of(block)->requested || size >= usable - usable / 8);
}

/* Returns the change, for the caller to count. */
MMX_INLINE size_t mmx_medium_set_requested(void *block, size_t size) {
    size_t change = size - mmx_header_of(block)->requested;
    mmx_header_of(block)->requested = (uint32_t)size & 0xfffff;
    return change;
}

#endif
