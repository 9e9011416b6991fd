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

char *mmx_gc_run_end(const struct mmx_gc_slab *slab) {
    return mmx_range_end(mmx_unit_of(slab->run)->run);
}

static void point_units(const struct mmx_gc_slab *slab, void *to) {
    for (char *at = slab->run, *end = mmx_gc_run_end(slab); at < end; at += MMX_UNIT_BYTES)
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
    mmx_gc_idle_pages(slab, slab->run, mmx_gc_run_end(slab));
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
        mmx_max(mmx_gc_heap.end_unit, (uintptr_t)mmx_gc_run_end(slab) >> MMX_UNIT_SHIFT);
    return slab;
}

void mmx_gc_slab_remove(struct mmx_gc_slab *slab) {
    unlist(slab);
    drop_slab(slab);
}

void mmx_gc_slab_keep_as_spare(struct mmx_gc_slab *slab) {
    unlist(slab);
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
    if (kind != MMX_GC_MALLOC && !mmx_gc_claim_pages(slab, slab->run, MMX_UNIT_BYTES, &claim)) {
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

struct mmx_gc_slab *mmx_gc_slab_open(enum mmx_gc_kind kind, size_t class) {
    return open_slabs[kind][class] ? open_slabs[kind][class] : add_class_slab(kind, class);
}

struct mmx_gc_slab *mmx_gc_slab_add_lone(enum mmx_gc_kind kind, const struct mmx_request *request,
                                         struct mmx_claim *claim) {
    /* No lone slot grows past its run, and room costs only addresses. */
    size_t room = request->room > request->size ? 2 * request->room : request->size;
    size_t gap = request->align > MMX_UNIT_BYTES ? request->align - MMX_UNIT_BYTES : 0;
    struct mmx_gc_slab *slab =
        new_slab(kind, 1, gap + room, request->zeroed ? MMX_USE_SPARSE : MMX_USE_UNKNOWN);
    if (!slab) return NULL;
    slab->class = MMX_GC_LONE;
    slab->start = mmx_align_up(slab->run, request->align);
    slab->bytes = slab->slot_bytes = mmx_round_up(request->size, mmx_page_bytes());
    if (mmx_gc_claim_pages(slab, slab->start, slab->bytes, claim)) return slab;
    drop_slab(slab);
    return NULL;
}

void mmx_gc_slab_close(struct mmx_gc_slab *slab) {
    if (slab->class != MMX_GC_LONE) {
        has_filled_slab[slab->class] |= slab->kind == MMX_GC_MALLOC;
        unlist(slab);
    }
    list(slab, &full_slabs);
}

void mmx_gc_slab_reopen(struct mmx_gc_slab *slab) {
    unlist(slab);
    list(slab, open_list(slab));
}

bool mmx_gc_slab_is_only_open_one(const struct mmx_gc_slab *slab) {
    return slab->class != MMX_GC_LONE && !slab->next && *open_list(slab) == slab;
}

static void each_in(struct mmx_gc_slab *slab, mmx_gc_slab_visitor *visit, const void *context) {
    for (struct mmx_gc_slab *next; slab; slab = next) {
        next = slab->next;
        visit(slab, context);
    }
}

void mmx_gc_each_slab(mmx_gc_slab_visitor *visit, const void *context) {
    for (size_t kind = 0; kind < MMX_GC_KINDS; kind++)
        for (size_t class = 0; class < MMX_GC_CLASSES; class ++)
            each_in(open_slabs[kind][class], visit, context);
    each_in(full_slabs, visit, context);
}

static void drop_if_empty(struct mmx_gc_slab *slab, const void *unused) {
    (void)unused;
    if (!slab->in_use) mmx_gc_slab_remove(slab);
}

void mmx_gc_drop_spares(size_t kept_bytes) {
    while (mmx_gc_heap.spare_bytes > kept_bytes) drop_slab(take_spare(MMX_GC_LEAF));
}

void mmx_gc_heap_give_up(void) {
    if (!mmx_peek(books.keeper)) return;
    mmx_gc_lock();
    mmx_gc_drop_spares(0);
    mmx_gc_each_slab(drop_if_empty, NULL);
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
    double slack = (double)mmx_peek(mmx_gc_heap.slack_bytes) /
                   (double)mmx_max(mmx_peek(mmx_gc_heap.taken_bytes), 1);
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
        bool is_live = mmx_gc_slot_is_used(slot);
        mmx_visit(walk->visitor,
                  (struct mmx_piece){.kind = is_live ? MMX_PIECE_LIVE : MMX_PIECE_GAP,
                                     .start = mmx_gc_slot_start(slot),
                                     .size = slab->slot_bytes,
                                     .requested = is_live ? slab->slot_bytes : 0});
    }
}

void mmx_gc_heap_walk(enum mmx_gc_kind kind, const struct mmx_visitor *visitor) {
    mmx_gc_each_slab(walk_slab, &(struct walk){kind, visitor});
}

void mmx_gc_heap_each_lock(mmx_lock_action *action) {
    action(&mmx_gc_heap.keeper.lock);
    action(&books_keeper.lock);
}
