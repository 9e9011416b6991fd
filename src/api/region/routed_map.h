/* routed_map.h - tells the blocks of a routed malloc from the heap's, for any thread and with no
 * lock. A region may lie anywhere, on a stack or inside another block, so there is a bit for every
 * 16 bytes: set where a routed block may start, and only in memory that a region holds. */
#ifndef MMX_ROUTED_MAP_H
#define MMX_ROUTED_MAP_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A bit, a word, a leaf, a branch and the root each cover 2 to the power of so many bytes. */
enum {
    MMX_ROUTED_BIT_SHIFT = 4,
    MMX_ROUTED_WORD_SHIFT = 10,
    MMX_ROUTED_LEAF_SHIFT = 21,
    MMX_ROUTED_BRANCH_SHIFT = 34,
    MMX_ROUTED_ROOT_SHIFT = 48,
};

/* NULL until a malloc is routed. Tables are never freed; release on linking, acquire on reading.
 * The bits are relaxed: the program's own synchronisation carries a block to another thread. */
extern MMX_HIDDEN void *mmx_routed_root;

MMX_INLINE size_t mmx_routed_index(uintptr_t address, unsigned table_shift, unsigned entry_shift) {
    return (address >> entry_shift) & (((size_t)1 << (table_shift - entry_shift)) - 1);
}

/* NULL if the address has no leaf. */
MMX_INLINE uint64_t *mmx_routed_word(uintptr_t address) {
    void **root = __atomic_load_n(&mmx_routed_root, __ATOMIC_ACQUIRE);
    if (!root || address >> MMX_ROUTED_ROOT_SHIFT) return NULL;
    void **branch = __atomic_load_n(&root[address >> MMX_ROUTED_BRANCH_SHIFT], __ATOMIC_ACQUIRE);
    if (!branch) return NULL;
    uint64_t *leaf = __atomic_load_n(
        &branch[mmx_routed_index(address, MMX_ROUTED_BRANCH_SHIFT, MMX_ROUTED_LEAF_SHIFT)],
        __ATOMIC_ACQUIRE);
    return leaf ? &leaf[mmx_routed_index(address, MMX_ROUTED_LEAF_SHIFT, MMX_ROUTED_WORD_SHIFT)]
                : NULL;
}

/* Takes any address. */
MMX_INLINE bool mmx_is_routed(const void *block) {
    uint64_t *word = mmx_routed_word((uintptr_t)block);
    return word && mmx_peek(*word) >> ((uintptr_t)block >> MMX_ROUTED_BIT_SHIFT) % 64 & 1;
}

/* Both apply to each aligned 16 bytes that lie wholly in the range. False if there is no memory. */
bool mmx_routed_map_add(const void *start, const void *end);
void mmx_routed_map_remove(const void *start, const void *end);

#endif
