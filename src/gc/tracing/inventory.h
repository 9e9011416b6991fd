/* inventory.h - every live block of any strategy, from one walk, to be looked up by address. It
 * lasts until the pause ends. */
#ifndef MMX_INVENTORY_H
#define MMX_INVENTORY_H
#include "base/pile.h"
#include <stdint.h>

struct mmx_listed_block {
    char *start;
    size_t size : 44;    /* the program may use all of it... */
    size_t slack : 17;   /* ...but did not ask for this much, if the heap knows */
    size_t owns_end : 1; /* a pointer just past it can mean no other block */
    size_t is_reachable : 1;
    size_t is_indirect : 1;
};

struct mmx_inventory {
    struct mmx_listed_block *blocks;
    size_t count;
    uintptr_t low, high; /* just outside all blocks */
};

/* False if there is no memory. */
bool mmx_inventory_take(struct mmx_inventory *inventory);
/* NULL if the address is in no block. */
struct mmx_listed_block *mmx_inventory_find(uintptr_t address);

#endif
