#include "gc/moving/handles.h"
#include "base/fault.h"
#include "strategy/unrouted.h"
#include <errno.h>
#include <stdlib.h>

bool mmx_handles_reserve(struct mmx_moving *heap) {
    if (heap->spare_handles) return true;
    int saved_errno = errno;
    heap->spare_handles = mmx_unrouted(malloc(sizeof *heap->spare_handles));
    errno = saved_errno;
    return heap->spare_handles;
}

void mmx_handles_use_spare(struct mmx_moving *heap) {
    struct mmx_handle_block *block = heap->spare_handles;
    heap->spare_handles = NULL;
    *block = (struct mmx_handle_block){.next = heap->handle_blocks};
    heap->handle_blocks = block;
    heap->handle_count += MMX_BLOCK_HANDLES;
    for (size_t i = MMX_BLOCK_HANDLES; i--;) mmx_heap_release(&heap->inlined, &block->handles[i]);
}

/* Empties the free list, and leaves `mark` in each handle that was on it. */
static void mark_free_handles(struct mmx_moving *heap, void *mark) {
    while (heap->inlined.free_handles_) {
        struct mmx_heap_handle *handle = heap->inlined.free_handles_;
        if (handle->object == mark)
            mmx_fault_named("mmx_heap_release", handle, "the handle was released twice");
        heap->inlined.free_handles_ = handle->object;
        handle->object = mark;
    }
}

/* Lists a block's marked handles as free, unless that is all of them. */
static bool relist(struct mmx_moving *heap, struct mmx_handle_block *block, const void *mark) {
    struct mmx_heap_handle *listed_before = heap->inlined.free_handles_;
    bool is_used = false;
    for (size_t i = MMX_BLOCK_HANDLES; i--;)
        if (block->handles[i].object == mark)
            mmx_heap_release(&heap->inlined, &block->handles[i]);
        else
            is_used = true;
    if (!is_used) heap->inlined.free_handles_ = listed_before;
    return is_used;
}

void mmx_handles_trim(struct mmx_moving *heap) {
    void *mark = &heap->handle_blocks; /* an address that no program has */
    mark_free_handles(heap, mark);
    for (struct mmx_handle_block **link = &heap->handle_blocks, *block; (block = *link);) {
        if (relist(heap, block, mark)) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        heap->handle_count -= MMX_BLOCK_HANDLES;
        free(block);
    }
}

void mmx_handles_destroy(struct mmx_moving *heap) {
    for (struct mmx_handle_block *block; (block = heap->handle_blocks); free(block))
        heap->handle_blocks = block->next;
    free(heap->spare_handles);
}
