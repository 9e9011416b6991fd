#include "strategy/segregated/medium.h"
#include "strategy/segregated/classes.h"

static void stand_in_for(void *block, size_t class) {
    size_t number = mmx_class_is_medium(class) ? class - mmx_classes.first_medium + 1 : 0;
    mmx_header_of(block)->medium_class = (uint32_t)number & 0xfff;
}

void *mmx_medium_allocate(struct mmx_local_heap *heap, const struct mmx_request *request,
                          size_t class, struct mmx_claim *claim) {
    /* A small block has its class's size, wherever it lies. */
    size_t room = class == MMX_NO_CLASS || mmx_class_is_medium(class) ? request->room
                                                                      : mmx_class_bytes(class);
    mmx_lock(&heap->keeper.lock);
    if (mmx_unlikely(!heap->medium.keeper)) mmx_local_heap_prepare(heap);
    void *block = mmx_chunks_allocate(&heap->medium, room, request->align, claim);
    if (block) {
        mmx_medium_set_requested(block, request->size);
        stand_in_for(block, class);
        mmx_bump(heap->medium_blocks, 1);
        mmx_bump(heap->medium_requested, request->size);
    }
    mmx_unlock(&heap->keeper.lock);
    return block;
}

void mmx_medium_free(void *block) {
    const struct mmx_header *header = mmx_header_of(block);
    mmx_huge_observe(block, header->requested);
    struct mmx_local_heap *heap = mmx_switch_heap(NULL, mmx_local_heap_of(block));
    if (header->medium_class && heap->slabs) {
        uint32_t *credit = &heap->slabs[mmx_classes.first_medium + header->medium_class - 1].credit;
        mmx_poke(*credit, mmx_peek(*credit) + 1);
    }
    mmx_bump(heap->medium_blocks, (size_t)-1);
    mmx_bump(heap->medium_requested, -(size_t)header->requested);
    mmx_chunks_free(&heap->medium, block);
    mmx_switch_heap(heap, NULL);
}

bool mmx_medium_resize(void *block, const struct mmx_request *request) {
    struct mmx_local_heap *heap = mmx_switch_heap(NULL, mmx_local_heap_of(block));
    size_t class = mmx_class_for(request->room, request->align);
    bool is_small = class != MMX_NO_CLASS && !mmx_class_is_medium(class);
    bool resized = mmx_medium_suits(block, request->size) ||
                   (!is_small && request->room <= MMX_MEDIUM_MAX_BYTES &&
                    mmx_chunks_resize(&heap->medium, block, request->room));
    if (resized) {
        mmx_bump(heap->medium_requested, mmx_medium_set_requested(block, request->size));
        stand_in_for(block, class);
    }
    mmx_switch_heap(heap, NULL);
    return resized;
}
