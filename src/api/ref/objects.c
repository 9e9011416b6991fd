#include "api/ref/objects.h"
#include <string.h>

/* Destructors call each other up to this depth. Deeper objects wait in a backlog. */
enum { DEPTH_MAX = 32, BACKLOG_ON_STACK = 32 };

struct mmx_ref_backlog {
    struct mmx_ref_header_ **waiting;
    size_t count, capacity;
    struct mmx_ref_header_ *on_stack[BACKLOG_ON_STACK];
};

MMX_INLINE void *fill_in(struct mmx_ref_header_ *header, size_t type_index, size_t size) {
    *header = (struct mmx_ref_header_){MMX_REF_SOLE_, size << MMX_REF_SIZE_SHIFT_ | type_index};
    return header + 1;
}

static MMX_NOINLINE void *enter_slowly(struct mmx_ref_header_ *header, size_t type_index,
                                       size_t size) {
    size_t bytes = MMX_REF_HEADER_BYTES + size;
    if (!mmx_tally_try_add(type_index, bytes, true))
        mmx_tally_slowly(type_index, (ptrdiff_t)bytes, 1);
    return fill_in(header, type_index, size);
}

static MMX_NOINLINE void *allocate_slowly(struct mmx_ref_type *type, size_t size, bool zeroed) {
    if (!type && !(type = mmx_ref_type_make_unnamed())) return NULL;
    mmx_ref_type_check(type, "mmx_ref_alloc");
    if (size > MMX_REF_SIZE_MAX) return mmx_fail_with(ENOMEM);
    size_t bytes = MMX_REF_HEADER_BYTES + mmx_max(size, 1);
    void *block = zeroed ? mmx_block_zeroed(bytes, MMX_FAMILY_REF)
                         : mmx_block_resize(NULL, bytes, MMX_FAMILY_REF);
    return block ? enter_slowly(block, type->index, size) : NULL;
}

/* An empty object gets a byte, so that a pointer to it points into its block, for the marker. */
void *mmx_ref_alloc(struct mmx_ref_type *type, size_t size) {
    void *block;
    if (!type) type = __atomic_load_n(&mmx_unnamed_ref_type, __ATOMIC_ACQUIRE);
    if (mmx_unlikely(!type || size - 1 >= MMX_CLASS_MAX_BYTES ||
                     !mmx_fast_allocate(mmx_fast_cache, MMX_REF_HEADER_BYTES + size, &block)))
        return allocate_slowly(type, size, false);
    size_t index = type->index;
    return mmx_tally_try_add(index, MMX_REF_HEADER_BYTES + size, true)
               ? fill_in(block, index, size)
               : enter_slowly(block, index, size);
}
MMX_DEFINE_OWN(mmx_ref_alloc);

void *mmx_ref_alloc_zeroed(struct mmx_ref_type *type, size_t size) {
    if (size >= MMX_CAREFUL_ZEROING_BYTES) return allocate_slowly(type, size, true);
    void *object = MMX_OWN(mmx_ref_alloc)(type, size);
    return object ? memset(object, 0, size) : NULL;
}
MMX_DEFINE_OWN(mmx_ref_alloc_zeroed);

static MMX_COLD _Noreturn void refuse(const char *call, const void *object, int64_t counts) {
    mmx_debug_expect(object, MMX_FAMILY_REF, call);
    bool is_full = counts >= MMX_REF_LIMIT_ || (counts > 0 && (uint32_t)counts == INT32_MAX);
    mmx_misuse(call, object, is_full ? "too many references" : "use after release");
}

void mmx_ref_refuse_(const char *call, const void *object, int64_t counts) {
    refuse(call, object, counts);
}

int64_t mmx_ref_live_counts(const void *object, const char *call) {
    if (mmx_is_debugging()) mmx_debug_expect(object, MMX_FAMILY_REF, call);
    int64_t counts = __atomic_load_n(&mmx_ref_header_of_(object)->counts, __ATOMIC_ACQUIRE);
    if (counts < MMX_REF_ONE_) refuse(call, object, counts);
    return counts;
}

size_t mmx_ref_count(const void *object) {
    return object ? (size_t)(mmx_ref_live_counts(object, "mmx_ref_count") / MMX_REF_ONE_) : 0;
}

static MMX_NOINLINE void free_slowly(struct mmx_ref_header_ *header) {
    mmx_tally_slowly(mmx_ref_type_index(header), -(ptrdiff_t)mmx_ref_block_bytes(header), -1);
    mmx_block_free(header, MMX_FAMILY_REF, "mmx_ref_release");
}

MMX_INLINE void free_block(struct mmx_ref_header_ *header) {
    if (!mmx_tally_try_remove(mmx_ref_type_index(header), mmx_ref_block_bytes(header)))
        return free_slowly(header);
    mmx_block_free(header, MMX_FAMILY_REF, "mmx_ref_release");
}

/* Gives up the weak count that the references had together. */
MMX_INLINE void let_go(struct mmx_ref_header_ *header) {
    if (mmx_likely(__atomic_load_n(&header->counts, __ATOMIC_ACQUIRE) == 1) ||
        mmx_ref_add_(header, -1, __ATOMIC_ACQ_REL) == 1)
        free_block(header);
}

static bool postpone(struct mmx_ref_backlog *backlog, struct mmx_ref_header_ *header) {
    if (backlog->count == backlog->capacity) {
        bool is_on_stack = backlog->waiting == backlog->on_stack;
        int saved_errno = errno;
        void *grown = mmx_block_grow(is_on_stack ? NULL : backlog->waiting, &backlog->capacity,
                                     backlog->count + 1, sizeof(void *), MMX_FAMILY_MALLOC);
        errno = saved_errno;
        if (!grown) return false;
        if (is_on_stack) memcpy(grown, backlog->on_stack, sizeof backlog->on_stack);
        backlog->waiting = grown;
    }
    backlog->waiting[backlog->count++] = header;
    return true;
}

/* Destroys an object, and then one by one all that this releases. */
static MMX_NOINLINE void work_off_backlog(struct mmx_ref_header_ *header) {
    struct mmx_ref_backlog backlog, *outer = mmx_ref_thread.backlog;
    backlog.waiting = backlog.on_stack;
    backlog.count = 0;
    backlog.capacity = BACKLOG_ON_STACK;
    mmx_ref_thread.backlog = &backlog;
    for (;; header = backlog.waiting[--backlog.count]) {
        mmx_ref_type_at(mmx_ref_type_index(header))->destructor(header + 1);
        let_go(header);
        if (!backlog.count) break;
    }
    mmx_ref_thread.backlog = outer;
    if (backlog.waiting != backlog.on_stack)
        mmx_block_free(backlog.waiting, MMX_FAMILY_MALLOC, "free");
}

/* A backlog that cannot grow gets another on top of it. */
static MMX_NOINLINE void destroy_deep(struct mmx_ref_header_ *header) {
    if (!mmx_ref_thread.backlog || !postpone(mmx_ref_thread.backlog, header))
        work_off_backlog(header);
}

static MMX_NOINLINE void destroy(struct mmx_ref_header_ *header, void (*destructor)(void *)) {
    unsigned depth = mmx_ref_thread.depth;
    if (mmx_unlikely(depth == DEPTH_MAX)) return destroy_deep(header);
    mmx_ref_thread.depth = depth + 1;
    destructor(header + 1);
    mmx_ref_thread.depth = depth;
    let_go(header);
}

MMX_INLINE void finish(const void *object, int64_t counts) {
    struct mmx_ref_header_ *header = mmx_ref_header_of_(object);
    void (*destructor)(void *) = mmx_ref_type_at(mmx_ref_type_index(header))->destructor;
    if (mmx_likely(counts == MMX_REF_SOLE_)) {
        header->counts = 1;
        if (!destructor) return free_block(header);
    }
    destructor ? destroy(header, destructor) : let_go(header);
}

static MMX_COLD void check_and_finish(const void *object, int64_t counts) {
    mmx_debug_expect(object, MMX_FAMILY_REF, "mmx_ref_release");
    if (counts < MMX_REF_SOLE_) refuse("mmx_ref_release", object, counts);
    finish(object, counts);
}

void mmx_ref_release_slow(const void *object, int64_t counts) {
    if (mmx_unlikely(counts < MMX_REF_SOLE_) || mmx_is_debugging())
        return check_and_finish(object, counts);
    finish(object, counts);
}

void mmx_ref_release_shared(const void *object) {
    int64_t counts = mmx_ref_add_(mmx_ref_header_of_(object), -MMX_REF_ONE_, __ATOMIC_ACQ_REL);
    if (counts < 2 * MMX_REF_ONE_) finish(object, counts);
}

void mmx_weak_release_slow(struct mmx_weak *weak, int64_t counts) {
    struct mmx_ref_header_ *header = (struct mmx_ref_header_ *)weak;
    if (counts != 1) refuse("mmx_weak_release", header + 1, counts);
    if (mmx_is_debugging()) mmx_debug_expect(header, MMX_FAMILY_REF, "mmx_weak_release");
    free_block(header);
}
