#include "base/pile.h"
#include "base/bits.h"
#include "base/private_memory.h"

#define KEPT_BYTES (256 * MMX_KIB)

static struct mmx_pile *piles;

bool mmx_pile_reserve(struct mmx_pile *pile, size_t bytes) {
    if (bytes <= pile->mapped_bytes) return true;
    bytes = mmx_round_up(mmx_max(bytes, 2 * pile->mapped_bytes), KEPT_BYTES);
    void *items = pile->items ? mmx_os_remap(pile->items, pile->mapped_bytes, bytes)
                              : mmx_private_memory(bytes);
    if (!items) return false;
    if (!pile->items) {
        pile->next = piles;
        piles = pile;
    }
    pile->items = items;
    pile->mapped_bytes = bytes;
    return true;
}

void mmx_piles_clear(void) {
    for (struct mmx_pile *pile = piles; pile; pile = pile->next) {
        pile->count = 0;
        if (pile->mapped_bytes > KEPT_BYTES &&
            mmx_os_unmap((char *)pile->items + KEPT_BYTES, pile->mapped_bytes - KEPT_BYTES))
            pile->mapped_bytes = KEPT_BYTES;
    }
}

void mmx_piles_each(mmx_extent_visitor *visit, void *context) {
    for (const struct mmx_pile *pile = piles; pile; pile = pile->next)
        visit((struct mmx_extent){pile->items, (char *)pile->items + pile->mapped_bytes}, context);
}

size_t mmx_piles_bytes(void) {
    size_t bytes = 0;
    for (const struct mmx_pile *pile = piles; pile; pile = pile->next) bytes += pile->mapped_bytes;
    return bytes;
}
