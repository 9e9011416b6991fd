/* classes.h - size classes. Small requests always use them. Medium ones, eight classes to a
 * doubling, do only while blocks of their size are being freed and reused. */
#ifndef MMX_CLASSES_H
#define MMX_CLASSES_H
#include "base/settings.h"
#include "space/map.h"

#define MMX_CLASS_MAX_BYTES (64 * MMX_KIB)
#define MMX_CLASSES_MAX (MMX_SMALL_MAX_LIMIT / MMX_ALIGN_MIN + 8)
#define MMX_NO_CLASS UINT16_MAX

/* Class tags are this far apart, so that one addressing mode turns a tag into its magazine. */
#define MMX_TAG_STRIDE 4
#define MMX_FIRST_CLASS_INDEX 3
_Static_assert(MMX_TAG_SLAB <= MMX_TAG_STRIDE * (MMX_FIRST_CLASS_INDEX - 1),
               "every other tag must find a whole magazine's worth of zeros");

struct mmx_classes {
    /* For requests of up to 8 times the index. A medium class enters with its first slab. */
    uint16_t tag_of_size[MMX_CLASS_MAX_BYTES / 8 + 1];
    size_t count;
    size_t first_medium;
    size_t small_max_bytes;
    uint32_t block_bytes[MMX_CLASSES_MAX];
};
extern MMX_HIDDEN struct mmx_classes mmx_classes;

void mmx_classes_build(void);
/* The class whose blocks are big and aligned enough, or MMX_NO_CLASS. */
size_t mmx_class_for(size_t size, size_t align);
/* Lets the fast path find a medium class. */
void mmx_class_publish(size_t class);

MMX_INLINE size_t mmx_class_tag(size_t class) {
    return (class + MMX_FIRST_CLASS_INDEX) * MMX_TAG_STRIDE;
}

MMX_INLINE size_t mmx_tag_class(size_t tag) {
    return tag / MMX_TAG_STRIDE - MMX_FIRST_CLASS_INDEX;
}

MMX_INLINE size_t mmx_class_bytes(size_t class) {
    return mmx_classes.block_bytes[class];
}

static inline bool mmx_class_is_medium(size_t class) {
    return class != MMX_NO_CLASS && class >= mmx_classes.first_medium;
}

/* `size` is at most MMX_CLASS_MAX_BYTES. MMX_TAG_NONE if its class is not published. */
MMX_INLINE size_t mmx_size_tag(size_t size) {
    return mmx_peek(mmx_classes.tag_of_size[(size + 7) / 8]);
}

/* Slots lie at addresses that are multiples of their size. For any 48-bit number, its product with
 * the reciprocal has the quotient in the high half, and a low half below the reciprocal only if
 * nothing remains. */
static inline uint64_t mmx_reciprocal(size_t block_bytes) {
    return UINT64_MAX / block_bytes + 1;
}

MMX_INLINE bool mmx_starts_slot(const void *block, uint64_t reciprocal) {
    return (uintptr_t)block * reciprocal < reciprocal;
}

MMX_INLINE size_t mmx_slot_at(size_t offset, uint64_t reciprocal) {
    return (size_t)((__uint128_t)offset * reciprocal >> 64);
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
