/* objects.h - the header of a reference-counted block, for references and buffers. */
#ifndef MMX_REF_OBJECTS_H
#define MMX_REF_OBJECTS_H
#include "api/blocks.h"
#include "api/ref/types.h"

#define MMX_REF_HEADER_BYTES sizeof(struct mmx_ref_header_)
/* More than any heap, and small enough for the header. */
#define MMX_REF_SIZE_MAX ((size_t)1 << 48)
/* Between the size and the type: the block is a buffer's that has been given room to grow. */
#define MMX_REF_HAS_ROOM ((uint64_t)MMX_REF_TYPES_MAX)
_Static_assert(2 * MMX_REF_HAS_ROOM == 1 << MMX_REF_SIZE_SHIFT_, "the size lies above it");

static inline size_t mmx_ref_type_index(const struct mmx_ref_header_ *header) {
    return header->size_and_type % MMX_REF_TYPES_MAX;
}

static inline size_t mmx_ref_block_bytes(const struct mmx_ref_header_ *header) {
    return MMX_REF_HEADER_BYTES + (header->size_and_type >> MMX_REF_SIZE_SHIFT_);
}

__typeof__(mmx_ref_alloc) MMX_OWN(mmx_ref_alloc), MMX_OWN(mmx_ref_alloc_zeroed);

/* Releases an object that is known to be live. */
void mmx_ref_release_shared(const void *object);

/* The counts of an object that the caller has a reference to. Aborts if it cannot have one. */
int64_t mmx_ref_live_counts(const void *object, const char *call);

#endif
