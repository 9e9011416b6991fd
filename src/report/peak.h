/* peak.h - keeps the totals from the moment when the heap was largest. Nothing here blocks. */
#ifndef MMX_PEAK_H
#define MMX_PEAK_H
#include <stdbool.h>

struct mmx_snapshot;

/* Starts watching, or starts afresh in the child of a fork. False if there is no memory for it. */
bool mmx_peak_start(void);

/* For a process that will not report after all. */
void mmx_peak_stop(void);

/* Called after each slow-path allocation, from any thread, with no lock held. Two loads and two
 * compares, unless the heap has grown enough for a new snapshot. */
void mmx_peak_note(void);

struct mmx_history {
    const struct mmx_snapshot *peak; /* its total is never below that of `last` */
    const struct mmx_snapshot *last;
};

/* Takes the last snapshot and stops watching. Call it once, after mmx_peak_start. Other threads may
 * go on allocating, and the caller may be a signal handler that interrupted mmx_peak_note. */
struct mmx_history mmx_peak_finish(void);

#endif
