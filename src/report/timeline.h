/* timeline.h - the five parts over time, in a bounded space. */
#ifndef MMX_TIMELINE_H
#define MMX_TIMELINE_H
#include "report/snapshot.h"

#define MMX_TIMELINE_POINTS 1024

struct mmx_point {
    uint64_t clock_ms;
    struct mmx_parts parts;
    size_t total;
    size_t resident_bytes; /* of the process; 0 if not known */
};

struct mmx_timeline {
    size_t count;
    struct mmx_point points[MMX_TIMELINE_POINTS];
};

struct mmx_point mmx_point_of(const struct mmx_snapshot *snapshot);

/* A full timeline is first thinned to the highest point of each stretch of time. */
void mmx_timeline_add(struct mmx_timeline *timeline, struct mmx_point point);

#endif
