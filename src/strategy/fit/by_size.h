/* by_size.h - the holes in order of size, and then of address. The plots' lock must be held. */
#ifndef MMX_BY_SIZE_H
#define MMX_BY_SIZE_H
#include "strategy/segregated/chunks.h"

void mmx_by_size_add(struct mmx_chunks *chunks, struct mmx_free_block *hole);
void mmx_by_size_remove(struct mmx_chunks *chunks, struct mmx_free_block *hole);

/* The first in that order that has at least `size` bytes, or NULL. */
struct mmx_free_block *mmx_by_size_find(const struct mmx_chunks *chunks, size_t size);
/* 0 if there is no hole. */
size_t mmx_by_size_largest(const struct mmx_chunks *chunks);

#endif
