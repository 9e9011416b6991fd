/* cursors.h - the slots that each thread has set aside for mmx_gc_alloc, and hands out with no
 * lock. A thread can be stopped between any two instructions. The collector therefore changes
 * nothing here, and at every step a slot is either listed in the cursor or held in a register. */
#ifndef MMX_CURSORS_H
#define MMX_CURSORS_H
#include "strategy/collected/slabs.h"

struct mmx_cursor {
    uint64_t ready; /* a bit per slot from `base` on; zeroed, if the kind wants that */
    char *base;
    uint32_t slot_bytes;
    uint32_t next_word; /* of the batch */
    struct mmx_gc_batch batch;
};
_Static_assert(sizeof(struct mmx_cursor) == 128, "a shift finds a class's cursor");

struct mmx_cursors {
    struct mmx_cursor of[MMX_GC_MALLOC][MMX_GC_CLASSES];
    struct mmx_cursors *next, *next_unowned;
};

extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_cursors *mmx_my_cursors;

/* The compiler must have the pointer itself by now, not just the parts to make it from. */
#define mmx_hold_in_register(pointer) __asm__ volatile("" : "+r"(pointer) : : "memory")

MMX_INLINE void *mmx_cursor_take(struct mmx_cursor *cursor) {
    uint64_t ready = cursor->ready;
    char *block = cursor->base + mmx_lowest_bit(ready) * cursor->slot_bytes;
    mmx_hold_in_register(block);
    cursor->ready = ready & (ready - 1);
    return block;
}

/* Makes more slots ready. False if the batch is used up. */
bool mmx_cursor_advance(struct mmx_cursor *cursor);
/* Takes a new batch. The heap's lock is held. False if out of memory. */
bool mmx_cursor_refill(struct mmx_cursor *cursor, enum mmx_gc_kind kind, size_t class);

/* Gives this thread cursors until it ends. No lock is held. False if out of memory. */
bool mmx_cursors_adopt(void);

/* Marks the slots that are set aside, so that they are neither scanned nor freed. Returns their
 * bytes. */
size_t mmx_cursors_mark(void);

#endif
