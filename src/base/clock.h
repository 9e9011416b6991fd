/* clock.h - time, without entering a clock_gettime that another preload may have wrapped. */
#ifndef MMX_CLOCK_H
#define MMX_CLOCK_H
#include <stdint.h>

/* Monotonic, in steps of a few milliseconds. Takes no lock, and no system call given a vDSO. */
uint64_t mmx_clock_ms(void);

#endif
