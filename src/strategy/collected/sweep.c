#include "strategy/collected/sweep.h"
#include "strategy/collected/slots.h"
#include <string.h>

static void unmark(struct mmx_gc_slab *slab, const void *unused) {
    (void)unused;
    memcpy(slab->unmarked, mmx_gc_used_bits(slab), mmx_gc_words(slab) * sizeof(uint64_t));
}

void mmx_gc_unmark_all(void) {
    mmx_gc_each_slab(unmark, NULL);
}

typedef void forgetter(const void *block);

static size_t free_unmarked(struct mmx_gc_slab *slab, forgetter *forget) {
    uint64_t *used = mmx_gc_used_bits(slab);
    size_t count = 0;
    for (size_t word = 0, words = mmx_gc_words(slab); word < words; word++) {
        uint64_t dead = slab->unmarked[word];
        if (!dead) continue;
        for (uint64_t left = dead; forget && left; left &= left - 1)
            forget(mmx_gc_slot_start((struct mmx_gc_slot){slab, word * 64 + mmx_lowest_bit(left)}));
        count += ~dead ? mmx_count_bits(dead) : 64;
        used[word] ^= dead;
        slab->unmarked[word] = 0;
    }
    return count;
}

static void sweep(struct mmx_gc_slab *slab, const void *forget) {
    bool is_mallocs = slab->kind == MMX_GC_MALLOC, was_full = slab->in_use == slab->capacity;
    size_t count = free_unmarked(slab, is_mallocs ? *(forgetter *const *)forget : NULL);
    if (!count) return;
    mmx_gc_count_slots(slab, -count);
    slab->first_open_word = 0;
    if (!slab->in_use)
        return is_mallocs || slab->class == MMX_GC_LONE ? mmx_gc_slab_remove(slab)
                                                        : mmx_gc_slab_keep_as_spare(slab);
    if (is_mallocs) mmx_gc_idle_free_pages(slab, 0, slab->bytes);
    if (was_full) mmx_gc_slab_reopen(slab);
}

void mmx_gc_sweep(forgetter *forget) {
    mmx_gc_each_slab(sweep, &forget);
}
