/* capture.h - unwinds and stores the caller's stack, fast enough for every malloc and free. */
#ifndef MMX_CAPTURE_H
#define MMX_CAPTURE_H
#include "base/stack/store.h"

#define MMX_CAPTURE_DEPTH 12

/* As mmx_stack_store of what mmx_unwind gives. No lock is held. */
const struct mmx_stack *mmx_capture(mmx_supplier *supply);

/* Lets that remember its work. The caller must from then on report every block that is freed: that
 * is how we learn that a library has gone. */
void mmx_capture_start(void);
void mmx_capture_note_free(const void *block);

#endif
