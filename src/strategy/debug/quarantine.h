/* quarantine.h - keeps freed slots from reuse, oldest out first, and checks them as they leave. The
 * lock is held. */
#ifndef MMX_DEBUG_QUARANTINE_H
#define MMX_DEBUG_QUARANTINE_H
#include "strategy/debug/slots.h"

/* Findings about the slots that leave are in the name of `call`. */
void mmx_quarantine_add(struct mmx_slot slot, const char *call);
void mmx_quarantine_empty(const char *call);

/* Needs no lock. */
size_t mmx_quarantine_bytes(void);

#endif
