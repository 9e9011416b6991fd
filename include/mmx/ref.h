/* mmx/ref.h - reference-counted blocks, weak references and copy-on-write buffers. See mmx_ref(3).
 */
#ifndef MMX_PUBLIC_REF_H
#define MMX_PUBLIC_REF_H
#include <mmx/common.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define MMX_IS_ONLY_THREAD_ __libc_single_threaded
#else
#define MMX_IS_ONLY_THREAD_ 0
#endif

struct mmx_ref_type;
struct mmx_weak;
struct mmx_buffer;

struct mmx_ref_options {
    const char *name;
    void (*destructor)(void *object); /* must return */
};

struct mmx_ref_stats {
    size_t objects;
    size_t used_bytes;
    size_t held_bytes;
};

MMX_API struct mmx_ref_type *mmx_ref_type_create(const struct mmx_ref_options *options);
/* False, with the type intact, while it has objects. */
MMX_API bool mmx_ref_type_destroy(struct mmx_ref_type *type);

/* Here and below, a NULL type has no name and no destructor. */
MMX_API struct mmx_ref_stats mmx_ref_stats(struct mmx_ref_type *type);

/* An object with one reference, the caller's. */
MMX_API void *mmx_ref_alloc(struct mmx_ref_type *type, size_t size);
MMX_API void *mmx_ref_alloc_zeroed(struct mmx_ref_type *type, size_t size);
MMX_API size_t mmx_ref_count(const void *object);

/* What lies before an object. Not for use outside this file. */
struct mmx_ref_header_ {
    /* References in the high half. In the low half, weak ones, and one more until the destructor
     * has returned. A freed block has a negative number here. */
    int64_t counts;
    uint64_t size_and_type;
};
#define MMX_REF_ONE_ ((int64_t)1 << 32)
#define MMX_REF_SOLE_ (MMX_REF_ONE_ + 1)
#define MMX_REF_LIMIT_ (INT64_MAX - MMX_REF_ONE_)
#define MMX_REF_SIZE_SHIFT_ 11

MMX_API void mmx_ref_release_slow(const void *object, int64_t counts);
MMX_API void mmx_weak_release_slow(struct mmx_weak *weak, int64_t counts);
MMX_API __attribute__((noreturn, cold)) void mmx_ref_refuse_(const char *call, const void *object,
                                                             int64_t counts);

static inline struct mmx_ref_header_ *mmx_ref_header_of_(const void *object) {
    return (struct mmx_ref_header_ *)object - 1;
}

/* Returns the counts as they were. */
static inline int64_t mmx_ref_add_(struct mmx_ref_header_ *header, int64_t change, int order) {
    if (!MMX_IS_ONLY_THREAD_) return __atomic_fetch_add(&header->counts, change, order);
    int64_t counts = header->counts;
    header->counts = (int64_t)((uint64_t)counts + (uint64_t)change);
    return counts;
}

static inline bool mmx_ref_can_retain_(int64_t counts) {
    return (uint64_t)counts - MMX_REF_ONE_ < MMX_REF_LIMIT_ - MMX_REF_ONE_;
}

/* The rest take NULL for an object or a weak reference. */

static inline size_t mmx_ref_size(const void *object) {
    return object ? mmx_ref_header_of_(object)->size_and_type >> MMX_REF_SIZE_SHIFT_ : 0;
}

/* Returns the object. */
static inline void *mmx_ref_retain(const void *object) {
    if (!object) return NULL;
    int64_t counts = mmx_ref_add_(mmx_ref_header_of_(object), MMX_REF_ONE_, __ATOMIC_RELAXED);
    if (MMX_UNLIKELY_(!mmx_ref_can_retain_(counts)))
        mmx_ref_refuse_("mmx_ref_retain", object, counts);
    return (void *)object;
}

static inline void mmx_ref_release(const void *object) {
    if (!object) return;
    struct mmx_ref_header_ *header = mmx_ref_header_of_(object);
    /* No other thread can reach what has one reference and no weak one. */
    int64_t counts = __atomic_load_n(&header->counts, __ATOMIC_ACQUIRE);
    if (counts > MMX_REF_SOLE_) counts = mmx_ref_add_(header, -MMX_REF_ONE_, __ATOMIC_ACQ_REL);
    if (counts < 2 * MMX_REF_ONE_) mmx_ref_release_slow(object, counts);
}

static inline void mmx_ref_release_at_(const void *variable) {
    void *object;
    __builtin_memcpy(&object, variable, sizeof object);
    mmx_ref_release(object);
}

/* Before the declaration of a pointer to an object or a buffer: leaving the scope releases it. */
#define MMX_SCOPED_REF __attribute__((cleanup(mmx_ref_release_at_), unused))

static inline struct mmx_weak *mmx_weak_add_(const char *call, struct mmx_ref_header_ *header) {
    int64_t counts = mmx_ref_add_(header, 1, __ATOMIC_RELAXED);
    if (MMX_UNLIKELY_(counts <= 0 || (uint32_t)counts >= INT32_MAX))
        mmx_ref_refuse_(call, header + 1, counts);
    return (struct mmx_weak *)header;
}

static inline struct mmx_weak *mmx_weak_create(const void *object) {
    return object ? mmx_weak_add_("mmx_weak_create", mmx_ref_header_of_(object)) : NULL;
}

static inline struct mmx_weak *mmx_weak_retain(struct mmx_weak *weak) {
    return weak ? mmx_weak_add_("mmx_weak_retain", (struct mmx_ref_header_ *)weak) : NULL;
}

/* The object with a new reference, or NULL once its last one has been released. */
static inline void *mmx_weak_lock(struct mmx_weak *weak) {
    struct mmx_ref_header_ *header = (struct mmx_ref_header_ *)weak;
    if (!header) return NULL;
    int64_t counts = __atomic_load_n(&header->counts, __ATOMIC_RELAXED);
    while (MMX_LIKELY_(mmx_ref_can_retain_(counts))) {
        if (MMX_IS_ONLY_THREAD_)
            header->counts = counts + MMX_REF_ONE_;
        else if (!__atomic_compare_exchange_n(&header->counts, &counts, counts + MMX_REF_ONE_, true,
                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            continue;
        return header + 1;
    }
    if (counts <= 0 || counts >= MMX_REF_ONE_) mmx_ref_refuse_("mmx_weak_lock", header + 1, counts);
    return NULL;
}

static inline void mmx_weak_release(struct mmx_weak *weak) {
    if (!weak) return;
    int64_t counts = mmx_ref_add_((struct mmx_ref_header_ *)weak, -1, __ATOMIC_ACQ_REL);
    if (counts < 0 || (uint32_t)counts < 2) mmx_weak_release_slow(weak, counts);
}

/* A buffer is an object too: mmx_ref_retain shares it, and mmx_ref_release lets it go. Its type may
 * have no destructor. NULL `bytes` stand for zeros. */
MMX_API struct mmx_buffer *mmx_buffer_create(struct mmx_ref_type *type, const void *bytes,
                                             size_t size);

static inline const void *mmx_buffer_bytes(const struct mmx_buffer *buffer) {
    return buffer;
}

static inline size_t mmx_buffer_size(const struct mmx_buffer *buffer) {
    return mmx_ref_size(buffer);
}

static inline struct mmx_buffer *mmx_buffer_share(const struct mmx_buffer *buffer) {
    return (struct mmx_buffer *)mmx_ref_retain(buffer);
}

/* These three first trade `*buffer` for a copy if it is shared. Failure leaves it as it was. */

/* The bytes, which may be written until the buffer is next shared. */
MMX_API void *mmx_buffer_edit(struct mmx_buffer **buffer);
/* New bytes are zero. */
MMX_API bool mmx_buffer_resize(struct mmx_buffer **buffer, size_t size);
MMX_API bool mmx_buffer_append(struct mmx_buffer **buffer, const void *bytes, size_t size);

#endif
