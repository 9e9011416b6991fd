/* peak.h - keeps the snapshot from the moment when the heap was largest, and the timeline. Nothing
 * here blocks. */
#ifndef MMX_PEAK_H
#define MMX_PEAK_H
#include <stdbool.h>
#include <stddef.h>

struct mmx_snapshot;
struct mmx_timeline;

/* Starts watching, or starts afresh in the child of a fork. False if there is no memory for it. */
bool mmx_peak_start(void);

/* For a process that will not report: its heap's growth is only told to children.h. */
void mmx_peak_only_publish(void);

/* Called after each slow-path allocation, from any thread, with no lock held. Two loads and two
 * compares, unless the heap has grown enough for a new snapshot. */
void mmx_peak_note(void);

/* Pages become resident with no call to the allocator, so the `full` level also looks as blocks are
 * freed. `fall_bytes` is how far the live bytes are about to be below their recent height. Returns
 * how many more may be freed before the next look. */
size_t mmx_peak_look(size_t fall_bytes);

/* The highest total so far, to within a step. */
size_t mmx_peak_bytes(void);

struct mmx_history {
    const struct mmx_snapshot *peak; /* its total is never below that of `last` */
    const struct mmx_snapshot *last;
    const struct mmx_timeline *timeline; /* NULL unless the format has one; lacks `last` */
    size_t most_resident_bytes;          /* of the process, over all snapshots */
};

/* Takes a snapshot now, and holds the history still until it is closed. One reader at a time, after
 * mmx_peak_start. Other threads may go on allocating, and the caller may be a signal handler that
 * interrupted any call here. */
struct mmx_history mmx_history_open(void);
void mmx_history_close(void);

#endif
