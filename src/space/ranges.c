/* A treap ordered by address. */
// NOLINTBEGIN(misc-no-recursion)
#include "space/ranges.h"
#include "base/bits.h"
#include "space/meta.h"

enum { NODES_AT_ONCE = 16 };

static struct mmx_range *spare_nodes; /* linked through `higher` */

void mmx_range_delete(struct mmx_range *range) {
    range->higher = spare_nodes;
    spare_nodes = range;
}

struct mmx_range *mmx_range_new(char *start, size_t size) {
    if (!spare_nodes) {
        struct mmx_range *nodes = mmx_meta_allocate(NODES_AT_ONCE * sizeof *nodes);
        if (!nodes) return NULL;
        for (size_t i = 0; i < NODES_AT_ONCE; i++) mmx_range_delete(&nodes[i]);
    }
    struct mmx_range *range = spare_nodes;
    spare_nodes = range->higher;
    range->start = start;
    range->size = size;
    return range;
}

static bool is_below(const void *address, const void *other) {
    return (uintptr_t)address < (uintptr_t)other;
}

static size_t largest(const struct mmx_range *tree) {
    return tree ? tree->largest : 0;
}

static struct mmx_range *summarised(struct mmx_range *node) {
    node->largest = mmx_max(node->size, mmx_max(largest(node->lower), largest(node->higher)));
    return node;
}

static struct mmx_range **toward(struct mmx_range *node, const void *address) {
    return is_below(address, node->start) ? &node->lower : &node->higher;
}

static bool precedes(const struct mmx_range *range, const struct mmx_range *other) {
    return is_below(range->start, other->start);
}

typedef struct mmx_range treap_node;
#include "space/treap.h"

/* After `range` has changed its bounds but not its place in the order. */
static void refresh(struct mmx_range *tree, struct mmx_range *range) {
    if (!tree) __builtin_unreachable(); /* the range is in the tree */
    if (tree != range) refresh(*toward(tree, range->start), range);
    summarised(tree);
}

static void set_bounds(struct mmx_ranges *set, struct mmx_range *range, char *start, char *end) {
    range->start = start;
    range->size = (size_t)(end - start);
    refresh(set->root, range);
}

void mmx_ranges_insert(struct mmx_ranges *set, struct mmx_range *range) {
    set->root = treap_with(set->root, range);
}

void mmx_ranges_remove(struct mmx_ranges *set, struct mmx_range *range) {
    set->root = treap_without(set->root, range);
}

void mmx_ranges_resize(struct mmx_ranges *set, struct mmx_range *range, size_t size) {
    set_bounds(set, range, range->start, range->start + size);
}

struct mmx_range *mmx_ranges_containing(const struct mmx_ranges *set, const void *address) {
    struct mmx_range *node = set->root;
    while (node && (uintptr_t)address - (uintptr_t)node->start >= node->size)
        node = *toward(node, address);
    return node;
}

void mmx_ranges_merge(struct mmx_ranges *set, struct mmx_range *range) {
    struct mmx_range *below = mmx_ranges_containing(set, range->start - 1);
    struct mmx_range *above = mmx_ranges_containing(set, mmx_range_end(range));
    if (!below && !above) return mmx_ranges_insert(set, range);

    char *start = below ? below->start : range->start;
    char *end = mmx_range_end(above ? above : range);
    mmx_range_delete(range);
    if (below && above) {
        mmx_ranges_remove(set, above);
        mmx_range_delete(above);
    }
    set_bounds(set, below ? below : above, start, end);
}

struct mmx_range *mmx_ranges_cut(struct mmx_ranges *set, struct mmx_range *range, char *start,
                                 size_t size) {
    if (size == range->size) {
        mmx_ranges_remove(set, range);
        return range;
    }
    struct mmx_range *part = mmx_range_new(start, size);
    if (!part) return NULL;
    char *end = mmx_range_end(range);
    if (start == range->start) {
        set_bounds(set, range, start + size, end);
        return part;
    }
    if (start + size != end) {
        struct mmx_range *rest = mmx_range_new(start + size, (size_t)(end - (start + size)));
        if (!rest) {
            mmx_range_delete(part);
            return NULL;
        }
        mmx_ranges_insert(set, rest);
    }
    set_bounds(set, range, range->start, start);
    return part;
}

static struct mmx_range *first_fit(struct mmx_range *tree, const void *from, size_t size) {
    for (; tree && tree->largest >= size; tree = tree->higher) {
        if (is_below(tree->start, from)) continue;
        struct mmx_range *lower = first_fit(tree->lower, from, size);
        if (lower) return lower;
        if (tree->size >= size) return tree;
    }
    return NULL;
}

struct mmx_range *mmx_ranges_first_fit(const struct mmx_ranges *set, const void *from,
                                       size_t size) {
    return first_fit(set->root, from, size);
}

static struct mmx_range *last_fit(struct mmx_range *tree, const void *limit, size_t size) {
    for (; tree && tree->largest >= size; tree = tree->lower) {
        if (!is_below(tree->start, limit)) continue;
        struct mmx_range *higher = last_fit(tree->higher, limit, size);
        if (higher) return higher;
        if (tree->size >= size) return tree;
    }
    return NULL;
}

struct mmx_range *mmx_ranges_last_fit(const struct mmx_ranges *set, const void *limit,
                                      size_t size) {
    return last_fit(set->root, limit, size);
}
// NOLINTEND(misc-no-recursion)
