/* parts.h - the five parts of a heap, in the order that every format gives them. */
#ifndef MMX_PARTS_H
#define MMX_PARTS_H
#include "base/spelling.h"
#include "strategy/totals.h"

enum mmx_part { MMX_REQUESTED, MMX_ROUNDING, MMX_METADATA, MMX_HOLES, MMX_CACHED, MMX_PART_COUNT };

struct mmx_parts {
    size_t bytes[MMX_PART_COUNT];
};

static inline struct mmx_parts mmx_parts_of(const struct mmx_totals *totals) {
    return (struct mmx_parts){
        {totals->requested, totals->rounding, totals->metadata, totals->holes, totals->cached}};
}

/* As programs read it. */
static inline struct mmx_span mmx_part_name(enum mmx_part part) {
    return mmx_spelling_of((int)part, "requested rounding metadata holes cached");
}

#endif
