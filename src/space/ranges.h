/* ranges.h - sets of disjoint address ranges, searched by address or for the lowest that is big
 * enough, in O(log n). The space lock guards the supply of nodes, and its owner's lock a set. */
#ifndef MMX_RANGES_H
#define MMX_RANGES_H
#include <stddef.h>

struct mmx_range {
    char *start;
    size_t size;
    size_t requested; /* if the range is a live block */
    size_t largest;   /* size, over this subtree */
    struct mmx_range *lower, *higher;
};

struct mmx_ranges {
    struct mmx_range *root;
};

static inline char *mmx_range_end(const struct mmx_range *range) {
    return range->start + range->size;
}

/* NULL if there is no memory for a node. */
struct mmx_range *mmx_range_new(char *start, size_t size);
void mmx_range_delete(struct mmx_range *range);

void mmx_ranges_insert(struct mmx_ranges *set, struct mmx_range *range);
void mmx_ranges_remove(struct mmx_ranges *set, struct mmx_range *range);
void mmx_ranges_resize(struct mmx_ranges *set, struct mmx_range *range, size_t size);
/* Inserts `range`, joined with any neighbours that it touches. Never needs memory. */
void mmx_ranges_merge(struct mmx_ranges *set, struct mmx_range *range);
/* Takes a part of `range` out of the set, as a range of its own. NULL, with nothing changed, if
 * there is no memory for a node. */
struct mmx_range *mmx_ranges_cut(struct mmx_ranges *set, struct mmx_range *range, char *start,
                                 size_t size);

struct mmx_range *mmx_ranges_containing(const struct mmx_ranges *set, const void *address);
/* The lowest range of at least `size` bytes that starts at or above `from`. */
struct mmx_range *mmx_ranges_first_fit(const struct mmx_ranges *set, const void *from, size_t size);
/* The highest that starts below `limit`. */
struct mmx_range *mmx_ranges_last_fit(const struct mmx_ranges *set, const void *limit, size_t size);

#endif
