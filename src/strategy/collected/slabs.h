/* slabs.h - the collector's heap, which can exist beside any strategy. A slab is a unit of equal
 * slots, or a run with a lone one. Its record and bitmaps lie apart from it.
 *
 * The lock of mmx_gc_heap.keeper guards everything here. */
#ifndef MMX_COLLECTED_SLABS_H
#define MMX_COLLECTED_SLABS_H
#include "base/fault.h"
#include "strategy/segregated/chunks.h"
#include "strategy/segregated/classes.h"
#include "strategy/strategy.h"

/* Classes are the bins of classes.h, up to two slots to a unit. */
#define MMX_GC_CLASS_MAX_BYTES (MMX_UNIT_BYTES / 2)
enum { MMX_GC_CLASSES = 72, MMX_GC_LONE = MMX_GC_CLASSES };

enum mmx_gc_kind {
    MMX_GC_SCANNED, /* these two are mmx_gc_alloc's, and have no tag */
    MMX_GC_LEAF,
    MMX_GC_MALLOC, /* MMX_STRATEGY=gc's, of which free pages become idle one by one */
    MMX_GC_KINDS,
};

struct mmx_gc_slab {
    char *start;         /* of the first slot */
    size_t bytes;        /* of all slots */
    uint64_t reciprocal; /* 0 for a lone slot */
    size_t slot_bytes;
    uint8_t kind, class;
    uint16_t capacity, in_use; /* counts of slots */
    uint16_t first_open_word;  /* no earlier one has a free slot */
    char *run;
    struct mmx_gc_slab *next, **link;
    /* A bit per slot: those in use that marking has not reached, and then all that are in use. */
    uint64_t unmarked[];
};

/* Also read without the lock. */
struct mmx_gc_count {
    size_t blocks, bytes, busy_bytes;
};

struct mmx_gc_heap {
    struct mmx_keeper keeper;
    struct mmx_gc_count counts[MMX_GC_KINDS];
    size_t spare_bytes;     /* empty slabs that wait for the next cycle */
    size_t allocated_bytes; /* ever */
    size_t freed_bytes;     /* ever, by the program itself */
    /* Over all single blocks: no block records its request, so rounding is estimated from these. */
    size_t taken_bytes, slack_bytes;
    /* No slab has ever been outside these. As addresses, they would keep blocks alive. */
    size_t low_unit, end_unit;
};
extern MMX_HIDDEN struct mmx_gc_heap mmx_gc_heap;

static inline void mmx_gc_lock(void) {
    mmx_enter_allocator();
    mmx_lock(&mmx_gc_heap.keeper.lock);
}

static inline void mmx_gc_unlock(void) {
    mmx_unlock(&mmx_gc_heap.keeper.lock);
    mmx_leave_allocator();
}

struct mmx_gc_slot {
    struct mmx_gc_slab *slab; /* NULL if this is no slot */
    size_t index;
};

static inline size_t mmx_gc_words(const struct mmx_gc_slab *slab) {
    return (slab->capacity + 63U) / 64;
}

static inline uint64_t *mmx_gc_used_bits(struct mmx_gc_slab *slab) {
    return slab->unmarked + mmx_gc_words(slab);
}

static inline char *mmx_gc_slot_start(struct mmx_gc_slot slot) {
    return slot.slab->start + slot.index * slot.slab->slot_bytes;
}

/* These two take any address below mmx_gc_heap.end_unit. The slot need not be in use. */
MMX_INLINE struct mmx_gc_slab *mmx_gc_slab_around(const char *address) {
    const struct mmx_leaf *leaf = mmx_leaves[(uintptr_t)address >> 32];
    size_t index = mmx_index_in_leaf(address);
    const struct mmx_sheet *sheet = mmx_likely(leaf) ? leaf->sheets[index / MMX_SHEET_UNITS] : NULL;
    if (mmx_unlikely(!sheet)) return NULL;
    const struct mmx_unit *unit = &sheet->units[index % MMX_SHEET_UNITS];
    if (mmx_unlikely(mmx_peek(unit->keeper) != &mmx_gc_heap.keeper)) return NULL;
    struct mmx_gc_slab *slab = unit->slab;
    return mmx_likely((uintptr_t)address - (uintptr_t)slab->start < slab->bytes) ? slab : NULL;
}

MMX_INLINE struct mmx_gc_slot mmx_gc_slot_around(const char *address) {
    struct mmx_gc_slab *slab = mmx_gc_slab_around(address);
    return (struct mmx_gc_slot){
        slab, slab ? mmx_slot_at((size_t)(address - slab->start), slab->reciprocal) : 0};
}

static inline bool mmx_gc_slot_is_used(struct mmx_gc_slot slot) {
    return mmx_gc_used_bits(slot.slab)[slot.index / 64] >> slot.index % 64 & 1;
}

static inline bool mmx_gc_claim_pages(const struct mmx_gc_slab *slab, char *start, size_t size,
                                      struct mmx_claim *claim) {
    if (!mmx_pages_claim(&mmx_gc_heap.keeper, start, size, claim)) return false;
    mmx_bump(mmx_gc_heap.counts[slab->kind].busy_bytes, claim->busy_bytes);
    return true;
}

static inline void mmx_gc_idle_pages(const struct mmx_gc_slab *slab, const char *start,
                                     const char *end) {
    mmx_bump(mmx_gc_heap.counts[slab->kind].busy_bytes,
             -mmx_pages_idle(&mmx_gc_heap.keeper, start, end));
}

/* `count` may have wrapped below zero. */
static inline void mmx_gc_count_slots(struct mmx_gc_slab *slab, size_t count) {
    slab->in_use = (uint16_t)(slab->in_use + count);
    mmx_bump(mmx_gc_heap.counts[slab->kind].blocks, count);
    mmx_bump(mmx_gc_heap.counts[slab->kind].bytes, count * slab->slot_bytes);
}

char *mmx_gc_run_end(const struct mmx_gc_slab *slab);

/* One with a free slot. These two give NULL if out of memory. */
struct mmx_gc_slab *mmx_gc_slab_open(enum mmx_gc_kind kind, size_t class);
/* Its pages are claimed, and it must be closed next. */
struct mmx_gc_slab *mmx_gc_slab_add_lone(enum mmx_gc_kind kind, const struct mmx_request *request,
                                         struct mmx_claim *claim);

/* When it has become full, and when it has ceased to be. */
void mmx_gc_slab_close(struct mmx_gc_slab *slab);
void mmx_gc_slab_reopen(struct mmx_gc_slab *slab);
bool mmx_gc_slab_is_only_open_one(const struct mmx_gc_slab *slab);
/* Either may follow when it is empty. */
void mmx_gc_slab_remove(struct mmx_gc_slab *slab);
void mmx_gc_slab_keep_as_spare(struct mmx_gc_slab *slab);

/* Visits all but the spares. The visitor may reopen or remove its slab. */
typedef void mmx_gc_slab_visitor(struct mmx_gc_slab *slab, const void *context);
void mmx_gc_each_slab(mmx_gc_slab_visitor *visit, const void *context);

/* Lets go of all but `kept_bytes` of them. */
void mmx_gc_drop_spares(size_t kept_bytes);

/* Takes the lock, and keeps no spare. */
void mmx_gc_heap_give_up(void);

/* These take no lock. */
void mmx_gc_heap_count(struct mmx_census *census);
void mmx_gc_heap_walk(enum mmx_gc_kind kind, const struct mmx_visitor *visitor);

void mmx_gc_heap_each_lock(mmx_lock_action *action);

#endif
