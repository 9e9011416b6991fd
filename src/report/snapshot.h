/* snapshot.h - the heap at one moment: what every report is written from. */
#ifndef MMX_SNAPSHOT_H
#define MMX_SNAPSHOT_H
#include "report/exact/calls.h"
#include "report/exact/heap_map.h"
#include "report/profile/sites.h"
#include "strategy/holes.h"

/* What only the `full` level knows. */
struct mmx_exact {
    bool is_present;         /* the totals are of resident bytes, and none is an estimate */
    bool is_approximate;     /* other threads ran meanwhile, or the kernel told less than all */
    size_t absent_bytes;     /* requested, but not resident */
    size_t statistics_bytes; /* of the housekeeping, what these figures themselves take */
    struct mmx_process_memory process;
    struct mmx_calls calls;
    struct mmx_holes holes;
};

struct mmx_snapshot {
    uint64_t clock_ms;
    struct mmx_exact exact;
    struct mmx_heap_map *map;     /* NULL unless the format has one */
    struct mmx_live_sites *sites; /* NULL without a profile */
    struct mmx_totals totals;     /* large, but only the rows in use are ever touched */
};

/* As many empty snapshots, fit for the settings. NULL if there is no memory. */
struct mmx_snapshot *mmx_snapshots_create(size_t count);

/* Takes no lock, so it is safe at any moment. Only the `full` level makes system calls. */
void mmx_snapshot_take(struct mmx_snapshot *snapshot);

static inline size_t mmx_snapshot_total(const struct mmx_snapshot *snapshot) {
    return mmx_totals_sum(&snapshot->totals);
}

static inline bool mmx_is_slot_class(const struct mmx_size_totals *size) {
    return size->least_bytes == size->most_bytes;
}

/* What a block of a class asked for, on average. Pages that are not resident do not skew it. */
static inline double mmx_mean_request(const struct mmx_size_totals *size) {
    size_t live = size->requested + size->rounding;
    return live ? (double)size->most_bytes * (double)size->requested / (double)live : 0;
}

#endif
