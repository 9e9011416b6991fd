#include "report/timeline.h"

struct mmx_point mmx_point_of(const struct mmx_snapshot *snapshot) {
    return (struct mmx_point){snapshot->clock_ms, mmx_parts_of(&snapshot->totals),
                              mmx_snapshot_total(snapshot), snapshot->exact.process.resident_bytes};
}

static void thin(struct mmx_timeline *timeline) {
    struct mmx_point *points = timeline->points;
    uint64_t start_ms = points[0].clock_ms;
    uint64_t stretch_ms =
        (points[timeline->count - 1].clock_ms - start_ms) / (MMX_TIMELINE_POINTS / 2) + 1;
    size_t kept = 1; /* the first stays, as the start of the line */
    for (size_t i = 1; i < timeline->count; i++) {
        if (kept == 1 || (points[i].clock_ms - start_ms) / stretch_ms !=
                             (points[kept - 1].clock_ms - start_ms) / stretch_ms)
            points[kept++] = points[i];
        else if (points[i].total > points[kept - 1].total)
            points[kept - 1] = points[i];
    }
    timeline->count = kept;
}

void mmx_timeline_add(struct mmx_timeline *timeline, struct mmx_point point) {
    if (timeline->count == MMX_TIMELINE_POINTS) thin(timeline);
    timeline->points[timeline->count] = point;
    mmx_bump(timeline->count, 1);
}
