/* meta.h - zeroed memory for the allocator's own permanent records, outside the arenas. */
#ifndef MMX_META_H
#define MMX_META_H
#include "base/lock.h"
#include "base/pile.h"
#include <stddef.h>

#define MMX_CACHE_LINE 64

/* Starts on a cache line and is never freed. NULL if the kernel refuses. */
void *mmx_meta_allocate(size_t size);
/* The same for a table that stays mostly untouched: its owner counts what it uses. */
void *mmx_meta_reserve(size_t size);
/* What mmx_meta_allocate has handed out. */
size_t mmx_meta_bytes(void);

/* Its records point at blocks, so a marker must know to pass over it. Every lock is held. */
void mmx_meta_each_supply(mmx_extent_visitor *visit, void *context);

void mmx_meta_each_lock(mmx_lock_action *action);

#endif
