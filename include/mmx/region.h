/* mmx/region.h - blocks of any size that are freed together. See mmx_region(3). */
#ifndef MMX_PUBLIC_REGION_H
#define MMX_PUBLIC_REGION_H
#include <mmx/common.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Of mmx_region_alloc's blocks. */
#define MMX_REGION_ALIGN 16
/* A region keeps at most this much of a caller's buffer for itself. */
#define MMX_REGION_OVERHEAD 256

struct mmx_region_options {
    const char *name;
    void *buffer;    /* the first block, if the caller gives it; the region itself lies there too */
    size_t size;     /* of the first block */
    bool fixed;      /* it fails when that is full... */
    bool falls_back; /* ...or warns once on stderr, and then grows */
    bool realtime;   /* fixed, and no later call makes a system call, locks or faults */
    bool locked;     /* the same, and the memory cannot be swapped out */
    struct mmx_backing backing;
};

struct mmx_region_stats {
    size_t used_bytes; /* with padding, and the ends of chunks that were too short */
    size_t free_bytes;
    size_t held_bytes;
};

/* The fields of these two are for the inline functions alone. Fully aligned blocks are cut from
 * the low end of the room and the rest from its high end, so that neither pads for the other. */
struct mmx_region_mark {
    char *low_, *high_;
    void *newest_; /* chunk */
};
struct mmx_region {
    struct mmx_region_mark at_;
};

MMX_API struct mmx_region *mmx_region_create(const struct mmx_region_options *options);
MMX_API void mmx_region_destroy(struct mmx_region *region);

/* Frees every block, and keeps the memory. */
MMX_API void mmx_region_reset(struct mmx_region *region);
/* Gives back the chunks that hold no block, and returns their bytes. */
MMX_API size_t mmx_region_trim(struct mmx_region *region);
MMX_API struct mmx_region_stats mmx_region_stats(const struct mmx_region *region);

/* For the options of a pool, or of another region, that is to sit on this one. */
MMX_API struct mmx_backing mmx_region_backing(struct mmx_region *region);

/* Sends this thread's malloc to the region, or with NULL to the heap. Returns where it went before,
 * which a later call can take to resume that. */
MMX_API struct mmx_region *mmx_region_route(struct mmx_region *region);

MMX_API void *mmx_region_alloc_slow(struct mmx_region *region, size_t size, size_t align);
MMX_API void mmx_region_release_slow(struct mmx_region *region, struct mmx_region_mark mark);

/* Tells the compiler what it cannot see, so that it drops the tests for NULL that follow. */
static inline void *mmx_not_null_(void *pointer) {
    if (!pointer) __builtin_unreachable();
    return pointer;
}

/* NULL if there is no room, or the size is 0. `align` is a power of two. */
MMX_ALWAYS_INLINE_ static inline void *mmx_region_cut_(struct mmx_region_mark *at, size_t size,
                                                       size_t align) {
    char *low = at->low_, *high = at->high_;
    size_t room = (size_t)(high - low);
    if (align < MMX_REGION_ALIGN) {
        if (MMX_UNLIKELY_(size - 1 >= room)) return NULL;
        high -= size;
        return mmx_not_null_(at->high_ = high - ((uintptr_t)high & (align - 1)));
    }
    size_t gap = -(uintptr_t)low & (align - MMX_REGION_ALIGN);
    size = (size + MMX_REGION_ALIGN - 1) & -(size_t)MMX_REGION_ALIGN; /* 0 if it wraps */
    if (MMX_UNLIKELY_(gap > room || size - 1 >= room - gap)) return NULL;
    at->low_ = low + gap + size;
    return mmx_not_null_(low + gap);
}

MMX_ALWAYS_INLINE_ static inline void *mmx_region_alloc_aligned(struct mmx_region *region,
                                                                size_t size, size_t align) {
    bool is_valid = align && !(align & (align - 1));
    void *block = is_valid ? mmx_region_cut_(&region->at_, size, align) : NULL;
    return MMX_LIKELY_(block) ? block : mmx_region_alloc_slow(region, size, align);
}

MMX_ALWAYS_INLINE_ static inline void *mmx_region_alloc(struct mmx_region *region, size_t size) {
    return mmx_region_alloc_aligned(region, size, MMX_REGION_ALIGN);
}

/* A size that no allocation can have, if the product overflows. */
static inline size_t mmx_product_(size_t count, size_t each) {
    size_t size;
    return __builtin_mul_overflow(count, each, &size) ? SIZE_MAX : size;
}

static inline void *mmx_region_array(struct mmx_region *region, size_t count, size_t each) {
    return mmx_region_alloc(region, mmx_product_(count, each));
}

static inline void *mmx_region_zeroed(struct mmx_region *region, size_t count, size_t each) {
    void *block = mmx_region_array(region, count, each);
    return block ? memset(block, 0, count * each) : NULL;
}

/* An uninitialised array, aligned as its type asks and no more. */
#define MMX_REGION_NEW(region, type, count)                                                        \
    ((type *)mmx_region_alloc_aligned(region, mmx_product_(count, sizeof(type)),                   \
                                      MMX_ALIGNOF_(type)))

static inline char *mmx_region_terminate_(struct mmx_region *region, const char *text,
                                          size_t length) {
    char *copy = (char *)mmx_region_alloc_aligned(region, length + 1, 1);
    if (!copy) return NULL;
    copy[length] = '\0';
    return (char *)memcpy(copy, text, length);
}

static inline char *mmx_region_strdup(struct mmx_region *region, const char *string) {
    return mmx_region_terminate_(region, string, strlen(string));
}

static inline char *mmx_region_strndup(struct mmx_region *region, const char *string, size_t most) {
    const char *end = (const char *)memchr(string, '\0', most);
    return mmx_region_terminate_(region, string, end ? (size_t)(end - string) : most);
}

/* NOLINTBEGIN(cert-dcl50-cpp): this is C */
__attribute__((format(printf, 2, 3))) static inline char *
mmx_region_printf(struct mmx_region *region, const char *format, ...) {
    char first_try[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    va_end(arguments);
    if (length < 0) return NULL;
    size_t size = (size_t)length + 1;
    if (size <= sizeof first_try) return mmx_region_terminate_(region, first_try, size - 1);
    char *text = (char *)mmx_region_alloc_aligned(region, size, 1);
    if (!text) return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
/* NOLINTEND(cert-dcl50-cpp) */

static inline struct mmx_region_mark mmx_region_mark(const struct mmx_region *region) {
    return region->at_;
}

/* Frees the blocks that were made since the mark. Later marks end with them. */
static inline void mmx_region_release(struct mmx_region *region, struct mmx_region_mark mark) {
    if (MMX_LIKELY_(mark.newest_ == region->at_.newest_)) {
        region->at_.low_ = mark.low_;
        region->at_.high_ = mark.high_;
    } else {
        mmx_region_release_slow(region, mark);
    }
}

/* A declaration. Takes a mark, which is released as the scope ends. */
#define MMX_SCOPED_MARK(region) MMX_SCOPED_MARK_AS_(region, __COUNTER__)
#define MMX_SCOPED_MARK_AS_(region, number) MMX_SCOPED_MARK_NAMED_(region, number)
#define MMX_SCOPED_MARK_NAMED_(region, number)                                                     \
    __attribute__((cleanup(mmx_region_leave_),                                                     \
                   unused)) struct mmx_region_scope_ mmx_scope_##number =                          \
        mmx_region_enter_(region)

struct mmx_region_scope_ {
    struct mmx_region *region;
    struct mmx_region_mark mark;
};

static inline struct mmx_region_scope_ mmx_region_enter_(struct mmx_region *region) {
    struct mmx_region_scope_ scope = {region, mmx_region_mark(region)};
    return scope;
}

static inline void mmx_region_leave_(const struct mmx_region_scope_ *scope) {
    mmx_region_release(scope->region, scope->mark);
}

#endif
