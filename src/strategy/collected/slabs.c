#include "strategy/collected/slabs.h"
#include "space/arenas.h"
#include <string.h>

struct mmx_gc_heap mmx_gc_heap;

/* Its own keeper, so that every unit of the heap's has a slab. Always locked inside that one. */
static struct mmx_keeper books_keeper;
static struct mmx_chunks books;

static struct mmx_gc_slab *open_slabs[MMX_GC_KINDS][MMX_GC_CLASSES];
static struct mmx_gc_slab *full_slabs, *spare_slabs;
static bool has_filled_slab[MMX_GC_CLASSES]; /* of malloc's */
/* Over all single blocks: no block records its request, so rounding is estimated from these. */
static size_t taken_bytes, slack_bytes;

static void list(struct mmx_gc_slab *slab, struct mmx_gc_slab **head) {
    slab->link = head;
    slab->next = *head;
    if (slab->next) slab->next->link = &slab->next;
    *head = slab;
}

static void unlist(const struct mmx_gc_slab *slab) {
    *slab->link = slab->next;
    if (slab->next) slab->next->link = slab->link;
}

static struct mmx_gc_slab **open_list(const struct mmx_gc_slab *slab) {
    return &open_slabs[slab->kind][slab->class];
}

static bool claim_pages(const struct mmx_gc_slab *slab, char *start, size_t size,
                        struct mmx_claim *claim) {
    if (!mmx_pages_claim(&mmx_gc_heap.keeper, start, size, claim)) return false;
    mmx_bump(mmx_gc_heap.counts[slab->kind].busy_bytes, claim->busy_bytes);
    return true;
}

static void idle_pages(const struct mmx_gc_slab *slab, const char *start, const char *end) {
    mmx_bump(mmx_gc_heap.counts[slab->kind].busy_bytes,
             -mmx_pages_idle(&mmx_gc_heap.keeper, start, end));
}

/* `count` may have wrapped below zero. */
static void count_slots(struct mmx_gc_slab *slab, size_t count) {
    slab->in_use = (uint16_t)(slab->in_use + count);
    mmx_bump(mmx_gc_heap.counts[slab->kind].blocks, count);
    mmx_bump(mmx_gc_heap.counts[slab->kind].bytes, count * slab->slot_bytes);
}

static char *run_end(const struct mmx_gc_slab *slab) {
    return mmx_range_end(mmx_unit_of(slab->run)->run);
}

static void point_units(const struct mmx_gc_slab *slab, void *to) {
    for (char *at = slab->run, *end = run_end(slab); at < end; at += MMX_UNIT_BYTES)
        mmx_unit_of(at)->slab = to;
}

static struct mmx_gc_slab *new_record(size_t capacity) {
    size_t bytes = sizeof(struct mmx_gc_slab) + 2 * sizeof(uint64_t) * ((capacity + 63) / 64);
    struct mmx_claim claim;
    mmx_lock(&books_keeper.lock);
    mmx_poke(books.keeper, &books_keeper);
    books.tag = MMX_TAG_BOOKS;
    struct mmx_gc_slab *slab = mmx_chunks_allocate(&books, bytes, 1, &claim);
    mmx_unlock(&books_keeper.lock);
    if (!slab) return NULL;
    memset(slab, 0, bytes);
    slab->capacity = (uint16_t)capacity;
    return slab;
}

static void delete_record(struct mmx_gc_slab *slab) {
    mmx_lock(&books_keeper.lock);
    mmx_chunks_free(&books, slab);
    mmx_unlock(&books_keeper.lock);
}

/* The slab is in no list. */
static void drop_slab(struct mmx_gc_slab *slab) {
    idle_pages(slab, slab->run, run_end(slab));
    point_units(slab, NULL);
    mmx_run_give(slab->run);
    delete_record(slab);
}

static struct mmx_gc_slab *new_slab(enum mmx_gc_kind kind, size_t capacity, size_t run_bytes,
                                    enum mmx_use use) {
    struct mmx_gc_slab *slab = new_record(capacity);
    if (!slab) return NULL;
    slab->kind = (uint8_t)kind;
    slab->run = mmx_run_take(&mmx_gc_heap.keeper, mmx_round_up(run_bytes, MMX_UNIT_BYTES),
                             kind == MMX_GC_MALLOC ? MMX_TAG_CHOSEN : MMX_TAG_NONE, use);
    if (!slab->run) {
        delete_record(slab);
        return NULL;
    }
    point_units(slab, slab);
    size_t unit = (uintptr_t)slab->run >> MMX_UNIT_SHIFT;
    if (!mmx_gc_heap.low_unit || unit < mmx_gc_heap.low_unit) mmx_gc_heap.low_unit = unit;
    mmx_gc_heap.end_unit =
        mmx_max(mmx_gc_heap.end_unit, (uintptr_t)run_end(slab) >> MMX_UNIT_SHIFT);
    return slab;
}

static void keep_as_spare(struct mmx_gc_slab *slab) {
    mmx_bump(mmx_gc_heap.counts[slab->kind].busy_bytes, -MMX_UNIT_BYTES);
    mmx_bump(mmx_gc_heap.spare_bytes, MMX_UNIT_BYTES);
    list(slab, &spare_slabs);
}

static struct mmx_gc_slab *take_spare(enum mmx_gc_kind kind) {
    struct mmx_gc_slab *slab = spare_slabs;
    unlist(slab);
    slab->kind = (uint8_t)kind;
    mmx_bump(mmx_gc_heap.spare_bytes, -MMX_UNIT_BYTES);
    mmx_bump(mmx_gc_heap.counts[kind].busy_bytes, MMX_UNIT_BYTES);
    return slab;
}

static struct mmx_gc_slab *reuse_spare(enum mmx_gc_kind kind, size_t capacity) {
    if (spare_slabs->capacity == capacity) return take_spare(kind);
    struct mmx_gc_slab *slab = new_record(capacity);
    if (!slab) return NULL;
    struct mmx_gc_slab *spare = take_spare(kind);
    slab->kind = spare->kind;
    slab->run = spare->run;
    point_units(slab, slab);
    delete_record(spare);
    return slab;
}

/* On bench/gc, huge pages saved mmx_gc_alloc a quarter of its time at best, and doubled it where
 * the VM's host had to back them first. */
static enum mmx_use expected_use(enum mmx_gc_kind kind, size_t class) {
    return kind == MMX_GC_MALLOC && has_filled_slab[class] ? MMX_USE_DENSE : MMX_USE_SPARSE;
}

static MMX_NOINLINE struct mmx_gc_slab *add_class_slab(enum mmx_gc_kind kind, size_t class) {
    size_t slot_bytes = mmx_bin_floor(class + 1), capacity = MMX_UNIT_BYTES / slot_bytes;
    struct mmx_gc_slab *slab =
        spare_slabs && kind != MMX_GC_MALLOC
            ? reuse_spare(kind, capacity)
            : new_slab(kind, capacity, MMX_UNIT_BYTES, expected_use(kind, class));
    if (!slab) return NULL;
    struct mmx_claim claim;
    if (kind != MMX_GC_MALLOC && !claim_pages(slab, slab->run, MMX_UNIT_BYTES, &claim)) {
        drop_slab(slab);
        return NULL;
    }
    slab->start = slab->run;
    slab->bytes = capacity * slot_bytes;
    slab->reciprocal = mmx_reciprocal(slot_bytes);
    slab->slot_bytes = slot_bytes;
    slab->class = (uint8_t) class;
    list(slab, open_list(slab));
    return slab;
}

static struct mmx_gc_slab *open_slab(enum mmx_gc_kind kind, size_t class) {
    return open_slabs[kind][class] ? open_slabs[kind][class] : add_class_slab(kind, class);
}

static uint64_t free_bits(struct mmx_gc_slab *slab, size_t word) {
    unsigned last = (unsigned)mmx_min(slab->capacity - word * 64, 64) - 1;
    return ~mmx_gc_used_bits(slab)[word] & mmx_bit_range(0, last);
}

static void count_taken(struct mmx_gc_slab *slab, size_t count) {
    count_slots(slab, count);
    mmx_bump(mmx_gc_heap.allocated_bytes, count * slab->slot_bytes);
    if (slab->in_use < slab->capacity) return;
    if (slab->class != MMX_GC_LONE) {
        has_filled_slab[slab->class] |= slab->kind == MMX_GC_MALLOC;
        unlist(slab);
    }
    list(slab, &full_slabs);
}

static struct mmx_gc_slot take_of_class(enum mmx_gc_kind kind, size_t class,
                                        struct mmx_claim *claim) {
    struct mmx_gc_slab *slab = open_slab(kind, class);
    if (!slab) return (struct mmx_gc_slot){0};
    while (!~mmx_gc_used_bits(slab)[slab->first_open_word]) slab->first_open_word++;
    size_t word = slab->first_open_word;
    struct mmx_gc_slot slot = {slab, word * 64 + mmx_lowest_bit(~mmx_gc_used_bits(slab)[word])};
    return claim_pages(slab, mmx_gc_slot_start(slot), slab->slot_bytes, claim)
               ? slot
               : (struct mmx_gc_slot){0};
}

static MMX_NOINLINE struct mmx_gc_slot
take_lone(enum mmx_gc_kind kind, const struct mmx_request *request, struct mmx_claim *claim) {
    /* No lone slot grows past its run, and room costs only addresses. */
    size_t room = request->room > request->size ? 2 * request->room : request->size;
    size_t gap = request->align > MMX_UNIT_BYTES ? request->align - MMX_UNIT_BYTES : 0;
    struct mmx_gc_slab *slab =
        new_slab(kind, 1, gap + room, request->zeroed ? MMX_USE_SPARSE : MMX_USE_UNKNOWN);
    if (!slab) return (struct mmx_gc_slot){0};
    slab->class = MMX_GC_LONE;
    slab->start = mmx_align_up(slab->run, request->align);
    slab->bytes = slab->slot_bytes = mmx_round_up(request->size, mmx_page_bytes());
    if (claim_pages(slab, slab->start, slab->bytes, claim)) return (struct mmx_gc_slot){slab, 0};
    drop_slab(slab);
    return (struct mmx_gc_slot){0};
}

/* Rounding up to a class keeps a size a multiple of its alignment. */
struct mmx_gc_slot mmx_gc_slot_take(enum mmx_gc_kind kind, const struct mmx_request *request,
                                    struct mmx_claim *claim) {
    size_t bytes = mmx_round_up(request->room, request->align);
    struct mmx_gc_slot slot = bytes > MMX_GC_CLASS_MAX_BYTES
                                  ? take_lone(kind, request, claim)
                                  : take_of_class(kind, mmx_bin_of(bytes - 1), claim);
    if (!slot.slab) return slot;
    mmx_gc_used_bits(slot.slab)[slot.index / 64] |= (uint64_t)1 << slot.index % 64;
    count_taken(slot.slab, 1);
    mmx_bump(taken_bytes, slot.slab->slot_bytes);
    mmx_bump(slack_bytes, slot.slab->slot_bytes - request->size + (kind == MMX_GC_MALLOC));
    return slot;
}

bool mmx_gc_batch_take(enum mmx_gc_kind kind, size_t class, struct mmx_gc_batch *batch) {
    struct mmx_gc_slab *slab = open_slab(kind, class);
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

static bool is_used(struct mmx_gc_slot slot) {
    return mmx_gc_used_bits(slot.slab)[slot.index / 64] >> slot.index % 64 & 1;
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
    return is_start && is_used(*slot);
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

static void idle_free_pages(struct mmx_gc_slab *slab, size_t offset, size_t end) {
    for (offset = mmx_round_down(offset, mmx_page_bytes()); offset < end;
         offset += mmx_page_bytes())
        if (is_page_free(slab, offset))
            idle_pages(slab, slab->start + offset, slab->start + offset + mmx_page_bytes());
}

/* A class's only open slab stays, so that a loop of malloc and free does not churn runs. */
void mmx_gc_slot_give(struct mmx_gc_slot slot) {
    struct mmx_gc_slab *slab = slot.slab;
    bool was_full = slab->in_use == slab->capacity;
    mmx_gc_used_bits(slab)[slot.index / 64] &= ~((uint64_t)1 << slot.index % 64);
    count_slots(slab, (size_t)-1);
    mmx_bump(mmx_gc_heap.freed_bytes, slab->slot_bytes);
    if (slab->class == MMX_GC_LONE) mmx_huge_observe(slab->start, slab->bytes);
    if (!slab->in_use && (slab->class == MMX_GC_LONE || slab->next || *open_list(slab) != slab)) {
        unlist(slab);
        return drop_slab(slab);
    }
    slab->first_open_word = (uint16_t)mmx_min(slab->first_open_word, slot.index / 64);
    if (slab->kind == MMX_GC_MALLOC)
        idle_free_pages(slab, slot.index * slab->slot_bytes, (slot.index + 1) * slab->slot_bytes);
    if (!was_full) return;
    unlist(slab);
    list(slab, open_list(slab));
}

bool mmx_gc_slot_fit(struct mmx_gc_slot slot, size_t size) {
    struct mmx_gc_slab *slab = slot.slab;
    size_t bytes = mmx_round_up(size, mmx_page_bytes());
    if (bytes > (size_t)(run_end(slab) - slab->start)) return false;
    char *end = slab->start + slab->bytes;
    if (bytes > slab->bytes) {
        struct mmx_claim claim;
        if (!claim_pages(slab, end, bytes - slab->bytes, &claim)) return false;
        mmx_pages_zero(end, bytes - slab->bytes, &claim);
        mmx_bump(mmx_gc_heap.allocated_bytes, bytes - slab->bytes);
    } else {
        idle_pages(slab, slab->start + bytes, end);
        mmx_bump(mmx_gc_heap.freed_bytes, slab->bytes - bytes);
    }
    mmx_bump(mmx_gc_heap.counts[slab->kind].bytes, bytes - slab->bytes);
    slab->bytes = slab->slot_bytes = bytes;
    return true;
}

/* `visit` may move the slab to an open list, or drop it. */
static void each_in(struct mmx_gc_slab *slab, void (*visit)(struct mmx_gc_slab *, const void *),
                    const void *context) {
    for (struct mmx_gc_slab *next; slab; slab = next) {
        next = slab->next;
        visit(slab, context);
    }
}

static void each_slab(void (*visit)(struct mmx_gc_slab *, const void *), const void *context) {
    for (size_t kind = 0; kind < MMX_GC_KINDS; kind++)
        for (size_t class = 0; class < MMX_GC_CLASSES; class ++)
            each_in(open_slabs[kind][class], visit, context);
    each_in(full_slabs, visit, context);
}

static void unmark(struct mmx_gc_slab *slab, const void *unused) {
    (void)unused;
    memcpy(slab->unmarked, mmx_gc_used_bits(slab), mmx_gc_words(slab) * sizeof(uint64_t));
}

void mmx_gc_unmark_all(void) {
    each_slab(unmark, NULL);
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
    count_slots(slab, -count);
    slab->first_open_word = 0;
    if (!slab->in_use) {
        unlist(slab);
        return is_mallocs || slab->class == MMX_GC_LONE ? drop_slab(slab) : keep_as_spare(slab);
    }
    if (is_mallocs) idle_free_pages(slab, 0, slab->bytes);
    if (!was_full) return;
    unlist(slab);
    list(slab, open_list(slab));
}

void mmx_gc_sweep(forgetter *forget) {
    each_slab(sweep, &forget);
}

static void drop_if_empty(struct mmx_gc_slab *slab, const void *unused) {
    (void)unused;
    if (slab->in_use) return;
    unlist(slab);
    drop_slab(slab);
}

void mmx_gc_drop_spares(size_t kept_bytes) {
    while (mmx_gc_heap.spare_bytes > kept_bytes) drop_slab(take_spare(MMX_GC_LEAF));
}

void mmx_gc_heap_give_up(void) {
    if (!mmx_peek(books.keeper)) return;
    mmx_gc_lock();
    mmx_gc_drop_spares(0);
    each_slab(drop_if_empty, NULL);
    mmx_lock(&books_keeper.lock);
    mmx_chunks_drop_spare(&books);
    mmx_unlock(&books_keeper.lock);
    mmx_gc_unlock();
}

void mmx_gc_heap_count(struct mmx_census *census) {
    if (!mmx_peek(books.keeper)) return;
    struct mmx_size_totals row = {.most_bytes = SIZE_MAX};
    for (const struct mmx_gc_count *count = mmx_gc_heap.counts;
         count < mmx_gc_heap.counts + MMX_GC_KINDS; count++) {
        size_t bytes = mmx_peek(count->bytes);
        row.blocks += mmx_peek(count->blocks);
        row.requested += bytes;
        row.holes += mmx_max(mmx_peek(count->busy_bytes), bytes) - bytes;
    }
    double slack = (double)mmx_peek(slack_bytes) / (double)mmx_max(mmx_peek(taken_bytes), 1);
    row.rounding = mmx_min(
        (size_t)(slack * (double)mmx_peek(mmx_gc_heap.counts[MMX_GC_MALLOC].bytes)), row.requested);
    row.requested -= row.rounding;
    mmx_census_add(census, row);
    census->is_split_estimated |= row.blocks > 0;
    census->metadata += mmx_peek(books.busy_bytes);
    census->cached += mmx_peek(mmx_gc_heap.spare_bytes);
    census->idle_drift +=
        mmx_peek(mmx_gc_heap.keeper.idle_drift) + mmx_peek(books_keeper.idle_drift);
}

struct walk {
    enum mmx_gc_kind kind;
    const struct mmx_visitor *visitor;
};

static void walk_slab(struct mmx_gc_slab *slab, const void *context) {
    const struct walk *walk = context;
    if (slab->kind != walk->kind) return;
    for (struct mmx_gc_slot slot = {slab, 0}; slot.index < slab->capacity; slot.index++) {
        bool is_live = is_used(slot);
        mmx_visit(walk->visitor,
                  (struct mmx_piece){.kind = is_live ? MMX_PIECE_LIVE : MMX_PIECE_GAP,
                                     .start = mmx_gc_slot_start(slot),
                                     .size = slab->slot_bytes,
                                     .requested = is_live ? slab->slot_bytes : 0});
    }
}

void mmx_gc_heap_walk(enum mmx_gc_kind kind, const struct mmx_visitor *visitor) {
    each_slab(walk_slab, &(struct walk){kind, visitor});
}

void mmx_gc_heap_each_lock(mmx_lock_action *action) {
    action(&mmx_gc_heap.keeper.lock);
    action(&books_keeper.lock);
}
