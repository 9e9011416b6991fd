/* blocks.h - single blocks of the collector's heap, each under its lock. */
#ifndef MMX_GC_BLOCKS_H
#define MMX_GC_BLOCKS_H
#include "strategy/collected/slots.h"

/* Zeroed, unless it is a leaf. NULL if out of memory. */
void *mmx_gc_block_take(enum mmx_gc_kind kind, const struct mmx_request *request);

/* Aborts in the name of `call` unless a block starts there. Returns with the heap's lock held. */
struct mmx_gc_slot mmx_gc_block_lock(const void *block, const char *call);

/* The heap's lock is held. False if the block has to move. */
bool mmx_gc_block_resize(struct mmx_gc_slot slot, size_t size);

#endif
