/* dispatch.h - the slow paths of the whole allocator. New blocks come from the chosen strategy, and
 * old ones go to whoever the map says made them. Nothing here changes errno. */
#ifndef MMX_DISPATCH_H
#define MMX_DISPATCH_H
#include "base/bits.h"
#include <stdbool.h>
#include <stddef.h>

/* Applies the settings. Before that, blocks come from the default strategy's chunks. */
void mmx_dispatch_start(void);

/* NULL if out of memory. `align` is a power of two. */
void *mmx_allocate(size_t size, size_t align, bool zeroed);
/* NULL if out of memory, with the block intact. */
void *mmx_reallocate(void *block, size_t size);
void mmx_free(void *block, const char *call);
size_t mmx_usable_size(const void *block, const char *call);
/* True if memory went back to the kernel. */
bool mmx_trim(void);

/* A block that grows in small steps is given room, so that it is copied O(log n) times. */
static inline size_t mmx_room_to_grow(size_t usable, size_t size) {
    return size > usable && usable >= 64 ? mmx_max(size, usable + usable / 4) : size;
}

/* Around fork. The child calls the last in place of the second. */
void mmx_lock_everything(void);
void mmx_unlock_everything(void);
void mmx_unlock_everything_in_child(void);

#endif
