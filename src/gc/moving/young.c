#include "gc/moving/young.h"
#include "base/fault.h"
#include "gc/moving/memory.h"
#include <stdlib.h>
#include <string.h>

#define MIN_REMEMBERED_BYTES (16 * MMX_KIB)
/* A set that outgrows this part of the old objects saves little over scanning them all. */
enum { REMEMBERED_SHARE = 16 };
enum { PREFETCH_FIELDS = 16, MEMCPY_FROM_BYTES = 256, POISON = 0xdb };

static void remember_from(struct mmx_moving *heap, size_t used_bytes) {
    heap->inlined.remembered_ = (void **)((uintptr_t)heap->remembered.start + used_bytes);
    heap->inlined.remembered_end_ =
        (void **)((uintptr_t)heap->remembered.start + heap->remembered.committed_bytes);
}

void mmx_remembered_release(struct mmx_moving *heap) {
    mmx_area_release(&heap->remembered);
    remember_from(heap, 0);
}

static bool grow_remembered(struct mmx_moving *heap) {
    size_t bytes = heap->remembered.committed_bytes;
    size_t wanted = mmx_max(2 * bytes, MIN_REMEMBERED_BYTES);
    return bytes <= mmx_max(heap->window_bytes, mmx_tenured_bytes(heap) / REMEMBERED_SHARE) &&
           mmx_area_resize(heap, &heap->remembered, wanted, wanted);
}

void mmx_heap_store_slow(struct mmx_heap *inlined, void *field) {
    struct mmx_moving *heap = mmx_moving_of(inlined);
    size_t used_bytes = heap->remembered.committed_bytes;
    if (used_bytes >= heap->window_bytes) mmx_window_cut_short(heap);
    if (heap->forgot_fields || !grow_remembered(heap)) {
        heap->forgot_fields = true;
        return remember_from(heap, 0);
    }
    remember_from(heap, used_bytes);
    *inlined->remembered_++ = field;
}

void mmx_young_adopt(struct mmx_moving *heap, struct mmx_large_object *large) {
    /* It may be filled without the barrier, but only with objects that exist already. A pointer to
     * itself matters only to the check. */
    if (mmx_young_bytes(heap) || heap->options.collect_every) {
        large->next_to_scan = heap->large_to_scan;
        heap->large_to_scan = large;
    }
    large->is_young = true;
    heap->inlined.young_large_bytes_ += large->bytes;
}

static struct mmx_large_object *young_large_at(const struct mmx_moving *heap, const void *value) {
    if (!heap->inlined.young_large_bytes_) return NULL;
    struct mmx_large_object *large = mmx_large_object_at(heap, value);
    return large && large->is_young ? large : NULL;
}

/* Its fields count as roots in any case, so it need not be scanned. */
static MMX_NOINLINE void keep_large(const struct mmx_moving *heap, const void *value) {
    struct mmx_large_object *large = young_large_at(heap, value);
    if (large) large->is_marked = true;
}

struct copier {
    const struct mmx_moving *heap;
    const char *young_start;
    size_t young_words;
    char *top;
    struct mmx_last_shape shape;
};

MMX_INLINE void copy(char *to, const char *from, size_t bytes) {
    __builtin_memcpy(to, from, MMX_COPY_SLACK_BYTES);
    if (mmx_likely(bytes <= MMX_COPY_SLACK_BYTES)) return;
    if (bytes >= MEMCPY_FROM_BYTES) return (void)memcpy(to, from, bytes);
    for (size_t at = MMX_COPY_SLACK_BYTES; at < bytes; at += MMX_COPY_SLACK_BYTES)
        __builtin_memcpy(to + at, from + at, MMX_COPY_SLACK_BYTES);
}

/* A copied object's header holds its new address in place of the type, and a size of 0. */
MMX_INLINE void forward(void **field, void *context) {
    struct copier *copier = context;
    char *object = *field;
    if (mmx_header_index(copier->young_start, object) >= copier->young_words) {
        if (mmx_heap_may_be_large_(object)) keep_large(copier->heap, object);
        return;
    }
    size_t bytes = mmx_object_bytes(object);
    if (!bytes) {
        *field = (void *)(*mmx_header_of(object) >> MMX_HEAP_TYPE_SHIFT_);
        return;
    }
    char *moved = copier->top + MMX_WORD_BYTES;
    copy(copier->top, object - MMX_WORD_BYTES, bytes);
    copier->top += bytes;
    *mmx_header_of(object) = (uintptr_t)moved << MMX_HEAP_TYPE_SHIFT_;
    *field = moved;
}

/* Cheney's algorithm: the copies that are not scanned yet are the queue. Finishing each root before
 * the next keeps together what is likely to be used, and to die, together. */
static inline void forward_all_from(void **field, void *context) {
    struct copier *copier = context;
    char *scanned = copier->top;
    forward(field, copier);
    while (scanned < copier->top) scanned += mmx_scan(scanned, &copier->shape, forward, copier);
}

MMX_INLINE void forward_remembered(const struct mmx_moving *heap, struct copier *copier) {
    void **end = heap->inlined.remembered_;
    for (void **entry = (void **)heap->remembered.start; entry != end; entry++) {
        if (end - entry > PREFETCH_FIELDS) __builtin_prefetch(entry[PREFETCH_FIELDS], 1);
        forward_all_from(*entry, copier);
    }
    for (struct mmx_large_object *large = heap->large_to_scan; large; large = large->next_to_scan)
        mmx_each_field(large->object, large->bytes, forward_all_from, copier);
}

static struct copier copier_for(const struct mmx_moving *heap) {
    return (struct copier){.heap = heap,
                           .young_start = heap->window_start,
                           .young_words = mmx_window_used_bytes(heap) / MMX_WORD_BYTES,
                           .top = mmx_old_top(heap)};
}

/* Flattened, since GCC at -Og cannot force one visitor inline within another. */
__attribute__((noinline, flatten)) void mmx_young_evacuate(struct mmx_moving *heap) {
    struct copier copier = copier_for(heap);
    mmx_each_root(heap, forward_all_from, &copier);
    if (heap->forgot_fields)
        mmx_each_old_field(heap, forward_all_from, &copier);
    else
        forward_remembered(heap, &copier);
    heap->forgot_fields = false;
    heap->large_to_scan = NULL;
    remember_from(heap, 0);
    size_t bytes = (size_t)(copier.top - mmx_old_top(heap));
    heap->stats.old_bytes += bytes;
    heap->stats.promoted_bytes += bytes;
}

static void check_field(void **field, void *context) {
    const struct copier *copier = context;
    const struct mmx_large_object *large = young_large_at(copier->heap, *field);
    bool was_missed = large ? !large->is_marked
                            : mmx_header_index(copier->young_start, *field) < copier->young_words;
    if (!was_missed) return;
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: mmx_heap: the field at 0x%zx was written without mmx_heap_store\n",
                 (size_t)(uintptr_t)field);
    mmx_fault_print(&line);
    abort();
}

void mmx_young_check_and_poison(struct mmx_moving *heap) {
    struct copier copier = copier_for(heap);
    mmx_each_old_field(heap, check_field, &copier);
    memset(heap->window_start, POISON, mmx_window_used_bytes(heap));
}
