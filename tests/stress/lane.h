/* lane.h - a stock of blocks, worked on by one short-lived thread after another. */
#ifndef STRESS_LANE_H
#define STRESS_LANE_H
#include "stress/block.h"
#include <pthread.h>
#include <stdbool.h>

enum { LANE_BLOCKS = 4096 };

enum tally { OPERATIONS, LIVE_BYTES, THREADS, TRADES, NAPS, TRIMS, FORKS, TALLIES };

struct lane {
    pthread_t driver;
    struct random random;
    size_t operations_wanted;
    size_t tallies[TALLIES]; /* others may peek */
    bool is_forked;
    bool keeps_small; /* such a thread spends its time in the allocator, not in page faults */
    struct block blocks[LANE_BLOCKS];
};

/* Atomic. */
extern bool lanes_may_trim, lanes_must_stop;

/* A lane stops by itself once it has done its operations. */
void lane_start(struct lane *lane, size_t index, size_t operations);
/* Waits for the lanes, then checks and frees every block. */
void lanes_finish(struct lane *lanes, size_t count);

#endif
