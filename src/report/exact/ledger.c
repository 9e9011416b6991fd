#include "report/exact/ledger.h"
#include "report/storage.h"

typedef uint32_t __attribute__((may_alias, aligned(1))) wide_slack;

struct mmx_ledger mmx_ledger;

static void *lose(void) {
    mmx_poke(mmx_ledger.is_lost, true);
    return NULL;
}

/* Of two threads that race here or for a table, the loser's memory stays unused. */
static struct mmx_ledger_leaf *leaf_for(const void *address) {
    struct mmx_ledger_leaf *leaf = mmx_ledger_leaf_of(address);
    if (mmx_likely(leaf)) return leaf;
    struct mmx_ledger_leaf *fresh = mmx_storage_reserve(sizeof *fresh);
    if (!fresh) return lose();
    return __atomic_compare_exchange_n(&mmx_ledger.leaves[(uintptr_t)address >> 32], &leaf, fresh,
                                       false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
               ? fresh
               : leaf;
}

static unsigned granule_shift(const struct mmx_shape *shape) {
    if (shape->class == MMX_NOT_A_SLOT) return mmx_settings.align_bytes < 16 ? 3 : 4;
    return mmx_highest_bit(shape->size) - (shape->size < MMX_WIDE_SLACK_BYTES ? 0 : 2);
}

/* All live blocks in a unit want the same granule, so a table that is too coarse is not in use. */
static uint8_t *slack_for(const void *block, const struct mmx_shape *shape) {
    struct mmx_ledger_leaf *leaf = leaf_for(block);
    if (!leaf) return NULL;
    struct mmx_ledger_unit *unit = &leaf->units[mmx_index_in_leaf(block)];
    uintptr_t table = mmx_peek(unit->table);
    unsigned shift = granule_shift(shape);
    if (mmx_unlikely(!table || (table & 63) > shift)) {
        void *bytes = mmx_storage_allocate((MMX_UNIT_BYTES >> shift) + sizeof(wide_slack));
        if (!bytes) return lose();
        uintptr_t finer = (uintptr_t)bytes << 8 | shift;
        if (__atomic_compare_exchange_n(&unit->table, &table, finer, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            table = finer;
    }
    if (shape->class != MMX_NOT_A_SLOT && shape->size < MMX_WIDE_SLACK_BYTES &&
        mmx_peek(unit->quick_tag) != mmx_class_tag(shape->class)) {
        mmx_poke(unit->slot_bytes, (uint32_t)shape->size);
        __atomic_store_n(&unit->quick_tag, (uint32_t)mmx_class_tag(shape->class), __ATOMIC_RELEASE);
    }
    return mmx_slack_of(table, block);
}

static size_t overlap(uintptr_t start, uintptr_t end, uintptr_t tile) {
    start = mmx_max(start, tile);
    end = mmx_min(end, tile + MMX_TILE_BYTES);
    return start < end ? end - start : 0;
}

/* `sign` is 1 or -1. */
static void enter(const void *block, const struct mmx_shape *shape, size_t sign) {
    size_t row = shape->class;
    if (row == MMX_NOT_A_SLOT) {
        row = mmx_ledger_bin_of(shape->size);
        struct mmx_ledger_bin *bin = &mmx_ledger.bins[row];
        mmx_ledger_count(&bin->blocks, sign);
        mmx_ledger_count(&bin->requested, sign * shape->requested);
        mmx_ledger_count(&bin->rounding, sign * (shape->size - shape->requested));
    }
    uintptr_t start = (uintptr_t)block, header = start - shape->header_bytes;
    uintptr_t used_end = start + shape->requested, end = start + shape->size;
    uintptr_t trailer_end = end + shape->trailer_bytes;
    for (uintptr_t at = mmx_round_down(header, MMX_TILE_BYTES); at < trailer_end;
         at += MMX_TILE_BYTES) {
        struct mmx_ledger_leaf *leaf = leaf_for((void *)at);
        if (!leaf) return;
        uint64_t *tile = mmx_tile_of(leaf, (void *)at);
        if (start <= at && at + MMX_TILE_BYTES <= used_end) /* nobody else writes this one */
            mmx_poke(*tile, sign == 1 ? mmx_tile_word(MMX_TILE_BYTES, 0, 0, row) : 0);
        else
            mmx_ledger_count(
                tile, sign * mmx_tile_word(
                                 overlap(start, used_end, at), overlap(used_end, end, at),
                                 overlap(header, start, at) + overlap(end, trailer_end, at), row));
    }
}

void mmx_ledger_add(const void *block, size_t requested) {
    struct mmx_shape shape;
    if (mmx_peek(mmx_ledger.is_lost) || !mmx_shape_of(block, "malloc", &shape)) return;
    if (shape.requested == MMX_NOT_RECORDED) {
        uint8_t *slack = slack_for(block, &shape);
        if (!slack) return;
        if (shape.size < MMX_WIDE_SLACK_BYTES)
            *slack = (uint8_t)(shape.size - requested);
        else
            *(wide_slack *)slack = (uint32_t)(shape.size - requested);
        shape.requested = requested;
    }
    enter(block, &shape, 1);
}

size_t mmx_ledger_remove(const void *block, const struct mmx_shape *its_shape) {
    if (mmx_peek(mmx_ledger.is_lost)) return 0;
    struct mmx_shape shape = *its_shape;
    if (shape.requested == MMX_NOT_RECORDED) {
        const uint8_t *slack = slack_for(block, &shape);
        if (!slack) return 0;
        size_t bytes = shape.size < MMX_WIDE_SLACK_BYTES ? *slack : *(const wide_slack *)slack;
        shape.requested = shape.size - mmx_min(bytes, shape.size);
    }
    enter(block, &shape, (size_t)-1);
    return shape.requested;
}

static void add_if_live(const struct mmx_piece *piece, void *unused) {
    (void)unused;
    if (piece->kind == MMX_PIECE_LIVE) mmx_ledger_add(piece->start, piece->requested);
}

MMX_COLD bool mmx_ledger_start(void) {
    mmx_ledger.leaves = mmx_storage_reserve(sizeof mmx_leaves);
    mmx_ledger.bins = mmx_storage_allocate(MMX_LEDGER_BINS * sizeof *mmx_ledger.bins);
    if (!mmx_ledger.leaves || !mmx_ledger.bins) return false;
    mmx_walk(&(struct mmx_visitor){add_if_live, NULL});
    return true;
}
