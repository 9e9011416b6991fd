/* objects.h - the header of a reference-counted block, for references and buffers. */
#ifndef MMX_REF_OBJECTS_H
#define MMX_REF_OBJECTS_H
#include "api/blocks.h"
#include "api/ref/types.h"

#define MMX_REF_HEADER_BYTES sizeof(struct mmx_ref_header_)
/* More than any heap, and small enough for the header. */
#define MMX_REF_SIZE_MAX ((size_t)1 << 48)

static inline size_t mmx_ref_type_index(const struct mmx_ref_header_ *header) {
    return header->size_and_type % MMX_REF_TYPES_MAX;
}

static inline size_t mmx_ref_block_bytes(const struct mmx_ref_header_ *header) {
    return MMX_REF_HEADER_BYTES + (header->size_and_type >> MMX_REF_TYPE_BITS_);
}

/* Fills in the header of a block that has one owner, counts it, and returns its object. */
void *mmx_ref_enter(struct mmx_ref_header_ *header, size_t type_index, size_t size);
/* Stops counting it. */
void mmx_ref_leave(size_t type_index, size_t size);

/* The counts of an object that the caller has a reference to. Aborts if it cannot have one. */
int64_t mmx_ref_live_counts(const void *object, const char *call);

#endif
