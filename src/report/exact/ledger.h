/* ledger.h - what the live blocks take of each page, kept up at every call. A snapshot then costs
 * a word per page, needs no lock, and is the same for every strategy.
 *
 * Large blocks are not entered: space knows their sizes, and they share no page. */
#ifndef MMX_LEDGER_H
#define MMX_LEDGER_H
#include "base/lock.h"
#include "strategy/segregated/classes.h"
#include "strategy/walk.h"

/* The smallest page of any system. */
#define MMX_TILE_SHIFT 12
#define MMX_TILE_BYTES ((size_t)1 << MMX_TILE_SHIFT)

/* A tile's word packs five sums over the live blocks that touch it, so one addition enters a block.
 * A block's row is its class if it is a slot, and otherwise its bin. */
enum mmx_tile_field {
    MMX_TILE_REQUESTED = 0,
    MMX_TILE_ROUNDING = 13,
    MMX_TILE_HEADERS = 26,
    MMX_TILE_BLOCKS = 39,
    MMX_TILE_ROWS = 49,
};

/* Blocks that are not slots are counted by size, in bins. */
#define MMX_LEDGER_BINS 336
struct mmx_ledger_bin {
    size_t blocks, requested, rounding;
};

static inline size_t mmx_ledger_bin_of(size_t size) {
    return mmx_bin_of(size - 1);
}

/* Most blocks do not record what was asked for, so a unit has a table of their slack: a byte per
 * granule, as coarse as its blocks allow. */
struct mmx_ledger_unit {
    uintptr_t table; /* its address << 8 | the granule's shift */
    /* What the quick calls need, if the unit still has this tag. Set after `table`, with release.
     */
    uint32_t quick_tag;
    uint32_t slot_bytes;
};

/* 4 GiB of addresses. */
struct mmx_ledger_leaf {
    struct mmx_ledger_unit units[MMX_LEAF_UNITS];
    uint64_t tiles[MMX_LEAF_UNITS * (MMX_UNIT_BYTES / MMX_TILE_BYTES)];
};

/* Everything is changed atomically, and relaxed: a block reaches the thread that frees it by the
 * program's own synchronisation. */
struct mmx_ledger {
    struct mmx_ledger_leaf **leaves;
    struct mmx_ledger_bin *bins;
    bool is_lost; /* there was no memory to enter a block, so the sums mean nothing */
};
extern MMX_HIDDEN struct mmx_ledger mmx_ledger;

/* Enters the blocks that exist already. No other thread may run. False if there is no memory. */
bool mmx_ledger_start(void);

/* Any block, just allocated. */
void mmx_ledger_add(const void *block, size_t requested);
/* Any but a large block, before it is freed. Returns what was asked for. */
size_t mmx_ledger_remove(const void *block, const struct mmx_shape *shape);

MMX_INLINE struct mmx_ledger_leaf *mmx_ledger_leaf_of(const void *address) {
    return mmx_peek(mmx_ledger.leaves[(uintptr_t)address >> 32]);
}

MMX_INLINE uint64_t *mmx_tile_of(struct mmx_ledger_leaf *leaf, const void *address) {
    return &leaf->tiles[(uint32_t)(uintptr_t)address >> MMX_TILE_SHIFT];
}

MMX_INLINE uint64_t mmx_tile_word(size_t requested, size_t rounding, size_t headers, size_t row) {
    return requested + (rounding << MMX_TILE_ROUNDING) + (headers << MMX_TILE_HEADERS) +
           ((uint64_t)1 << MMX_TILE_BLOCKS) + (row << MMX_TILE_ROWS);
}

MMX_INLINE void mmx_ledger_count(size_t *sum, size_t amount) {
    if (mmx_locks_needed())
        __atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
    else
        mmx_bump(*sum, amount);
}

MMX_INLINE uint8_t *mmx_slack_of(uintptr_t table, const void *block) {
    return (uint8_t *)(table >> 8) + ((uintptr_t)block % MMX_UNIT_BYTES >> (table & 63));
}

/* From this size a block has four granules, and its slack takes four bytes. */
#define MMX_WIDE_SLACK_BYTES 256

/* Nearly every call is about a small slot that lies within a tile. */
struct mmx_small_slot {
    size_t class, size;
    uint8_t *slack;
    uint64_t *tile;
};

MMX_INLINE bool mmx_ledger_find_small_slot(const void *block, struct mmx_small_slot *slot) {
    size_t tag = mmx_tag_of(block);
    struct mmx_ledger_leaf *leaf = mmx_likely(tag) ? mmx_ledger_leaf_of(block) : NULL;
    if (mmx_unlikely(!leaf)) return false;
    const struct mmx_ledger_unit *unit = &leaf->units[mmx_index_in_leaf(block)];
    if (mmx_unlikely(__atomic_load_n(&unit->quick_tag, __ATOMIC_ACQUIRE) != tag)) return false;
    *slot = (struct mmx_small_slot){mmx_tag_class(tag), mmx_peek(unit->slot_bytes),
                                    mmx_slack_of(mmx_peek(unit->table), block),
                                    mmx_tile_of(leaf, block)};
    return mmx_likely((uintptr_t)block % MMX_TILE_BYTES + slot->size <= MMX_TILE_BYTES);
}

/* These two do the same as the general calls, or give up having changed nothing. */
MMX_INLINE bool mmx_ledger_add_quickly(const void *block, size_t requested) {
    struct mmx_small_slot slot;
    if (!mmx_ledger_find_small_slot(block, &slot)) return false;
    *slot.slack = (uint8_t)(slot.size - requested);
    mmx_ledger_count(slot.tile, mmx_tile_word(requested, slot.size - requested, 0, slot.class));
    return true;
}

MMX_INLINE bool mmx_ledger_remove_quickly(const void *block, size_t *requested) {
    struct mmx_small_slot slot;
    if (!mmx_ledger_find_small_slot(block, &slot)) return false;
    size_t slack = *slot.slack;
    *requested = slot.size - slack;
    mmx_ledger_count(slot.tile, -mmx_tile_word(*requested, slack, 0, slot.class));
    return true;
}

#endif
