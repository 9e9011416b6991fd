/* chart.h - two bits for each grain of a store, which say where its blocks are. They lie apart from
 * the blocks, so that nothing which a program writes through a link can mislead the allocator. */
#ifndef MMX_STORE_CHART_H
#define MMX_STORE_CHART_H
#include "base/bits.h"

enum { MMX_GRAIN_BYTES = 16, MMX_ROW_GRAINS = 64 };

/* As in the file. Grains at and above a store's top are free. */
struct mmx_chart_row {
    uint64_t used;
    uint64_t firsts; /* of blocks */
};

struct mmx_grains {
    size_t first, count;
};

static inline size_t mmx_chart_rows(size_t grains) {
    return (grains + MMX_ROW_GRAINS - 1) / MMX_ROW_GRAINS;
}

static inline bool mmx_chart_is_first(const struct mmx_chart_row *chart, size_t grain) {
    return chart[grain / MMX_ROW_GRAINS].firsts >> grain % MMX_ROW_GRAINS & 1;
}

static inline void mmx_chart_flip_first(struct mmx_chart_row *chart, size_t grain) {
    chart[grain / MMX_ROW_GRAINS].firsts ^= (uint64_t)1 << grain % MMX_ROW_GRAINS;
}

/* The grains are at least one, and all used or all free. */
static inline void mmx_chart_flip_used(struct mmx_chart_row *chart, struct mmx_grains grains) {
    size_t last = grains.first + grains.count - 1, row = grains.first / MMX_ROW_GRAINS;
    uint64_t bits = UINT64_MAX << grains.first % MMX_ROW_GRAINS;
    for (; row < last / MMX_ROW_GRAINS; row++, bits = UINT64_MAX) chart[row].used ^= bits;
    chart[row].used ^= bits & UINT64_MAX >> (MMX_ROW_GRAINS - 1 - last % MMX_ROW_GRAINS);
}

enum mmx_grain_kind { MMX_GRAIN_USED, MMX_GRAIN_FREE, MMX_GRAIN_FREE_OR_FIRST };

/* The first such grain from `from` on, or `end` if none comes before that. */
static inline size_t mmx_chart_find(const struct mmx_chart_row *chart, size_t from, size_t end,
                                    enum mmx_grain_kind kind) {
    for (; from < end; from = mmx_round_down(from, MMX_ROW_GRAINS) + MMX_ROW_GRAINS) {
        struct mmx_chart_row row = chart[from / MMX_ROW_GRAINS];
        uint64_t bits = kind == MMX_GRAIN_USED   ? row.used
                        : kind == MMX_GRAIN_FREE ? ~row.used
                                                 : ~row.used | row.firsts;
        bits >>= from % MMX_ROW_GRAINS;
        if (bits) return mmx_min(from + mmx_lowest_bit(bits), end);
    }
    return end;
}

/* The next free stretch. Its count is 0 if there is none. */
static inline struct mmx_grains mmx_chart_next_gap(const struct mmx_chart_row *chart, size_t from,
                                                   size_t end) {
    size_t first = mmx_chart_find(chart, from, end, MMX_GRAIN_FREE);
    return (struct mmx_grains){first, mmx_chart_find(chart, first, end, MMX_GRAIN_USED) - first};
}

#endif
