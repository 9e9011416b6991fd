/* slots.h - taking and giving back the slots of the collector's heap. Its lock is held. */
#ifndef MMX_COLLECTED_SLOTS_H
#define MMX_COLLECTED_SLOTS_H
#include "strategy/collected/slabs.h"

/* Takes any address. Says what is wrong unless a block starts there. */
bool mmx_gc_find_block(const void *block, struct mmx_gc_slot *slot, enum mmx_fault *fault);

/* One block, of which `claim` says how much may not be zero. No slab if out of memory. */
struct mmx_gc_slot mmx_gc_slot_take(enum mmx_gc_kind kind, const struct mmx_request *request,
                                    struct mmx_claim *claim);
void mmx_gc_slot_give(struct mmx_gc_slot slot);
/* Makes a lone slot hold `size` bytes, if its run has the room. */
bool mmx_gc_slot_fit(struct mmx_gc_slot slot, size_t size);

/* Slots that are in use from now on, for one thread to hand out. */
#define MMX_GC_BATCH_WORDS 16
struct mmx_gc_batch {
    struct mmx_gc_slab *slab;
    size_t first_word, word_count;
    uint64_t words[MMX_GC_BATCH_WORDS];
};
/* Not for MMX_GC_MALLOC. False if out of memory. */
bool mmx_gc_batch_take(enum mmx_gc_kind kind, size_t class, struct mmx_gc_batch *batch);

/* Of a slab of malloc's, between these offsets. */
void mmx_gc_idle_free_pages(struct mmx_gc_slab *slab, size_t offset, size_t end);

#endif
