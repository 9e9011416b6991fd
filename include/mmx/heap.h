/* mmx/heap.h - a precise, generational, compacting collector. See mmx_heap(3).
 *
 * Three rules keep a program safe:
 *  1. Allocating and collecting move objects. Across those calls, keep pointers only in handles
 *     and in the pointer fields of objects.
 *  2. Write pointer fields with mmx_heap_store, except in the object allocated last.
 *  3. One thread at a time uses a heap. */
#ifndef MMX_PUBLIC_HEAP_H
#define MMX_PUBLIC_HEAP_H
#include <mmx/common.h>

/* Objects are aligned to 8 bytes. Those of this size or more never move. */
#define MMX_HEAP_LARGE_BYTES ((size_t)32768)

struct mmx_heap_options {
    const char *name;
    size_t max_bytes;        /* the most that the heap may hold; 0 for no limit */
    size_t young_bytes;      /* the young generation's size; 0 to follow the program */
    unsigned growth_percent; /* over what is live, between full collections; 0 for 50 */
    unsigned collect_every;  /* for testing: collect fully, and check, at every Nth allocation */
};

enum mmx_heap_elements { MMX_HEAP_BYTES, MMX_HEAP_POINTERS };

/* An object is a fixed part, followed by as many elements as its allocation asks for. */
struct mmx_heap_layout {
    size_t size;            /* of the fixed part */
    const size_t *pointers; /* the offsets of its pointer fields */
    size_t pointer_count;
    enum mmx_heap_elements elements;
    uintptr_t tag; /* yours, to tell types apart */
};

/* A root. Read and write `object` directly; collections keep it up to date. */
struct mmx_heap_handle {
    void *object;
};

struct mmx_heap_pauses {
    uint64_t count, total_ns, longest_ns;
};

struct mmx_heap_stats {
    size_t reserved_bytes; /* of address space */
    size_t held_bytes;     /* committed */
    /* In objects, live or not yet collected, with their headers. */
    size_t young_bytes, old_bytes, large_bytes;
    size_t live_bytes, live_objects; /* as of the last full collection */
    uint64_t allocated_bytes;        /* ever */
    uint64_t promoted_bytes;         /* ever copied out of the young generation */
    struct mmx_heap_pauses young, full;
};

/* The fields of these two are here for the inline functions alone. */
struct mmx_heap {
    char *cursor_, *limit_; /* zeroed, and at most MMX_HEAP_LARGE_BYTES apart */
    uintptr_t young_start_;
    size_t young_bytes_, young_large_bytes_;
    void **remembered_, **remembered_end_;
    struct mmx_heap_handle *free_handles_;
};

struct mmx_heap_type {
    uint64_t header_; /* of an object without elements */
    size_t bytes_;    /* of the same, header included */
    unsigned element_shift_;
    uintptr_t tag_;
};

MMX_API struct mmx_heap *mmx_heap_create(const struct mmx_heap_options *options);
/* Frees every object, type and handle. */
MMX_API void mmx_heap_destroy(struct mmx_heap *heap);

/* Copies the layout. The type lasts as long as the heap. Never collects. */
MMX_API const struct mmx_heap_type *mmx_heap_define(struct mmx_heap *heap,
                                                    const struct mmx_heap_layout *layout);

/* Frees all garbage, compacts the rest, and returns the space to the kernel. Cannot fail. */
MMX_API void mmx_heap_collect(struct mmx_heap *heap);
/* Only empties the young generation. */
MMX_API void mmx_heap_collect_young(struct mmx_heap *heap);

MMX_API struct mmx_heap_stats mmx_heap_stats(const struct mmx_heap *heap);

MMX_API void *mmx_heap_alloc_slow(struct mmx_heap *heap, const struct mmx_heap_type *type,
                                  size_t length);
MMX_API void mmx_heap_store_slow(struct mmx_heap *heap, void *field);
MMX_API struct mmx_heap_handle *mmx_heap_hold_slow(struct mmx_heap *heap, void *object);

/* The word before an object holds its type's address above 16 bits of its size, header included.
 * A large object has all ones there, and its size in the word before. */
enum { MMX_HEAP_TYPE_SHIFT_ = 16, MMX_HEAP_SIZE_MASK_ = 0xffff };

static inline uint64_t mmx_heap_word_before_(const void *object, size_t words) {
    uint64_t word;
    __builtin_memcpy(&word, (const char *)object - 8 * words, 8);
    return word;
}

static inline const struct mmx_heap_type *mmx_heap_type_of_(const void *object) {
    return (const struct mmx_heap_type *)(mmx_heap_word_before_(object, 1) >> MMX_HEAP_TYPE_SHIFT_);
}

static inline bool mmx_heap_is_young_(const struct mmx_heap *heap, const void *address) {
    return (uintptr_t)address - heap->young_start_ < heap->young_bytes_;
}

/* Every large object lies at the same place in a page, and few others do. */
enum { MMX_HEAP_PAGE_BYTES_ = 4096, MMX_HEAP_LARGE_OFFSET_ = 88 };

static inline bool mmx_heap_may_be_large_(const void *value) {
    return MMX_UNLIKELY_((uintptr_t)value % MMX_HEAP_PAGE_BYTES_ == MMX_HEAP_LARGE_OFFSET_);
}

static inline bool mmx_heap_may_be_young_(const struct mmx_heap *heap, const void *value) {
    return mmx_heap_is_young_(heap, value) ||
           (mmx_heap_may_be_large_(value) && heap->young_large_bytes_);
}

static inline void *mmx_heap_bump_(struct mmx_heap *heap, uint64_t header, size_t bytes) {
    char *start = heap->cursor_;
    __builtin_memcpy(start, &header, 8);
    heap->cursor_ = start + bytes;
    return start + 8;
}

/* A zeroed object with `length` elements. NULL, with ENOMEM, if a full collection made no room. */
static inline void *mmx_heap_alloc_array(struct mmx_heap *heap, const struct mmx_heap_type *type,
                                         size_t length) {
    size_t extra = length << type->element_shift_;
    size_t bytes = (type->bytes_ + extra + 7) & ~(size_t)7;
    bool fits = length < MMX_HEAP_LARGE_BYTES && bytes <= (size_t)(heap->limit_ - heap->cursor_);
    if (MMX_UNLIKELY_(!fits)) return mmx_heap_alloc_slow(heap, type, length);
    return mmx_heap_bump_(heap, type->header_ + extra, bytes);
}

static inline void *mmx_heap_alloc(struct mmx_heap *heap, const struct mmx_heap_type *type) {
    return mmx_heap_alloc_array(heap, type, 0);
}

/* How many elements the object was allocated with. */
static inline size_t mmx_heap_length(const void *object) {
    size_t bytes = mmx_heap_word_before_(object, 1) & MMX_HEAP_SIZE_MASK_;
    if (bytes == MMX_HEAP_SIZE_MASK_) bytes = mmx_heap_word_before_(object, 2);
    return (bytes - mmx_heap_type_of_(object)->bytes_) >> mmx_heap_type_of_(object)->element_shift_;
}

static inline uintptr_t mmx_heap_tag(const void *object) {
    return mmx_heap_type_of_(object)->tag_;
}

/* The write barrier. `field` is the address of a pointer in an object of this heap. Never collects
 * and never fails. */
static inline void mmx_heap_store(struct mmx_heap *heap, void *field, const void *value) {
    __builtin_memcpy(field, &value, sizeof value);
    if (mmx_heap_is_young_(heap, field) || !mmx_heap_may_be_young_(heap, value)) return;
    if (MMX_UNLIKELY_(heap->remembered_ == heap->remembered_end_))
        mmx_heap_store_slow(heap, field);
    else
        *heap->remembered_++ = field;
}

/* Keeps `object`, which may be NULL, alive until the handle is released. Never collects. NULL,
 * with ENOMEM, if there is no memory for more handles. */
static inline struct mmx_heap_handle *mmx_heap_hold(struct mmx_heap *heap, void *object) {
    struct mmx_heap_handle *handle = heap->free_handles_;
    if (MMX_UNLIKELY_(!handle)) return mmx_heap_hold_slow(heap, object);
    heap->free_handles_ = (struct mmx_heap_handle *)handle->object;
    handle->object = object;
    return handle;
}

/* In any order. Returns the object, or NULL if `handle` is NULL. */
static inline void *mmx_heap_release(struct mmx_heap *heap, struct mmx_heap_handle *handle) {
    if (!handle) return NULL;
    void *object = handle->object;
    handle->object = heap->free_handles_;
    heap->free_handles_ = handle;
    return object;
}

#endif
