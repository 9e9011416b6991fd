#include "strategy/collected/slots.h"

static uint64_t free_bits(struct mmx_gc_slab *slab, size_t word) {
    unsigned last = (unsigned)mmx_min(slab->capacity - word * 64, 64) - 1;
    return ~mmx_gc_used_bits(slab)[word] & mmx_bit_range(0, last);
}

static void count_taken(struct mmx_gc_slab *slab, size_t count) {
    mmx_gc_count_slots(slab, count);
    mmx_bump(mmx_gc_heap.allocated_bytes, count * slab->slot_bytes);
    if (slab->in_use == slab->capacity) mmx_gc_slab_close(slab);
}

static struct mmx_gc_slot take_of_class(enum mmx_gc_kind kind, size_t class,
                                        struct mmx_claim *claim) {
    struct mmx_gc_slab *slab = mmx_gc_slab_open(kind, class);
    if (!slab) return (struct mmx_gc_slot){0};
    while (!~mmx_gc_used_bits(slab)[slab->first_open_word]) slab->first_open_word++;
    size_t word = slab->first_open_word;
    struct mmx_gc_slot slot = {slab, word * 64 + mmx_lowest_bit(~mmx_gc_used_bits(slab)[word])};
    return mmx_gc_claim_pages(slab, mmx_gc_slot_start(slot), slab->slot_bytes, claim)
               ? slot
               : (struct mmx_gc_slot){0};
}

/* Rounding up to a class keeps a size a multiple of its alignment. */
struct mmx_gc_slot mmx_gc_slot_take(enum mmx_gc_kind kind, const struct mmx_request *request,
                                    struct mmx_claim *claim) {
    size_t bytes = mmx_round_up(request->room, request->align);
    struct mmx_gc_slot slot =
        bytes > MMX_GC_CLASS_MAX_BYTES
            ? (struct mmx_gc_slot){mmx_gc_slab_add_lone(kind, request, claim), 0}
            : take_of_class(kind, mmx_bin_of(bytes - 1), claim);
    if (!slot.slab) return slot;
    mmx_gc_used_bits(slot.slab)[slot.index / 64] |= (uint64_t)1 << slot.index % 64;
    count_taken(slot.slab, 1);
    mmx_bump(mmx_gc_heap.taken_bytes, slot.slab->slot_bytes);
    mmx_bump(mmx_gc_heap.slack_bytes,
             slot.slab->slot_bytes - request->size + (kind == MMX_GC_MALLOC));
    return slot;
}

bool mmx_gc_batch_take(enum mmx_gc_kind kind, size_t class, struct mmx_gc_batch *batch) {
    struct mmx_gc_slab *slab = mmx_gc_slab_open(kind, class);
    if (!slab) return false;
    size_t word = slab->first_open_word, count = 0;
    while (!free_bits(slab, word)) word++;
    batch->slab = slab;
    batch->first_word = word;
    batch->word_count = mmx_min(mmx_gc_words(slab) - word, MMX_GC_BATCH_WORDS);
    for (size_t i = 0; i < batch->word_count; i++, word++) {
        batch->words[i] = free_bits(slab, word);
        mmx_gc_used_bits(slab)[word] |= batch->words[i];
        count += mmx_count_bits(batch->words[i]);
    }
    slab->first_open_word = (uint16_t)word;
    count_taken(slab, count);
    return true;
}

bool mmx_gc_find_block(const void *block, struct mmx_gc_slot *slot, enum mmx_fault *fault) {
    *slot = (uintptr_t)block >> MMX_UNIT_SHIFT < mmx_gc_heap.end_unit ? mmx_gc_slot_around(block)
                                                                      : (struct mmx_gc_slot){0};
    if (!slot->slab) {
        *fault = !mmx_map_is_ours(block)   ? MMX_FAULT_FOREIGN
                 : mmx_page_is_busy(block) ? MMX_FAULT_INTERIOR
                                           : MMX_FAULT_FREED;
        return false;
    }
    bool is_start = mmx_gc_slot_start(*slot) == block;
    *fault = is_start ? MMX_FAULT_FREED : MMX_FAULT_INTERIOR;
    return is_start && mmx_gc_slot_is_used(*slot);
}

static bool is_page_free(struct mmx_gc_slab *slab, size_t offset) {
    size_t first = mmx_slot_at(offset, slab->reciprocal);
    size_t last =
        mmx_slot_at(mmx_min(offset + mmx_page_bytes(), slab->bytes) - 1, slab->reciprocal);
    for (size_t word = first / 64; word <= last / 64; word++)
        if (mmx_gc_used_bits(slab)[word] &
            mmx_bit_range(word == first / 64 ? first % 64 : 0, word == last / 64 ? last % 64 : 63))
            return false;
    return true;
}

void mmx_gc_idle_free_pages(struct mmx_gc_slab *slab, size_t offset, size_t end) {
    for (offset = mmx_round_down(offset, mmx_page_bytes()); offset < end;
         offset += mmx_page_bytes())
        if (is_page_free(slab, offset))
            mmx_gc_idle_pages(slab, slab->start + offset, slab->start + offset + mmx_page_bytes());
}

/* A class's only open slab stays, so that a loop of malloc and free does not churn runs. */
void mmx_gc_slot_give(struct mmx_gc_slot slot) {
    struct mmx_gc_slab *slab = slot.slab;
    bool was_full = slab->in_use == slab->capacity;
    mmx_gc_used_bits(slab)[slot.index / 64] &= ~((uint64_t)1 << slot.index % 64);
    mmx_gc_count_slots(slab, (size_t)-1);
    mmx_bump(mmx_gc_heap.freed_bytes, slab->slot_bytes);
    if (slab->class == MMX_GC_LONE) mmx_huge_observe(slab->start, slab->bytes);
    if (!slab->in_use && !mmx_gc_slab_is_only_open_one(slab)) return mmx_gc_slab_remove(slab);
    slab->first_open_word = (uint16_t)mmx_min(slab->first_open_word, slot.index / 64);
    if (slab->kind == MMX_GC_MALLOC)
        mmx_gc_idle_free_pages(slab, slot.index * slab->slot_bytes,
                               (slot.index + 1) * slab->slot_bytes);
    if (was_full) mmx_gc_slab_reopen(slab);
}

bool mmx_gc_slot_fit(struct mmx_gc_slot slot, size_t size) {
    struct mmx_gc_slab *slab = slot.slab;
    size_t bytes = mmx_round_up(size, mmx_page_bytes());
    if (bytes > (size_t)(mmx_gc_run_end(slab) - slab->start)) return false;
    char *end = slab->start + slab->bytes;
    if (bytes > slab->bytes) {
        struct mmx_claim claim;
        if (!mmx_gc_claim_pages(slab, end, bytes - slab->bytes, &claim)) return false;
        mmx_pages_zero(end, bytes - slab->bytes, &claim);
        mmx_bump(mmx_gc_heap.allocated_bytes, bytes - slab->bytes);
    } else {
        mmx_gc_idle_pages(slab, slab->start + bytes, end);
        mmx_bump(mmx_gc_heap.freed_bytes, slab->bytes - bytes);
    }
    mmx_bump(mmx_gc_heap.counts[slab->kind].bytes, bytes - slab->bytes);
    slab->bytes = slab->slot_bytes = bytes;
    return true;
}
