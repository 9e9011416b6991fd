/* slots.h - where the debug strategy puts blocks. A slot is a block with guard bytes on both sides.
 * A slab is a unit of equal slots, or a run with a lone one. What is known about a block lies apart
 * from it, where the program's overruns do not reach.
 *
 * The lock of mmx_debug_keeper guards everything here. */
#ifndef MMX_DEBUG_SLOTS_H
#define MMX_DEBUG_SLOTS_H
#include "base/stack/store.h"
#include "space/pages.h"
#include "space/request.h"
#include "strategy/debug/debug.h"
#include "strategy/segregated/classes.h"

enum mmx_slot_state { MMX_SLOT_FREE, MMX_SLOT_LIVE, MMX_SLOT_QUARANTINED };

/* A free slot keeps the record of its last block. */
struct mmx_record {
    size_t size : 48;
    size_t align_shift : 8;
    size_t state : 4;
    size_t family : 4;
    const struct mmx_stack *allocated_at, *freed_at; /* NULL if there was no room for them */
    union {
        char *next_quarantined;       /* the start of that slot */
        struct mmx_record *next_free; /* in the same slab */
    };
};

struct mmx_debug_slab {
    char *start; /* of the first slot */
    size_t slot_bytes;
    uint64_t reciprocal;  /* 0 for a lone slot */
    uint32_t front_bytes; /* from a slot's start to its block, before aligning */
    uint16_t class;
    uint16_t capacity, ever_used, in_use; /* counts of slots */
    bool is_sealed;                       /* the whole run is inaccessible */
    char *guard_page;                     /* or NULL */
    struct mmx_record *first_free;
    char *run;
    struct mmx_debug_slab *next, **link;
    uint16_t page_users[MMX_UNIT_BYTES / (4 * MMX_KIB)]; /* slots in use; not for a lone one */
    struct mmx_record records[];
};

struct mmx_slot {
    struct mmx_debug_slab *slab;
    struct mmx_record *record; /* NULL if this is no slot */
};

extern MMX_HIDDEN struct mmx_keeper mmx_debug_keeper;

static inline bool mmx_slot_is_lone(struct mmx_slot slot) {
    return !slot.slab->reciprocal;
}

static inline char *mmx_slot_start(struct mmx_slot slot) {
    return slot.slab->start + (size_t)(slot.record - slot.slab->records) * slot.slab->slot_bytes;
}

static inline char *mmx_slot_block(struct mmx_slot slot) {
    return mmx_align_up(mmx_slot_start(slot) + slot.slab->front_bytes,
                        (size_t)1 << slot.record->align_shift);
}

static inline char *mmx_slot_end(struct mmx_slot slot) {
    return mmx_slot_start(slot) + slot.slab->slot_bytes;
}

static inline struct mmx_slot mmx_slab_slot(struct mmx_debug_slab *slab, size_t index) {
    return (struct mmx_slot){slab, &slab->records[index]};
}

MMX_INLINE void mmx_slot_prefetch(struct mmx_slot slot) {
    __builtin_prefetch(slot.record, 1);
    __builtin_prefetch(mmx_slot_start(slot), 1);
    __builtin_prefetch(mmx_slot_end(slot) - 1, 1);
}

/* The slot that holds any address, if it has ever been used. A lone slot answers for its run. */
MMX_INLINE struct mmx_slot mmx_slot_around(const void *address) {
    if (mmx_tag_of(address) != MMX_TAG_CHOSEN) return (struct mmx_slot){0};
    struct mmx_debug_slab *slab = mmx_unit_of(address)->slab;
    size_t index = mmx_slot_at((uintptr_t)address - (uintptr_t)slab->start, slab->reciprocal);
    return index < slab->ever_used ? mmx_slab_slot(slab, index) : (struct mmx_slot){0};
}

/* A live slot whose record has the size and the alignment, or none if out of memory. A guard page
 * is only a wish. `claim` says how much of the block may not be zero. */
struct mmx_slot mmx_slot_take(const struct mmx_request *request, bool wants_guard_page,
                              struct mmx_claim *claim);
void mmx_slot_give(struct mmx_slot slot);

/* The largest block that could start where this one does. */
size_t mmx_slot_room(struct mmx_slot slot);
/* Makes a lone slot end soon after the first `size` bytes of its block. Only growing can fail. */
bool mmx_slot_fit(struct mmx_slot slot, size_t size);
/* Makes a slot that has a guard page inaccessible, if the kernel agrees. */
void mmx_slot_seal(struct mmx_slot slot);

void mmx_slots_start(void);
/* How many there may be at a time. */
size_t mmx_guard_pages_allowed(void);

/* Visits every slot that has been used. */
void mmx_slots_each(void (*visit)(struct mmx_slot slot, const void *context), const void *context);
void mmx_slots_drop_spare(void);

/* Busy pages, of slots and of records. These two need no lock. */
size_t mmx_slots_busy_bytes(void);
size_t mmx_slots_record_bytes(void);

#endif
