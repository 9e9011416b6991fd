/* Heaps, types and handles: the parts of <mmx/heap.h> that never collect. */
#include "gc/moving/handles.h"
#include "gc/moving/memory.h"
#include "gc/moving/policy.h"
#include "report/accounts/accounts.h"
#include "strategy/unrouted.h"
#include <errno.h>
#include <stdlib.h>

struct mmx_heap *mmx_heap_create(const struct mmx_heap_options *options) {
    struct mmx_moving *heap = mmx_unrouted(calloc(1, sizeof *heap));
    if (!heap) return NULL;
    if (options) heap->options = *options;
    if (!mmx_handles_reserve(heap) || !mmx_policy_start(heap)) {
        mmx_handles_destroy(heap);
        free(heap);
        errno = ENOMEM;
        return NULL;
    }
    heap->account = mmx_account_open(MMX_ACCOUNT_HEAP, heap->options.name, NULL, NULL);
    mmx_moving_publish(heap);
    return &heap->inlined;
}

void mmx_heap_destroy(struct mmx_heap *inlined) {
    if (!inlined) return;
    struct mmx_moving *heap = mmx_moving_of(inlined);
    mmx_moving_publish(heap);
    mmx_account_close(heap->account);
    mmx_large_objects_sweep(heap);
    mmx_area_release(&heap->young);
    mmx_area_release(&heap->old);
    mmx_area_release(&heap->remembered);
    for (struct mmx_object_type *type; (type = heap->types); free(type)) heap->types = type->next;
    mmx_handles_destroy(heap);
    free(heap);
}

static bool is_valid(const struct mmx_heap_layout *layout) {
    if (!layout || layout->size > MMX_MOVING_MAX_BYTES) return false;
    if (layout->pointer_count && !layout->pointers) return false;
    for (size_t i = 0; i < layout->pointer_count; i++)
        if (layout->pointers[i] % MMX_WORD_BYTES ||
            layout->pointers[i] / MMX_WORD_BYTES >= layout->size / MMX_WORD_BYTES)
            return false;
    return layout->elements == MMX_HEAP_BYTES ||
           (layout->elements == MMX_HEAP_POINTERS && layout->size % MMX_WORD_BYTES == 0);
}

static struct mmx_object_type *new_type(const struct mmx_heap_layout *layout) {
    size_t last_offset = 0;
    for (size_t i = 0; i < layout->pointer_count; i++)
        last_offset = mmx_max(last_offset, layout->pointers[i]);
    size_t mask_count = last_offset / MMX_WORD_BYTES / MMX_MASK_WORDS + 1;
    struct mmx_object_type *type =
        mmx_unrouted(calloc(1, sizeof *type + mask_count * sizeof *type->masks));
    if (!type) return NULL;
    for (size_t i = 0; i < layout->pointer_count; i++) {
        size_t word = layout->pointers[i] / MMX_WORD_BYTES;
        type->masks[word / MMX_MASK_WORDS] |= (uint64_t)1 << word % MMX_MASK_WORDS;
    }
    bool is_array = layout->elements == MMX_HEAP_POINTERS;
    size_t bytes = MMX_WORD_BYTES + layout->size;
    type->mask_count = mask_count;
    type->has_more_pointers = mask_count > 1 || is_array;
    type->inlined = (struct mmx_heap_type){
        .header_ = (uintptr_t)type << MMX_HEAP_TYPE_SHIFT_ | mmx_min(bytes, MMX_HEAP_SIZE_MASK_),
        .bytes_ = bytes,
        .element_shift_ = is_array ? mmx_lowest_bit(MMX_WORD_BYTES) : 0,
        .tag_ = layout->tag,
    };
    return type;
}

const struct mmx_heap_type *mmx_heap_define(struct mmx_heap *inlined,
                                            const struct mmx_heap_layout *layout) {
    struct mmx_moving *heap = mmx_moving_of(inlined);
    if (!is_valid(layout)) {
        errno = EINVAL;
        return NULL;
    }
    struct mmx_object_type *type = new_type(layout);
    if (!type) return NULL;
    type->next = heap->types;
    heap->types = type;
    return &type->inlined;
}

/* The caller may have other pointers in hand, so this is no time to collect. */
static bool reserve_handles(struct mmx_moving *heap) {
    if (mmx_handles_reserve(heap)) return true;
    mmx_policy_make_room(heap);
    return mmx_handles_reserve(heap);
}

struct mmx_heap_handle *mmx_heap_hold_slow(struct mmx_heap *inlined, void *object) {
    struct mmx_moving *heap = mmx_moving_of(inlined);
    if (!reserve_handles(heap)) {
        errno = ENOMEM;
        return NULL;
    }
    mmx_handles_use_spare(heap);
    reserve_handles(heap);
    struct mmx_heap_handle *handle = inlined->free_handles_;
    inlined->free_handles_ = handle->object;
    handle->object = object;
    return handle;
}

struct mmx_heap_stats mmx_heap_stats(const struct mmx_heap *heap) {
    return mmx_moving_stats(mmx_moving_of(heap));
}
