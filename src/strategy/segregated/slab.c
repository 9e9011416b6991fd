#include "strategy/segregated/slab.h"
#include "base/fault.h"
#include "space/arenas.h"
#include "strategy/segregated/classes.h"
#include <string.h>

/* A slab that lost pages has its frees checked against the bitmap, until this many show it to be
 * in use again. */
enum { CHECKED_FREES = 64 };

/* Blocks that are freed in random order each miss the cache in a different bitmap. */
enum { PREFETCH_DISTANCE = 8 };

static size_t slot_of(const struct mmx_slab *slab, const void *block) {
    return mmx_slot_at((uintptr_t)block - (uintptr_t)slab->start, slab->reciprocal);
}

static char *run_of(const struct mmx_slab *slab) {
    return mmx_align_down(slab->start, MMX_UNIT_BYTES);
}

static size_t run_bytes(size_t block_bytes) {
    return mmx_round_up(block_bytes * MMX_MIN_SLOTS, MMX_UNIT_BYTES);
}

static void set_units(char *run, size_t bytes, struct mmx_slab *slab) {
    for (char *unit = run; unit < run + bytes; unit += MMX_UNIT_BYTES)
        mmx_unit_of(unit)->slab = slab;
}

static bool is_free(const struct mmx_slab *slab, size_t slot) {
    return slab->free_bits[slot / 64] >> slot % 64 & 1;
}

static void link_last(struct mmx_slabs *slabs, struct mmx_slab *slab) {
    struct mmx_slab *first = slabs->open;
    slab->next = first ? first : slab;
    slab->previous = first ? first->previous : slab;
    slab->previous->next = slab->next->previous = slab;
    if (!first) mmx_poke(slabs->open, slab);
}

static void unlink_slab(struct mmx_slabs *slabs, struct mmx_slab *slab) {
    slab->previous->next = slab->next;
    slab->next->previous = slab->previous;
    if (slabs->open == slab) mmx_poke(slabs->open, slab->next == slab ? NULL : slab->next);
}

static void add_slab(struct mmx_local_heap *heap, size_t class) {
    struct mmx_slabs *slabs = &heap->slabs[class];
    size_t block_bytes = mmx_class_bytes(class);
    size_t bytes = run_bytes(block_bytes);
    size_t words = (bytes / block_bytes + 63) / 64;
    struct mmx_slab *slab = mmx_books_allocate(heap, sizeof *slab + words * sizeof(uint64_t));
    if (!slab) return;
    /* A class that has filled one slab is likely to fill another. */
    enum mmx_use use = block_bytes >= MMX_MAY_BE_SPARSE_BYTES ? MMX_USE_UNKNOWN
                       : slabs->out_blocks                    ? MMX_USE_DENSE
                                                              : MMX_USE_SPARSE;
    char *run = mmx_run_take(&heap->keeper, bytes, mmx_class_tag(class), use);
    if (!run) return mmx_chunks_free(&heap->books, slab);

    size_t skipped = (block_bytes - (uintptr_t)run % block_bytes) % block_bytes;
    size_t slots = (bytes - skipped) / block_bytes;
    *slab = (struct mmx_slab){.start = run + skipped,
                              .reciprocal = mmx_reciprocal(block_bytes),
                              .block_bytes = (uint32_t)block_bytes,
                              .class = (uint16_t) class,
                              .slots = (uint16_t)slots};
    memset(slab->free_bits, 0xff, words * sizeof(uint64_t));
    slab->free_bits[(slots - 1) / 64] = mmx_bit_range(0, (slots - 1) % 64);
    set_units(run, bytes, slab);
    link_last(slabs, slab);
    mmx_class_publish(class);
}

static void drop_slab(struct mmx_local_heap *heap, struct mmx_slab *slab) {
    unlink_slab(&heap->slabs[slab->class], slab);
    set_units(run_of(slab), run_bytes(slab->block_bytes), NULL);
    mmx_run_give(run_of(slab));
    mmx_chunks_free(&heap->books, slab);
}

static bool all_free(const struct mmx_slab *slab, size_t first, size_t last) {
    uint64_t wanted = ~(uint64_t)0 << first % 64;
    for (size_t word = first / 64; word < last / 64; word++, wanted = ~(uint64_t)0)
        if (~slab->free_bits[word] & wanted) return false;
    return !(~slab->free_bits[last / 64] & wanted & mmx_bit_range(0, last % 64));
}

static unsigned free_pages(const struct mmx_slab *slab, char *unit) {
    unsigned busy = mmx_busy_pages(mmx_unit_of(unit));
    if (!slab->out) return busy;
    unsigned pages = 0;
    for (; busy; busy &= busy - 1) {
        char *page = unit + ((size_t)mmx_lowest_bit(busy) << mmx_page_shift);
        size_t first = page < slab->start ? 0 : slot_of(slab, page);
        size_t last = mmx_min(slot_of(slab, page + mmx_page_bytes() - 1), slab->slots - 1U);
        if (all_free(slab, first, last)) pages |= busy & -busy;
    }
    return pages;
}

/* Reviewing at every quarter costs a slab O(log n) reviews as it empties. */
static void plan_review(struct mmx_slab *slab) {
    slab->review_at = (uint16_t)(slab->out * 3 / 4);
}

static void review(struct mmx_local_heap *heap, struct mmx_slab *slab) {
    struct mmx_slabs *slabs = &heap->slabs[slab->class];
    char *end = run_of(slab) + run_bytes(slab->block_bytes);
    for (char *unit = run_of(slab); unit < end; unit += MMX_UNIT_BYTES) {
        unsigned pages = free_pages(slab, unit);
        if (pages) mmx_bump(slabs->busy_bytes, -mmx_unit_idle(&heap->keeper, unit, pages));
    }
    plan_review(slab);
    /* A class keeps its only open slab, so that a loop does not churn units. */
    if (!slab->out && slab->next != slab) drop_slab(heap, slab);
}

/* Fills `blocks` from the end down. The slab has that many free slots. */
static void take_slots(struct mmx_slab *slab, void **blocks, size_t count) {
    size_t block_bytes = slab->block_bytes;
    size_t word = slab->first_word;
    for (void **entry = blocks + count;; word++) {
        uint64_t bits = slab->free_bits[word];
        char *row = slab->start + word * 64 * block_bytes;
        for (; bits && entry != blocks; bits &= bits - 1)
            *--entry = row + mmx_lowest_bit(bits) * block_bytes;
        slab->free_bits[word] = bits;
        if (entry == blocks) break;
    }
    slab->first_word = (uint16_t)word;
}

static void untake_slots(struct mmx_slab *slab, void *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) mmx_slab_flip(blocks[i]);
    slab->first_word = 0;
}

/* Blocks come in address order, and only ones that are out lie between them. */
static bool claim_slots(struct mmx_local_heap *heap, struct mmx_slab *slab, char *lowest,
                        const char *highest) {
    struct mmx_claim claim;
    if (!mmx_pages_claim(&heap->keeper, lowest, (size_t)(highest - lowest) + slab->block_bytes,
                         &claim))
        return false;
    mmx_bump(heap->slabs[slab->class].busy_bytes, claim.busy_bytes);
    return true;
}

static bool take_from(struct mmx_local_heap *heap, struct mmx_slab *slab, void **blocks,
                      size_t count) {
    take_slots(slab, blocks, count);
    if (!claim_slots(heap, slab, blocks[count - 1], blocks[0])) {
        untake_slots(slab, blocks, count);
        return false;
    }
    slab->out += (uint16_t)count;
    plan_review(slab);
    if (slab->out == slab->slots) unlink_slab(&heap->slabs[slab->class], slab);
    return true;
}

size_t mmx_slabs_take(struct mmx_local_heap *heap, size_t class, size_t size, void **blocks,
                      size_t count) {
    struct mmx_slabs *slabs = &heap->slabs[class];
    size_t missing = count;
    mmx_lock(&heap->keeper.lock);
    /* A new slab's first refill falls in step with any period that divides its slots. */
    bool is_fair_sample = slabs->open || !slabs->sampled_blocks;
    if (!slabs->open) add_slab(heap, class);
    for (struct mmx_slab *slab; missing && (slab = slabs->open);) {
        size_t part = mmx_min(missing, (size_t)slab->slots - slab->out);
        if (!take_from(heap, slab, blocks + missing - part, part)) {
            mmx_poke(slabs->open, slab->next); /* at the limit, another slab may need no new page */
            break;
        }
        missing -= part;
    }
    count -= missing;
    mmx_bump(slabs->out_blocks, count);
    if (is_fair_sample) {
        mmx_bump(slabs->sampled_blocks, count);
        mmx_bump(slabs->sampled_slack_bytes, count * (mmx_class_bytes(class) - size));
    }
    mmx_unlock(&heap->keeper.lock);
    if (missing) memmove(blocks, blocks + missing, count * sizeof *blocks);
    return count;
}

/* Frees the leading blocks that lie in `slab`, and returns the next. */
static void *const *return_to(struct mmx_local_heap *heap, struct mmx_slab *slab,
                              void *const *blocks, void *const *end) {
    struct mmx_slabs *slabs = &heap->slabs[slab->class];
    void *const *entry = blocks;
    uintptr_t start = (uintptr_t)slab->start;
    size_t used_bytes = (size_t)slab->slots * slab->block_bytes;
    uint64_t reciprocal = slab->reciprocal;
    size_t first_word = slab->first_word;
    for (size_t offset; entry != end && (offset = (uintptr_t)*entry - start) < used_bytes;
         entry++) {
        size_t slot = mmx_slot_at(offset, reciprocal);
        if (mmx_unlikely(is_free(slab, slot))) mmx_fault("free", *entry, MMX_FAULT_FREED);
        slab->free_bits[slot / 64] |= (uint64_t)1 << slot % 64;
        first_word = mmx_min(first_word, slot / 64);
    }
    if (mmx_unlikely(entry == blocks)) mmx_fault("free", *entry, MMX_FAULT_INTERIOR);
    slab->first_word = (uint16_t)first_word;
    if (slab->out == slab->slots) link_last(slabs, slab);
    slab->out -= (uint16_t)(entry - blocks);
    mmx_bump(slabs->out_blocks, -(size_t)(entry - blocks));
    if (slab->out <= slab->review_at) review(heap, slab);
    return entry;
}

/* The word is right for slabs of one unit; the others have only a few. */
static void prefetch_books(const void *block, uint64_t reciprocal) {
    const char *slab = (const char *)mmx_slab_of(block);
    size_t slot = mmx_slot_at((uintptr_t)block % MMX_UNIT_BYTES, reciprocal);
    __builtin_prefetch(slab);
    __builtin_prefetch(slab + sizeof(struct mmx_slab) + slot / 8);
}

void mmx_slabs_return(size_t class, void *const *blocks, size_t count) {
    struct mmx_local_heap *heap = NULL;
    for (void *const *end = blocks + count; blocks != end;) {
        struct mmx_unit *unit = mmx_unit_of(*blocks);
        struct mmx_slab *slab = unit->slab;
        /* Only a double free that went unnoticed lets a slab go while we have one of its blocks. */
        if (mmx_unlikely(!slab || slab->class != class))
            mmx_fault("free", *blocks, MMX_FAULT_FREED);
        if (end - blocks > PREFETCH_DISTANCE)
            prefetch_books(blocks[PREFETCH_DISTANCE], slab->reciprocal);
        heap = mmx_switch_heap(heap, (struct mmx_local_heap *)mmx_peek(unit->keeper));
        blocks = return_to(heap, slab, blocks, end);
    }
    mmx_switch_heap(heap, NULL);
}

void mmx_slabs_drop_empty(struct mmx_local_heap *heap) {
    /* An empty slab is kept only while it is alone, so later ones are behind it. */
    for (size_t class = 0; heap->slabs && class < mmx_classes.count; class ++) {
        struct mmx_slab *slab = heap->slabs[class].open;
        if (slab && !slab->out) drop_slab(heap, slab);
    }
}

void mmx_slab_check_out(const void *block, const char *call) {
    struct mmx_local_heap *heap = mmx_switch_heap(NULL, mmx_local_heap_of(block));
    struct mmx_slab *slab = mmx_slab_of(block);
    size_t slot = slab ? slot_of(slab, block) : 0;
    bool is_interior = slab && (slot >= slab->slots || !mmx_starts_slot(block, slab->reciprocal));
    bool is_out = slab && !is_interior && !is_free(slab, slot);
    if (is_out && mmx_tag_of(block) == MMX_TAG_SLAB && ++slab->checked_frees % CHECKED_FREES == 0)
        mmx_set_tag(block, mmx_class_tag(slab->class));
    mmx_switch_heap(heap, NULL);
    if (!is_out) mmx_fault(call, block, is_interior ? MMX_FAULT_INTERIOR : MMX_FAULT_FREED);
}

void mmx_slab_flip(const void *block) {
    struct mmx_slab *slab = mmx_slab_of(block);
    size_t slot = slot_of(slab, block);
    slab->free_bits[slot / 64] ^= (uint64_t)1 << slot % 64;
}

void mmx_slab_walk(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    const struct mmx_slab *slab = mmx_slab_of(run->start);
    size_t size = slab->block_bytes;
    for (size_t slot = 0; slot < slab->slots; slot++) {
        bool live = !is_free(slab, slot);
        mmx_visit(visitor,
                  (struct mmx_piece){live ? MMX_PIECE_LIVE : MMX_PIECE_GAP,
                                     slab->start + slot * size, size, 0, live ? size : 0, 0});
    }
}
