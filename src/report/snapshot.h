/* snapshot.h - the heap at one moment: what every report is written from. */
#ifndef MMX_SNAPSHOT_H
#define MMX_SNAPSHOT_H
#include "base/clock.h"
#include "strategy/totals.h"

struct mmx_snapshot {
    uint64_t clock_ms;
    struct mmx_totals totals; /* large, but only the rows in use are ever touched */
};

static inline void mmx_snapshot_take(struct mmx_snapshot *snapshot) {
    snapshot->clock_ms = mmx_clock_ms();
    mmx_totals_read(&snapshot->totals);
}

#endif
