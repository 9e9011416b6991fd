/* store.h - keeps each call stack, and each frame, once. Nothing is ever freed, so what is stored
 * can be read with no lock. */
#ifndef MMX_STORE_H
#define MMX_STORE_H
#include "base/lock.h"
#include "base/stack/table.h"

struct mmx_frame {
    struct mmx_listed listed; /* its key is the return address */
};

struct mmx_stack {
    struct mmx_listed listed;
    uint32_t depth;
    uint32_t frames[]; /* their numbers, from the caller of malloc outward */
};

uint64_t mmx_stack_hash(const uintptr_t *addresses, size_t depth);

/* Finds or makes a stack. NULL if there is no memory, or the store is full. */
const struct mmx_stack *mmx_stack_store(const uintptr_t *addresses, size_t depth,
                                        mmx_supplier *supply);

/* Takes time in proportion to the number of frames that are stored. */
uintptr_t mmx_stack_address(const struct mmx_stack *stack, size_t index);

/* These give the first if `previous` is NULL, and NULL after the last. */
const struct mmx_frame *mmx_frame_after(const struct mmx_frame *previous);
const struct mmx_stack *mmx_stack_after(const struct mmx_stack *previous);

/* Only the supplier's locks are taken inside it. */
void mmx_stacks_each_lock(mmx_lock_action *action);

#endif
