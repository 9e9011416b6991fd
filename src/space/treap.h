/* treap.h - insertion and removal, for any kind of node. The file that includes this first defines:
 *
 *     treap_node         a type with the links `lower` and `higher`
 *     precedes(a, b)     a strict order
 *     summarised(node)   returns the node, having updated what it records about its subtree
 *
 * A node's priority is a hash of where the node lies, so it costs no field and survives changes to
 * the key. Recursion is as deep as the tree: about 2 ln n. */
#ifndef MMX_TREAP_H
#define MMX_TREAP_H
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(misc-no-recursion)
static uint64_t treap_priority(const treap_node *node) {
    uint64_t hash = (uintptr_t)node * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
}

static treap_node **treap_side(treap_node *tree, const treap_node *node) {
    return precedes(node, tree) ? &tree->lower : &tree->higher;
}

static void treap_split(treap_node *tree, const treap_node *at, treap_node **lower,
                        treap_node **higher) {
    if (!tree) {
        *lower = *higher = NULL;
    } else if (precedes(tree, at)) {
        treap_split(tree->higher, at, &tree->higher, higher);
        *lower = summarised(tree);
    } else {
        treap_split(tree->lower, at, lower, &tree->lower);
        *higher = summarised(tree);
    }
}

static treap_node *treap_join(treap_node *lower, treap_node *higher) {
    if (!lower || !higher) return lower ? lower : higher;
    if (treap_priority(lower) > treap_priority(higher)) {
        lower->higher = treap_join(lower->higher, higher);
        return summarised(lower);
    }
    higher->lower = treap_join(lower, higher->lower);
    return summarised(higher);
}

/* These two return the new root. */
static treap_node *treap_with(treap_node *tree, treap_node *node) {
    if (!tree || treap_priority(node) > treap_priority(tree)) {
        treap_split(tree, node, &node->lower, &node->higher);
        return summarised(node);
    }
    treap_node **side = treap_side(tree, node);
    *side = treap_with(*side, node);
    return summarised(tree);
}

static treap_node *treap_without(treap_node *tree, treap_node *node) {
    if (tree == node) return treap_join(node->lower, node->higher);
    treap_node **side = treap_side(tree, node);
    *side = treap_without(*side, node);
    return summarised(tree);
}
// NOLINTEND(misc-no-recursion)

#endif
