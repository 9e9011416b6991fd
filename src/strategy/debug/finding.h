/* finding.h - tells the user about a bug, with the stacks that explain it, and aborts. */
#ifndef MMX_DEBUG_FINDING_H
#define MMX_DEBUG_FINDING_H
#include "strategy/debug/slots.h"

#define MMX_FAULT_PHRASE_BYTES 96
/* As a `call`, from the handler of SIGSEGV. */
#define MMX_BY_GUARD_PAGE "a guard page"

/* The lock is held, and is opened first, since a handler of SIGABRT may allocate. `fault` is a
 * phrase, and `call` is who found it. */
MMX_COLD _Noreturn void mmx_finding(struct mmx_slot slot, const char *call, const char *fault);
/* Adds where `address` lies, counted from the block's start. */
MMX_COLD _Noreturn void mmx_finding_at(struct mmx_slot slot, const char *call, const char *fault,
                                       const void *address);

/* Prints the caller's stack, for a fault that no block is known for. */
void mmx_finding_add_stack(const char *call);

#endif
