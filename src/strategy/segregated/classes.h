/* classes.h - the size classes of small blocks, and the bins that sort medium ones. */
#ifndef MMX_CLASSES_H
#define MMX_CLASSES_H
#include "base/settings.h"
#include "space/map.h"

/* Strictly aligned blocks would leave wide gaps in a chunk, so they get classes of their own: the
 * multiples of this alignment. */
#define MMX_STRICT_ALIGN 512
#define MMX_STRICT_CLASSES 32
#define MMX_CLASSES_MAX (MMX_SMALL_MAX_LIMIT / MMX_ALIGN_MIN + MMX_STRICT_CLASSES)
#define MMX_NO_CLASS SIZE_MAX

/* Class tags are this far apart, so that one addressing mode turns a tag into its magazine. */
#define MMX_TAG_STRIDE 4
#define MMX_FIRST_CLASS_INDEX 3
_Static_assert(MMX_TAG_SLAB <= MMX_TAG_STRIDE * (MMX_FIRST_CLASS_INDEX - 1),
               "every other tag must find a whole magazine's worth of zeros");

/* Fixed at start-up. */
struct mmx_classes {
    size_t count;
    size_t first_strict;
    struct {
        uint16_t tag_of_size; /* for requests of up to 8 times the index */
        uint16_t block_bytes; /* of the class with this index */
    } at[MMX_CLASSES_MAX];    /* two tables in one, to touch one page */
};
extern MMX_HIDDEN struct mmx_classes mmx_classes;

void mmx_classes_build(void);

MMX_INLINE size_t mmx_class_tag(size_t class) {
    return (class + MMX_FIRST_CLASS_INDEX) * MMX_TAG_STRIDE;
}

MMX_INLINE size_t mmx_tag_class(size_t tag) {
    return tag / MMX_TAG_STRIDE - MMX_FIRST_CLASS_INDEX;
}

MMX_INLINE size_t mmx_class_bytes(size_t class) {
    return mmx_classes.at[class].block_bytes;
}

/* `size` is at most MMX_SMALL_MAX. */
MMX_INLINE size_t mmx_size_tag(size_t size) {
    return mmx_classes.at[(size + 7) / 8].tag_of_size;
}

/* The class for a request, if there is one. Slabs start on a unit, so a class's blocks are as
 * aligned as its size. */
MMX_INLINE size_t mmx_class_for(size_t size, size_t align) {
    if (mmx_unlikely(!mmx_peek(mmx_classes.count))) return MMX_NO_CLASS;
    size_t rounded = mmx_round_up(size + !size, align);
    size_t needed = align <= mmx_settings.align_bytes ? size : rounded;
    if (needed <= mmx_settings.small_max_bytes) {
        size_t class = mmx_tag_class(mmx_size_tag(needed));
        if (!(mmx_class_bytes(class) & (align - 1))) return class;
    }
    if (align < MMX_STRICT_ALIGN || align <= mmx_settings.align_bytes ||
        rounded > (size_t)MMX_STRICT_CLASSES * MMX_STRICT_ALIGN)
        return MMX_NO_CLASS;
    return mmx_classes.first_strict + rounded / MMX_STRICT_ALIGN - 1;
}

/* For an offset within a unit, offset * reciprocal holds the quotient in its high half, and its
 * low half is below the reciprocal only if nothing remains. */
static inline uint32_t mmx_reciprocal(size_t block_bytes) {
    return UINT32_MAX / (uint32_t)block_bytes + 1;
}

MMX_INLINE bool mmx_starts_slot(const void *block, uint32_t reciprocal) {
    return (uint16_t)(uintptr_t)block * reciprocal < reciprocal;
}

MMX_INLINE size_t mmx_slot_at(size_t offset, uint32_t reciprocal) {
    return offset * reciprocal >> 32;
}

/* Bins are 16 bytes wide up to 256, and then eight to a doubling. */
MMX_INLINE size_t mmx_bin_of(size_t size) {
    size_t shift = mmx_highest_bit(size | 128) - 3;
    return (shift - 4) * 8 + (size >> shift);
}

static inline size_t mmx_bin_floor(size_t bin) {
    return bin < 8 ? bin * 16 : (8 + bin % 8) << (bin / 8 + 3);
}

#endif
