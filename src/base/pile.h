/* pile.h - an array that grows in a mapping of its own, for work on a heap that is standing still.
 * Piles are static, and only a thread that holds every lock may touch one. */
#ifndef MMX_PILE_H
#define MMX_PILE_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stddef.h>

struct mmx_extent {
    char *start, *end;
};

static inline size_t mmx_extent_bytes(struct mmx_extent extent) {
    return (size_t)(extent.end - extent.start);
}

static inline bool mmx_extent_holds(struct mmx_extent extent, const void *address) {
    return (size_t)address - (size_t)extent.start < mmx_extent_bytes(extent);
}

typedef void mmx_extent_visitor(struct mmx_extent extent, void *context);

/* All zeros when it has never been used. */
struct mmx_pile {
    void *items;
    size_t count;
    size_t mapped_bytes;
    struct mmx_pile *next;
};

/* May move the items. False, with nothing changed, if the kernel refuses. */
bool mmx_pile_reserve(struct mmx_pile *pile, size_t bytes);

/* Room for one more item, or NULL. */
static inline void *mmx_pile_add(struct mmx_pile *pile, size_t item_bytes) {
    size_t offset = pile->count * item_bytes;
    if (offset + item_bytes > pile->mapped_bytes && !mmx_pile_reserve(pile, offset + item_bytes))
        return NULL;
    pile->count++;
    return (char *)pile->items + offset;
}

/* Empties every pile, and shrinks those that have grown large. They keep enough for the next use
 * to succeed in a process that has run out of addresses. */
void mmx_piles_clear(void);

void mmx_piles_each(mmx_extent_visitor *visit, void *context);
/* Grows whenever a pile does. */
size_t mmx_piles_bytes(void);

#endif
