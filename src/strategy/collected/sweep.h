/* sweep.h - what comes before and after marking. The world is stopped. */
#ifndef MMX_COLLECTED_SWEEP_H
#define MMX_COLLECTED_SWEEP_H
#include "strategy/collected/slabs.h"

void mmx_gc_unmark_all(void);
/* Frees what is unmarked. `forget` may be NULL, and is shown each such block of malloc's first. */
void mmx_gc_sweep(void (*forget)(const void *block));

#endif
