/* signals.h - the calling thread's signal mask. A set is as the kernel's: bit 0 is signal 1. */
#ifndef MMX_SIGNALS_H
#define MMX_SIGNALS_H
#include <stdint.h>

/* Returns the mask as it was. */
uint64_t mmx_signals_block(uint64_t signals);
void mmx_signals_restore(uint64_t mask);

/* SIGRTMIN. Not for use inside a signal handler. */
int mmx_signal_first_real_time(void);

#endif
