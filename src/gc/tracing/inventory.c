/* A walk meets the blocks that start in one unit together, and in order. So only those groups need
 * sorting. */
#include "gc/tracing/inventory.h"
#include "base/stack/sort.h"
#include "space/map.h"
#include "strategy/walk.h"

/* A group is keyed by its first block's address. Its index is that block's, and below it a count.
 */
enum { COUNT_BITS = 16 };
enum { MAX_SLACK = (1 << 17) - 1 };

static struct mmx_pile blocks, groups;

static struct mmx_listed_block *block_at(size_t index) {
    return (struct mmx_listed_block *)blocks.items + index;
}

static struct mmx_keyed *group_for(uintptr_t start) {
    struct mmx_keyed *group =
        groups.count ? (struct mmx_keyed *)groups.items + groups.count - 1 : NULL;
    if (group && group->key >> MMX_UNIT_SHIFT == start >> MMX_UNIT_SHIFT) return group;
    group = mmx_pile_add(&groups, sizeof *group);
    if (group) *group = (struct mmx_keyed){start, blocks.count << COUNT_BITS};
    return group;
}

static void add_if_live(const struct mmx_piece *piece, void *is_whole) {
    if (piece->kind != MMX_PIECE_LIVE || !*(bool *)is_whole) return;
    struct mmx_keyed *group = group_for((uintptr_t)piece->start);
    struct mmx_listed_block *block = group ? mmx_pile_add(&blocks, sizeof *block) : NULL;
    *(bool *)is_whole = block;
    if (!block) return;
    /* Only such pointers lead to an empty block, or to the count of an empty array from new[]. */
    bool owns_end = piece->size <= sizeof(size_t) && piece->trailer_bytes;
    size_t slack = mmx_min(piece->size - mmx_min(piece->requested, piece->size), MAX_SLACK);
    *block = (struct mmx_listed_block){piece->start, piece->size, slack, .owns_end = owns_end};
    group->index++;
}

bool mmx_inventory_take(struct mmx_inventory *inventory) {
    bool is_whole = true;
    mmx_walk(&(struct mmx_visitor){add_if_live, &is_whole});
    mmx_sort(groups.items, groups.count);
    *inventory = (struct mmx_inventory){blocks.items, blocks.count, 0, 0};
    if (!blocks.count) return is_whole;
    inventory->low = ((struct mmx_keyed *)groups.items)->key - 1;
    for (const struct mmx_listed_block *block = blocks.items; block < block_at(blocks.count);
         block++)
        inventory->high = mmx_max(inventory->high, (uintptr_t)block->start + block->size + 1);
    return is_whole;
}

struct mmx_listed_block *mmx_inventory_find(uintptr_t address) {
    const struct mmx_keyed *all = groups.items;
    size_t groups_before = mmx_search(all, groups.count, address + 1);
    if (!groups_before) return NULL;
    size_t index = all[groups_before - 1].index;
    struct mmx_listed_block *block = block_at(index >> COUNT_BITS);
    for (size_t count = index % (1U << COUNT_BITS); count > 1; count -= count / 2)
        if ((uintptr_t)block[count / 2].start <= address) block += count / 2;
    return address - (uintptr_t)block->start < (size_t)block->size + block->owns_end ? block : NULL;
}
