/* clock.h - time, without entering a clock_gettime that another preload may have wrapped. */
#ifndef MMX_CLOCK_H
#define MMX_CLOCK_H
#include <stdint.h>

/* Monotonic, in steps of a few milliseconds. Takes no lock, and no system call given a vDSO. */
uint64_t mmx_clock_ms(void);

/* Monotonic and precise, for a few times the cost. */
uint64_t mmx_clock_ns(void);

/* Since 1970. A system call. */
uint64_t mmx_clock_unix_ms(void);

/* A signal may cut it short. */
void mmx_clock_sleep_ms(uint64_t ms);

/* Sleeps for at most `ms`, while `*word` is zero; mmx_clock_wake sets it and ends the sleep. */
void mmx_clock_sleep_until_woken(uint32_t *word, uint64_t ms);
/* Safe in a signal handler. */
void mmx_clock_wake(uint32_t *word);

#endif
