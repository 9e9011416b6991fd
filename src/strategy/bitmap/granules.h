/* granules.h - a plot's bitmap: which granules are used, and at which of them a block ends. The
 * plots' lock must be held. */
#ifndef MMX_GRANULES_H
#define MMX_GRANULES_H
#include "strategy/plots.h"

/* A cell's two words share a cache line. */
enum { USED, ENDS, WORDS_PER_CELL };

MMX_INLINE uint64_t word_of(const struct mmx_plot *plot, size_t cell, size_t which) {
    return plot->words[cell * WORDS_PER_CELL + which];
}

MMX_INLINE void flip(struct mmx_plot *plot, size_t cell, size_t which, uint64_t bits) {
    plot->words[cell * WORDS_PER_CELL + which] ^= bits;
}

MMX_INLINE bool has_bit(const struct mmx_plot *plot, size_t granule, size_t which) {
    return word_of(plot, granule / 64, which) >> granule % 64 & 1;
}

MMX_INLINE uint64_t bits_from(size_t index) {
    return UINT64_MAX << index % 64;
}

/* The summary has a bit for each cell that has a used granule. It follows the cells' words. */
MMX_INLINE size_t summary_words(size_t cells) {
    return (cells + 63) / 64;
}

MMX_INLINE size_t summary_at(void) {
    return mmx_plots.cells * WORDS_PER_CELL;
}

MMX_INLINE void flip_used_in(struct mmx_plot *plot, size_t cell, uint64_t bits) {
    uint64_t before = word_of(plot, cell, USED);
    flip(plot, cell, USED, bits);
    if (!before || before == bits)
        plot->words[summary_at() + cell / 64] ^= (uint64_t)1 << cell % 64;
}

/* The granules from `first` up to `end` are all used, or all free. */
MMX_INLINE void flip_used(struct mmx_plot *plot, size_t first, size_t end) {
    size_t cell = first / 64, last = end - 1;
    uint64_t bits = bits_from(first);
    for (; cell < last / 64; cell++, bits = UINT64_MAX) flip_used_in(plot, cell, bits);
    flip_used_in(plot, cell, bits & UINT64_MAX >> (63 - last % 64));
}

MMX_INLINE void flip_end(struct mmx_plot *plot, size_t end) {
    flip(plot, (end - 1) / 64, ENDS, (uint64_t)1 << (end - 1) % 64);
}

MMX_INLINE bool starts_block(const struct mmx_plot *plot, size_t granule) {
    return has_bit(plot, granule, USED) &&
           (!granule || !has_bit(plot, granule - 1, USED) || has_bit(plot, granule - 1, ENDS));
}

MMX_INLINE size_t block_end(const struct mmx_plot *plot, size_t first) {
    size_t cell = first / 64;
    uint64_t ends = word_of(plot, cell, ENDS) & bits_from(first);
    while (!ends) ends = word_of(plot, ++cell, ENDS);
    return cell * 64 + mmx_lowest_bit(ends) + 1;
}

/* The first used granule from this one on, or the plot's end. */
MMX_INLINE size_t free_end(const struct mmx_plot *plot, size_t granule) {
    size_t cell = granule / 64, cells = mmx_plots.cells;
    if (cell == cells) return granule;
    uint64_t used = word_of(plot, cell, USED) & bits_from(granule);
    if (!used) {
        const uint64_t *summary = plot->words + summary_at();
        size_t word = cell / 64;
        uint64_t filled = summary[word] & bits_from(cell) << 1;
        while (!filled && ++word < summary_words(cells)) filled = summary[word];
        if (!filled) return cells * 64;
        cell = word * 64 + mmx_lowest_bit(filled);
        used = word_of(plot, cell, USED);
    }
    return cell * 64 + mmx_lowest_bit(used);
}

/* Just past the last used granule below this one, or the plot's start. */
MMX_INLINE size_t free_start(const struct mmx_plot *plot, size_t granule) {
    size_t cell = granule / 64;
    uint64_t used = word_of(plot, cell, USED) & ~bits_from(granule);
    if (!used) {
        const uint64_t *summary = plot->words + summary_at();
        size_t word = cell / 64;
        uint64_t filled = summary[word] & ~bits_from(cell);
        while (!filled && word) filled = summary[--word];
        if (!filled) return 0;
        cell = word * 64 + mmx_highest_bit(filled);
        used = word_of(plot, cell, USED);
    }
    return cell * 64 + mmx_highest_bit(used) + 1;
}

/* A bit for each granule of the cell that is free, and follows none that is. */
MMX_INLINE uint64_t free_starts(const struct mmx_plot *plot, size_t cell) {
    uint64_t used = word_of(plot, cell, USED);
    return ~used & (used << 1 | (cell ? word_of(plot, cell - 1, USED) >> 63 : 1));
}

#endif
