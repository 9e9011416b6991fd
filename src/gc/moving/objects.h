/* objects.h - the header of an object, and where its pointers are. */
#ifndef MMX_MOVING_OBJECTS_H
#define MMX_MOVING_OBJECTS_H
#include "base/bits.h"
#include "base/compiler.h"
#include <mmx/heap.h>

enum { MMX_WORD_BYTES = 8, MMX_MASK_WORDS = 64 };

struct mmx_object_type {
    struct mmx_heap_type inlined;
    struct mmx_object_type *next;
    size_t mask_count;
    bool has_more_pointers; /* than the first mask shows */
    uint64_t masks[];       /* a bit for each word of the fixed part that is a pointer */
};

MMX_INLINE uint64_t *mmx_header_of(void *object) {
    return (uint64_t *)object - 1;
}

MMX_INLINE const struct mmx_object_type *mmx_type_of(const void *object) {
    return (const struct mmx_object_type *)mmx_heap_type_of_(object);
}

/* Of a small object, with its header and padding. 0 once it has been copied elsewhere. */
MMX_INLINE size_t mmx_object_bytes(void *object) {
    return mmx_round_up(*mmx_header_of(object) & MMX_HEAP_SIZE_MASK_, MMX_WORD_BYTES);
}

/* Which word after `start` is the header of `value`. A value that is not a multiple of 8, such as
 * a tagged integer, gives an index beyond every heap. */
MMX_INLINE size_t mmx_header_index(const char *start, const void *value) {
    uint64_t offset = (uintptr_t)value - MMX_WORD_BYTES - (uintptr_t)start;
    return offset >> 3 | offset << 61;
}

/* The functions that take one of these are inlined, and it with them. */
typedef void mmx_field_visitor(void **field, void *context);

MMX_INLINE void mmx_each_masked_field(void **fields, uint64_t mask, mmx_field_visitor *visit,
                                      void *context) {
    for (; mask; mask &= mask - 1) visit(fields + mmx_lowest_bit(mask), context);
}

MMX_INLINE void mmx_each_later_field(char *object, size_t bytes, mmx_field_visitor *visit,
                                     void *context) {
    const struct mmx_object_type *type = mmx_type_of(object);
    for (size_t i = 1; i < type->mask_count; i++)
        mmx_each_masked_field((void **)object + i * MMX_MASK_WORDS, type->masks[i], visit, context);
    if (!type->inlined.element_shift_) return;
    char *start = object - MMX_WORD_BYTES;
    for (char *at = start + type->inlined.bytes_; at < start + bytes; at += MMX_WORD_BYTES)
        visit((void **)at, context);
}

MMX_INLINE void mmx_each_field(char *object, size_t bytes, mmx_field_visitor *visit,
                               void *context) {
    mmx_each_masked_field((void **)object, mmx_type_of(object)->masks[0], visit, context);
    mmx_each_later_field(object, bytes, visit, context);
}

/* What the last header said. The next is often the same, and a processor that guesses so need not
 * wait for the header and then for its type. Starts as zeros. */
struct mmx_last_shape {
    uint64_t header, mask;
    size_t bytes;
    bool has_more_pointers;
};

/* Visits the fields of the small object whose header is at `start`, and returns its bytes. */
MMX_INLINE size_t mmx_scan(char *start, struct mmx_last_shape *shape, mmx_field_visitor *visit,
                           void *context) {
    char *object = start + MMX_WORD_BYTES;
    if (mmx_unlikely(*mmx_header_of(object) != shape->header))
        *shape = (struct mmx_last_shape){*mmx_header_of(object), mmx_type_of(object)->masks[0],
                                         mmx_object_bytes(object),
                                         mmx_type_of(object)->has_more_pointers};
    mmx_each_masked_field((void **)object, shape->mask, visit, context);
    if (mmx_unlikely(shape->has_more_pointers))
        mmx_each_later_field(object, shape->bytes, visit, context);
    return shape->bytes;
}

#endif
