/* Each bin holds a treap in place of a list. The hole that was added last stays outside them, since
 * it is usually the next to be cut from or merged with. */
#include "strategy/fit/by_size.h"
#include "strategy/segregated/classes.h"

typedef struct mmx_free_block treap_node;

static bool precedes(const treap_node *hole, const treap_node *other) {
    if (hole->header.size != other->header.size) return hole->header.size < other->header.size;
    return (uintptr_t)hole < (uintptr_t)other;
}

static treap_node *summarised(treap_node *hole) {
    return hole;
}

#include "space/treap.h"

static treap_node *latest;

void mmx_by_size_add(struct mmx_chunks *chunks, treap_node *hole) {
    if (latest) {
        size_t bin = mmx_bin_of(latest->header.size);
        chunks->bins[bin] = treap_with(chunks->bins[bin], latest);
        chunks->filled_bins[bin / 64] |= (uint64_t)1 << bin % 64;
    }
    latest = hole;
}

void mmx_by_size_remove(struct mmx_chunks *chunks, treap_node *hole) {
    if (hole == latest) {
        latest = NULL;
        return;
    }
    size_t bin = mmx_bin_of(hole->header.size);
    chunks->bins[bin] = treap_without(chunks->bins[bin], hole);
    if (!chunks->bins[bin]) chunks->filled_bins[bin / 64] &= ~((uint64_t)1 << bin % 64);
}

static treap_node *first_in(treap_node *tree, size_t size) {
    treap_node *first = NULL;
    while (tree) {
        bool fits = tree->header.size >= size;
        if (fits) first = tree;
        tree = fits ? tree->lower : tree->higher;
    }
    return first;
}

treap_node *mmx_by_size_find(const struct mmx_chunks *chunks, size_t size) {
    size_t bin = mmx_bin_of(size);
    treap_node *first = first_in(chunks->bins[bin], size);
    if (!first && (bin = mmx_first_filled_bin(chunks->filled_bins, bin + 1)) < MMX_CHUNK_BINS)
        first = first_in(chunks->bins[bin], size);
    bool latest_fits = latest && latest->header.size >= size;
    return latest_fits && (!first || precedes(latest, first)) ? latest : first;
}

size_t mmx_by_size_largest(const struct mmx_chunks *chunks) {
    size_t largest = latest ? latest->header.size : 0;
    for (size_t word = MMX_COUNT(chunks->filled_bins); word--;) {
        if (!chunks->filled_bins[word]) continue;
        const treap_node *last =
            chunks->bins[word * 64 + mmx_highest_bit(chunks->filled_bins[word])];
        while (last->higher) last = last->higher;
        return mmx_max(largest, last->header.size);
    }
    return largest;
}
