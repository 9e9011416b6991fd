/* paint.h - the bytes that a program must neither rely on nor change. The lock is held, except for
 * the first two. */
#ifndef MMX_DEBUG_PAINT_H
#define MMX_DEBUG_PAINT_H
#include "strategy/debug/slots.h"

/* Only the start of a big range, so that pages which the program never touches stay untouched. */
void mmx_paint_junk(char *start, size_t size);
/* For a freed block that is in no slot. */
void mmx_paint_freed(char *start, size_t size);
/* All of a live slot but its block. */
void mmx_paint_guards(struct mmx_slot slot);
/* All of a slot that enters the quarantine. */
void mmx_paint_poison(struct mmx_slot slot);

/* Aborts in the name of `call` if the guards or the poison have changed. */
void mmx_paint_check(struct mmx_slot slot, const char *call);

#endif
