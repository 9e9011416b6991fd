#include "base/stack/store.h"

#define MAX_STACKS ((size_t)1 << 20)

static struct mmx_lock lock;
static struct mmx_list frames, stacks;

const struct mmx_frame *mmx_frame_after(const struct mmx_frame *previous) {
    return mmx_list_after(&frames, previous);
}

const struct mmx_stack *mmx_stack_after(const struct mmx_stack *previous) {
    return mmx_list_after(&stacks, previous);
}

uintptr_t mmx_stack_address(const struct mmx_stack *stack, size_t index) {
    const struct mmx_frame *frame = mmx_frame_after(NULL);
    while (frame->listed.number != stack->frames[index]) frame = mmx_frame_after(frame);
    return frame->listed.entry.key;
}

/* A stack is known by its hash alone: among 2^20, two share one with a chance of 2^-25. */
uint64_t mmx_stack_hash(const uintptr_t *addresses, size_t depth) {
    uint64_t hash = depth;
    for (size_t i = 0; i < depth; i++)
        hash = ((hash << 29 | hash >> 35) ^ addresses[i]) * 0x9e3779b97f4a7c15;
    return mmx_scramble(hash);
}

static const struct mmx_frame *frame_for(uintptr_t address, mmx_supplier *supply) {
    struct mmx_frame *frame = mmx_table_find(&frames.table, address);
    if (frame) return frame;
    frame = supply(sizeof *frame);
    return frame && mmx_list_append(&frames, &frame->listed, address, supply) ? frame : NULL;
}

static MMX_COLD const struct mmx_stack *add_stack(const uintptr_t *addresses, size_t depth,
                                                  uint64_t hash, mmx_supplier *supply) {
    if (stacks.table.count == MAX_STACKS) return NULL;
    struct mmx_stack *stack = supply(sizeof *stack + depth * sizeof *stack->frames);
    if (!stack) return NULL;
    for (; stack->depth < depth; stack->depth++) {
        const struct mmx_frame *frame = frame_for(addresses[stack->depth], supply);
        if (!frame) return NULL;
        stack->frames[stack->depth] = (uint32_t)frame->listed.number;
    }
    return mmx_list_append(&stacks, &stack->listed, hash, supply) ? stack : NULL;
}

const struct mmx_stack *mmx_stack_store(const uintptr_t *addresses, size_t depth,
                                        mmx_supplier *supply) {
    uint64_t hash = mmx_stack_hash(addresses, depth);
    mmx_lock(&lock);
    const struct mmx_stack *stack = mmx_table_find(&stacks.table, hash);
    if (!stack) stack = add_stack(addresses, depth, hash, supply);
    mmx_unlock(&lock);
    return stack;
}

void mmx_stacks_each_lock(mmx_lock_action *action) {
    action(&lock);
}
