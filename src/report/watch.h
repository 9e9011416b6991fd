/* watch.h - sees each of the program's calls, for the `full` level and for the profile. A process
 * that wants neither never comes here. */
#ifndef MMX_WATCH_H
#define MMX_WATCH_H
#include "report/profile/sampler.h"

/* Set before any thread but the first exists. */
struct mmx_watch {
    bool is_on; /* the fast paths are diverted */
    bool is_exact;
    bool is_sampling;
};
extern MMX_HIDDEN struct mmx_watch mmx_watch;

/* Does what the settings ask, if this process will report. Must precede mmx_dispatch_start. */
void mmx_watch_start(void);

/* In a forked child, which either reports on its own calls or not at all. */
void mmx_watch_restart(void);
void mmx_watch_stop(void);

/* Most calls are of no interest to a profile, and these two say so in a few instructions. The
 * `full` level keeps the count at zero. */
extern MMX_HIDDEN MMX_THREAD_LOCAL ptrdiff_t mmx_unwatched_bytes;

MMX_INLINE bool mmx_watch_wants_allocation(size_t size) {
    return (mmx_unwatched_bytes -= (ptrdiff_t)size) <= 0;
}

MMX_INLINE bool mmx_watch_wants_free(const void *block) {
    return mmx_watch.is_exact || mmx_may_be_sampled(block);
}

/* These follow a yes. The first returns the block. */
void *mmx_watch_allocated(void *block, size_t size);
void mmx_watch_freeing(const void *block);

/* The collector is about to free the block. That is no call of the program's. */
void mmx_watch_collected(const void *block);

void mmx_watch_failed(void);

/* For a realloc of a block to a size: true if it is of no interest, and has been counted. */
MMX_INLINE bool mmx_watch_passes_move(const void *block, size_t size) {
    return (size_t)mmx_unwatched_bytes > size && !mmx_may_be_sampled(block) &&
           !mmx_watch_wants_allocation(size);
}

/* These go around any other. `moved` is NULL if it failed. */
struct mmx_watched_move {
    const void *block;
    size_t requested;
    struct mmx_sample *sample;
};
struct mmx_watched_move mmx_watch_moving(const void *block, size_t size);
void mmx_watch_moved(const struct mmx_watched_move *move, void *moved, size_t size);

#endif
