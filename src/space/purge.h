/* purge.h - releases idle pages to the kernel, highest address first: those are reused last.
 * Callers hold no lock of a keeper. */
#ifndef MMX_PURGE_H
#define MMX_PURGE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Leaves at most `max_idle_bytes` idle, and spends idle pages before the heap sets a new peak. */
void mmx_purge_excess(size_t max_idle_bytes);

/* A sweep releases what has been idle for MMX_RELEASE_MS at the time `now_ms`, which also stamps
 * pages from here on. One thread at a time starts and steps it. */
void mmx_purge_start_sweep(uint64_t now_ms);
/* Does a bounded part of the sweep. True once it is finished. */
bool mmx_purge_step_sweep(void);

/* Releases every idle page. True if there were any. */
bool mmx_purge_all(void);

#endif
