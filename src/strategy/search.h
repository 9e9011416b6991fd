/* search.h - finds the next hole that is big enough, in order of address. A search takes O(log n)
 * steps, and as many again for each bound that it lowers, which an earlier call left too high.
 *
 * The file that includes this first says where its holes are:
 *
 *     hole_starts(plot, cell)     a bit for each granule of the cell at which one starts
 *     hole_bytes(plot, granule)   the size of the one that starts there */
#ifndef MMX_SEARCH_H
#define MMX_SEARCH_H
#include "strategy/plots.h"

enum direction { UP, DOWN };
enum { ALL_NODES = (1 << MMX_FAN_OUT) - 1 };

/* Half a group. GCC would compare a wider vector one lane at a time. */
typedef int32_t four_bounds __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* These two return a bit for each node of a group. */
MMX_INLINE unsigned nodes_reaching(const struct mmx_plot *plot, size_t group, size_t size) {
    const four_bounds *halves = (const four_bounds *)plot->bounds + 2 * group;
    int32_t too_small = (int32_t)size - 1;
    two_words bits = (two_words)(((halves[0] > too_small) & (four_bounds){1, 2, 4, 8}) |
                                 ((halves[1] > too_small) & (four_bounds){16, 32, 64, 128}));
    uint64_t pair = bits[0] | bits[1];
    return (unsigned)(pair | pair >> 32);
}

MMX_INLINE unsigned nodes_past(size_t node, enum direction direction) {
    unsigned own = 1U << node % MMX_FAN_OUT;
    return direction == UP ? -own << 1 : own - 1;
}

MMX_INLINE unsigned first_bit(uint64_t word, enum direction direction) {
    return direction == UP ? mmx_lowest_bit(word) : mmx_highest_bit(word);
}

static inline int32_t highest_bound(const struct mmx_plot *plot, size_t group) {
    const int32_t *bounds = plot->bounds + group * MMX_FAN_OUT;
    int32_t highest = 0;
    for (size_t i = 0; i < MMX_FAN_OUT; i++) highest = bounds[i] > highest ? bounds[i] : highest;
    return highest;
}

/* Looks only at holes that start in `granules`. */
MMX_INLINE struct mmx_hole search_cell(struct mmx_plot *plot, size_t node, uint64_t granules,
                                       size_t size, enum direction direction) {
    size_t cell = node - MMX_FIRST_CELL_NODE, largest = 0;
    uint64_t starts = hole_starts(plot, cell);
    for (uint64_t left = starts & granules; left;) {
        unsigned bit = first_bit(left, direction);
        size_t granule = cell * MMX_CELL_GRANULES + bit, bytes = hole_bytes(plot, granule);
        if (bytes >= size) return (struct mmx_hole){mmx_granule_start(plot, granule), bytes};
        largest = mmx_max(largest, bytes);
        left ^= (uint64_t)1 << bit;
    }
    if (!(starts & ~granules)) plot->bounds[node] = (int32_t)largest;
    return (struct mmx_hole){0};
}

/* Searches under `nodes` of the group, and then under the rest of the plot that lies past it. */
MMX_INLINE struct mmx_hole search_tree(struct mmx_plot *plot, size_t group, unsigned nodes,
                                       size_t size, enum direction direction) {
    for (;;) {
        unsigned reaching = nodes_reaching(plot, group, size);
        if (reaching & nodes) {
            size_t node = group * MMX_FAN_OUT + first_bit(reaching & nodes, direction);
            if (node < MMX_FIRST_CELL_NODE) {
                group = node + 1;
                nodes = ALL_NODES;
                continue;
            }
            struct mmx_hole hole = search_cell(plot, node, UINT64_MAX, size, direction);
            if (hole.start) return hole;
            nodes = nodes_past(node, direction);
        } else if (group) {
            size_t parent = group - 1;
            if (!reaching && plot->bounds[parent] >= (int32_t)size)
                plot->bounds[parent] = highest_bound(plot, group);
            group = parent / MMX_FAN_OUT;
            nodes = nodes_past(parent, direction);
        } else {
            if (!reaching)
                mmx_ranges_resize(&mmx_plots.by_address, &plot->range,
                                  (size_t)highest_bound(plot, 0));
            return (struct mmx_hole){0};
        }
    }
}

MMX_INLINE struct mmx_hole search_own_plot(const char *from, size_t size,
                                           enum direction direction) {
    struct mmx_plot *plot = mmx_plot_of(from);
    if (plot->range.size < size) return (struct mmx_hole){0};
    size_t granule = mmx_granule_of(plot, from);
    size_t node = MMX_FIRST_CELL_NODE + granule / MMX_CELL_GRANULES;
    if (plot->bounds[node] >= (int32_t)size) {
        uint64_t below = ((uint64_t)1 << granule % MMX_CELL_GRANULES) - 1;
        struct mmx_hole hole =
            search_cell(plot, node, direction == UP ? ~below : below, size, direction);
        if (hole.start) return hole;
    }
    return search_tree(plot, node / MMX_FAN_OUT, nodes_past(node, direction), size, direction);
}

/* The first hole of at least `size` bytes that starts at or above `from`, or the last that starts
 * below it. `from` is a multiple of the granule, and need not be in the heap. */
MMX_INLINE struct mmx_hole search(const char *from, size_t size, enum direction direction) {
    const struct mmx_ranges *plots = &mmx_plots.by_address;
    struct mmx_hole hole = {0};
    if (!plots->root || plots->root->largest < size) return hole;
    if (from && mmx_tag_of(from) == MMX_TAG_CHOSEN) {
        hole = search_own_plot(from, size, direction);
        if (hole.start) return hole;
        from = mmx_plot_of(from)->range.start + (direction == UP);
    }
    while (!hole.start) {
        struct mmx_range *range = direction == UP ? mmx_ranges_first_fit(plots, from, size)
                                                  : mmx_ranges_last_fit(plots, from, size);
        if (!range) break;
        hole = search_tree((struct mmx_plot *)range, 0, ALL_NODES, size, direction);
        from = range->start + (direction == UP);
    }
    return hole;
}

static struct mmx_hole search_up(const char *from, size_t size) {
    return search(from, size, UP);
}

/* The lowest of the largest holes. A search for the highest bound finds it or lowers that bound. */
static struct mmx_hole search_for_largest(void) {
    const struct mmx_range *root = mmx_plots.by_address.root;
    struct mmx_hole hole = {0};
    while (!hole.start && root && root->largest) hole = search_up(NULL, root->largest);
    return hole;
}

#endif
