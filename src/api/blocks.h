/* blocks.h - heap blocks for references, arrays and stores. They pass by a routed malloc, and bear
 * their family under the debug strategy, whose blocks never take the fast paths. */
#ifndef MMX_API_BLOCKS_H
#define MMX_API_BLOCKS_H
#include "strategy/debug/debug.h"
#include "strategy/segregated/fast.h"
#include <errno.h>

/* The library calls an exported function by this second name, since the first would cost every
 * process a symbol lookup at start-up. The second macro follows the function's definition. */
#define MMX_OWN(function) function##_own
#define MMX_DEFINE_OWN(function)                                                                   \
    MMX_HIDDEN __typeof__(function) MMX_OWN(function) __attribute__((alias(#function)))

static inline void *mmx_fail_with(int error) {
    errno = error;
    return NULL;
}

/* As realloc, but `size` is never 0. */
void *mmx_block_resize(void *block, size_t size, enum mmx_family family);
void *mmx_block_zeroed(size_t size, enum mmx_family family);
void mmx_block_free_slowly(void *block, enum mmx_family family, const char *call);

MMX_INLINE void *mmx_block_new(size_t size, enum mmx_family family) {
    void *block;
    return mmx_fast_allocate(mmx_fast_cache, size, &block) ? block
                                                           : mmx_block_resize(NULL, size, family);
}

MMX_INLINE void mmx_block_free(void *block, enum mmx_family family, const char *call) {
    if (mmx_unlikely(!mmx_fast_free(mmx_fast_cache, block)))
        mmx_block_free_slowly(block, family, call);
}

/* Makes room for `needed` items, more than `*capacity`, and for others to come if memory allows.
 * NULL, with errno set and nothing changed, if it cannot. */
void *mmx_block_grow(void *block, size_t *capacity, size_t needed, size_t item_bytes,
                     enum mmx_family family);

/* Whether `address` lies in the `size` bytes at `start`. */
static inline bool mmx_lies_in(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

#endif
