/* cursors.h - the slots that each thread has set aside for mmx_gc_alloc, and hands out with no
 * lock. A thread can be stopped between any two instructions. The collector therefore changes
 * nothing here, and at every step a slot is either listed here or held in a register. */
#ifndef MMX_CURSORS_H
#define MMX_CURSORS_H
#include "strategy/collected/slabs.h"

/* Zeroed, unless it is a leaf. NULL if this thread has none left. */
void *mmx_cursor_take(enum mmx_gc_kind kind, size_t class);
/* Sets more aside, after that has failed. False if out of memory. */
bool mmx_cursor_refill(enum mmx_gc_kind kind, size_t class);

/* Marks the slots that are set aside, so that they are neither scanned nor freed. Returns their
 * bytes. Every lock is held. */
size_t mmx_cursors_mark(void);

#endif
