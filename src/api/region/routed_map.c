#include "api/region/routed_map.h"
#include "base/bits.h"
#include "space/meta.h"

#define BIT_BYTES ((size_t)1 << MMX_ROUTED_BIT_SHIFT)
#define WORD_BYTES ((size_t)1 << MMX_ROUTED_WORD_SHIFT)

void *mmx_routed_root;

/* Of two threads that make the same table at once, one wastes its copy. */
static void *table_at(void **link, unsigned table_shift, unsigned entry_shift) {
    void *table = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (table) return table;
    size_t size = sizeof(uint64_t) << (table_shift - entry_shift);
    mmx_enter_allocator();
    /* Only leaves fill up. */
    void *made =
        table_shift == MMX_ROUTED_LEAF_SHIFT ? mmx_meta_allocate(size) : mmx_meta_reserve(size);
    mmx_leave_allocator();
    return __atomic_compare_exchange_n(link, &table, made, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? made
               : table;
}

static bool make_leaf(uintptr_t address) {
    if (address >> MMX_ROUTED_ROOT_SHIFT) return false;
    void **root = table_at(&mmx_routed_root, MMX_ROUTED_ROOT_SHIFT, MMX_ROUTED_BRANCH_SHIFT);
    void **branch = root ? table_at(&root[address >> MMX_ROUTED_BRANCH_SHIFT],
                                    MMX_ROUTED_BRANCH_SHIFT, MMX_ROUTED_LEAF_SHIFT)
                         : NULL;
    size_t index = mmx_routed_index(address, MMX_ROUTED_BRANCH_SHIFT, MMX_ROUTED_LEAF_SHIFT);
    return branch && table_at(&branch[index], MMX_ROUTED_LEAF_SHIFT, MMX_ROUTED_WORD_SHIFT);
}

/* A word at the edge of a range may be another thread's too. */
static void change_word(uint64_t *word, uint64_t bits, bool are_set) {
    if ((mmx_peek(*word) & bits) == (are_set ? bits : 0)) return;
    if (bits == UINT64_MAX)
        mmx_poke(*word, are_set ? bits : 0);
    else if (are_set)
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(word, ~bits, __ATOMIC_RELAXED);
}

static bool change(const void *start, const void *end, bool are_set) {
    uintptr_t at = mmx_round_up((uintptr_t)start, BIT_BYTES);
    uintptr_t last = mmx_round_down((uintptr_t)end, BIT_BYTES) - 1;
    for (; at < last; at = (at | (WORD_BYTES - 1)) + 1) {
        if (are_set && !mmx_routed_word(at) && !make_leaf(at)) return false;
        uint64_t *word = mmx_routed_word(at);
        uintptr_t last_here = mmx_min(last, at | (WORD_BYTES - 1));
        if (word)
            change_word(word, mmx_bit_range(at / BIT_BYTES % 64, last_here / BIT_BYTES % 64),
                        are_set);
    }
    return true;
}

bool mmx_routed_map_add(const void *start, const void *end) {
    return change(start, end, true);
}

void mmx_routed_map_remove(const void *start, const void *end) {
    change(start, end, false);
}
