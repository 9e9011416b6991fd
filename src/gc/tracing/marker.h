/* marker.h - follows every word that may be a pointer, and never recurses. The collector and the
 * search for leaks differ only in how they find the block that a word points into. */
#ifndef MMX_MARKER_H
#define MMX_MARKER_H
#include "base/world/mappings.h"
#include "base/world/world.h"
#include <stdint.h>

struct mmx_marker {
    /* mmx_marker_follow, with the owner's `mark` compiled in. */
    void (*follow)(struct mmx_marker *marker, struct mmx_extent extent);
    uintptr_t low, high; /* every block lies between these */

    struct mmx_page_reader pages;
    size_t careful_bytes; /* from this size, a block may have pages that must not be read */
    size_t root_bytes;
    const char *problem; /* if set, the marks are incomplete */
};

/* Marks the block that `word` points into. True if that is news and `block` is to be scanned. */
typedef bool mmx_mark_action(struct mmx_marker *marker, uintptr_t word, struct mmx_extent *block);

void mmx_marker_open(struct mmx_marker *marker);
/* Returns the problem, if there was one. */
const char *mmx_marker_close(struct mmx_marker *marker);

/* Marks what a word leads to, or the words of a block. Some of that may be put off. */
void mmx_marker_word(struct mmx_marker *marker, const void *word);
void mmx_marker_block(struct mmx_marker *marker, struct mmx_extent block);
/* Puts off memory of which the kernel must first say what can be read. */
MMX_COLD void mmx_marker_defer(struct mmx_marker *marker, struct mmx_extent extent,
                               enum mmx_mapping_kind kind);
void mmx_marker_finish(struct mmx_marker *marker);

/* Maps the stack ahead of time, for a collection in a process that has run out of addresses. */
bool mmx_marker_prepare(void);

/* A long extent is scanned a piece at a time, which bounds what one step can push. */
#define MMX_PIECE_WORDS 256
/* Blocks wait in a queue between being fetched and being scanned. */
#define MMX_QUEUE_BLOCKS 16

struct mmx_mark_stack {
    struct mmx_extent *bottom, *top;
    struct mmx_extent *limit; /* above this, a piece's pushes may not fit */
};

/* With `count` entries and room for more. Empty if there is no memory, which ends the marking. */
struct mmx_mark_stack mmx_mark_stack_for(struct mmx_marker *marker, size_t count);

typedef uintptr_t __attribute__((may_alias)) mmx_any_word;

/* `extent` starts and ends at a word. */
MMX_INLINE void mmx_marker_follow(struct mmx_marker *marker, struct mmx_extent extent,
                                  mmx_mark_action *mark) {
    const uintptr_t low = marker->low, width = marker->high - low;
    const size_t careful_bytes = marker->careful_bytes;
    struct mmx_mark_stack stack = mmx_mark_stack_for(marker, 0);
    struct mmx_extent queue[MMX_QUEUE_BLOCKS];
    size_t queued = 0, scanned = 0;
    while (mmx_likely(stack.bottom)) {
        if (mmx_unlikely(mmx_extent_bytes(extent) > MMX_PIECE_WORDS * sizeof(void *))) {
            char *rest = extent.start + MMX_PIECE_WORDS * sizeof(void *);
            *stack.top++ = (struct mmx_extent){rest, extent.end};
            extent.end = rest;
        }
        for (const char *at = extent.start; at < extent.end; at += sizeof(void *)) {
            uintptr_t word = *(const mmx_any_word *)at;
            struct mmx_extent block;
            if (word - low >= width || !mark(marker, word, &block)) continue;
            if (mmx_likely(mmx_extent_bytes(block) < careful_bytes))
                *stack.top++ = block;
            else
                mmx_marker_defer(marker, block, MMX_MAPPED_ANONYMOUS);
        }
        if (mmx_unlikely(stack.top > stack.limit))
            stack = mmx_mark_stack_for(marker, (size_t)(stack.top - stack.bottom));
        while (stack.top != stack.bottom && queued - scanned < MMX_QUEUE_BLOCKS) {
            __builtin_prefetch((--stack.top)->start);
            queue[queued++ % MMX_QUEUE_BLOCKS] = *stack.top;
        }
        if (queued == scanned) return;
        extent = queue[scanned++ % MMX_QUEUE_BLOCKS];
    }
}

#endif
