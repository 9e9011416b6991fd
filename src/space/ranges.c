/* A treap ordered by address. A node's priority is a hash of where the node lies, so it costs no
 * field and survives changes to the range. Recursion is as deep as the tree: about 2 ln n. */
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

static uint64_t priority(const struct mmx_range *node) {
    uint64_t hash = (uintptr_t)node * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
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

static void split(struct mmx_range *tree, const char *at, struct mmx_range **lower,
                  struct mmx_range **higher) {
    if (!tree) {
        *lower = *higher = NULL;
    } else if (is_below(tree->start, at)) {
        split(tree->higher, at, &tree->higher, higher);
        *lower = summarised(tree);
    } else {
        split(tree->lower, at, lower, &tree->lower);
        *higher = summarised(tree);
    }
}

static struct mmx_range *join(struct mmx_range *lower, struct mmx_range *higher) {
    if (!lower || !higher) return lower ? lower : higher;
    if (priority(lower) > priority(higher)) {
        lower->higher = join(lower->higher, higher);
        return summarised(lower);
    }
    higher->lower = join(lower, higher->lower);
    return summarised(higher);
}

static struct mmx_range *with(struct mmx_range *tree, struct mmx_range *range) {
    if (!tree || priority(range) > priority(tree)) {
        split(tree, range->start, &range->lower, &range->higher);
        return summarised(range);
    }
    struct mmx_range **side = toward(tree, range->start);
    *side = with(*side, range);
    return summarised(tree);
}

static struct mmx_range *without(struct mmx_range *tree, struct mmx_range *range) {
    if (tree == range) return join(range->lower, range->higher);
    struct mmx_range **side = toward(tree, range->start);
    *side = without(*side, range);
    return summarised(tree);
}

/* After `range` has changed its bounds but not its place in the order. */
static void refresh(struct mmx_range *tree, struct mmx_range *range) {
    if (tree != range) refresh(*toward(tree, range->start), range);
    summarised(tree);
}

static void set_bounds(struct mmx_ranges *set, struct mmx_range *range, char *start, char *end) {
    range->start = start;
    range->size = (size_t)(end - start);
    refresh(set->root, range);
}

void mmx_ranges_insert(struct mmx_ranges *set, struct mmx_range *range) {
    set->root = with(set->root, range);
}

void mmx_ranges_remove(struct mmx_ranges *set, struct mmx_range *range) {
    set->root = without(set->root, range);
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
// NOLINTEND(misc-no-recursion)
