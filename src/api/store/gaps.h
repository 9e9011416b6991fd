/* gaps.h - a store's free stretches, by size. It is only an index: the chart is the truth, and
 * whatever is left out here, or lies in pieces, is found when it is next rebuilt. A block may have
 * grown into what is here. */
#ifndef MMX_STORE_GAPS_H
#define MMX_STORE_GAPS_H
#include "api/store/chart.h"

/* One for each size below 32 grains, and then sixteen to a doubling, up to 2^44. */
enum { MMX_GAP_BINS = 704 };

struct mmx_gap {
    struct mmx_grains grains;
    uint32_t next;
};

/* Empty when all zeros. Records are numbered from 1. */
struct mmx_gaps {
    struct mmx_gap *records;
    size_t capacity, count;
    uint32_t unused;
    uint64_t filled[MMX_GAP_BINS / 64];
    uint32_t bins[MMX_GAP_BINS];
};

/* Does nothing if there is no memory. */
void mmx_gaps_add(struct mmx_gaps *gaps, struct mmx_grains grains);
/* The first of so many free grains, or 0. It may pass over a gap that only just fits. */
size_t mmx_gaps_take(struct mmx_gaps *gaps, size_t count);
/* Empties it, and frees its memory. */
void mmx_gaps_clear(struct mmx_gaps *gaps);

#endif
