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

void mmx_gc_unmark_all(void);
/* Frees what is unmarked. `forget` may be NULL, and is shown each such block of malloc's first. */
void mmx_gc_sweep(void (*forget)(const void *block));
/* Lets go of all but `kept_bytes` of them. */
void mmx_gc_drop_spares(size_t kept_bytes);

/* Takes the lock, and keeps no spare. */
void mmx_gc_heap_give_up(void);

/* These take no lock. */
void mmx_gc_heap_count(struct mmx_census *census);
void mmx_gc_heap_walk(enum mmx_gc_kind kind, const struct mmx_visitor *visitor);

void mmx_gc_heap_each_lock(mmx_lock_action *action);

#endif
