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

/* Marks the block that `word` points into. True if that is news and `block` is to be scanned,
 * which must then have a word at least. */
typedef bool mmx_mark_action(uintptr_t word, struct mmx_extent *block, void *context);

void mmx_marker_open(struct mmx_marker *marker);
/* Returns the problem, if there was one. */
const char *mmx_marker_close(struct mmx_marker *marker);

/* Marks from memory that is known to be readable. `marker` is untyped for visitors' sake. */
void mmx_marker_stretch(struct mmx_extent stretch, void *marker);
/* Marks what a word leads to, or the words of a block. Some of that may be put off. */
void mmx_marker_word(struct mmx_marker *marker, const void *word);
void mmx_marker_block(struct mmx_marker *marker, struct mmx_extent block);
/* Puts off memory of which the kernel must first say what can be read. */
MMX_COLD void mmx_marker_defer(struct mmx_marker *marker, struct mmx_extent extent,
                               enum mmx_mapping_kind kind);
void mmx_marker_finish(struct mmx_marker *marker);

/* Maps the stack ahead of time, for a collection in a process that has run out of addresses. */
bool mmx_marker_prepare(void);

/* A block that waits to be scanned: its address, and above that how many words it has. */
typedef uint64_t mmx_waiting_block;
#define MMX_WORDS_SHIFT 48
/* From here, asking the kernel which pages were written is cheaper than reading zeros. */
#define MMX_MAX_CAREFUL_BYTES (256 * MMX_KIB)

/* A block waits in a queue between being fetched and being scanned. What lies around it is fetched
 * too, since that was allocated with it. Both numbers were chosen on bench/gc. */
#define MMX_QUEUE_BLOCKS 32
#define MMX_AROUND_BYTES 128
/* A long extent is scanned a piece at a time, which bounds what one step can push. */
#define MMX_PIECE_WORDS 128

struct mmx_mark_stack {
    mmx_waiting_block *bottom;
    mmx_waiting_block *limit; /* above this, a piece's pushes may not fit */
};

/* With room for more than `count` entries. NULL if there is no memory, which ends the marking. */
struct mmx_mark_stack mmx_mark_stack_for(struct mmx_marker *marker, size_t count);

typedef uintptr_t __attribute__((may_alias)) mmx_any_word;

MMX_INLINE mmx_waiting_block mmx_waiting(const void *start, size_t bytes) {
    return (uintptr_t)start | bytes << (MMX_WORDS_SHIFT - 3);
}

MMX_INLINE const char *mmx_waiting_start(mmx_waiting_block block) {
    return (const char *)(block & (((uint64_t)1 << MMX_WORDS_SHIFT) - 1));
}

/* `extent` is whole words, at least one and no more than MMX_MAX_CAREFUL_BYTES. */
MMX_INLINE void mmx_marker_follow(struct mmx_marker *marker, struct mmx_extent extent,
                                  mmx_mark_action *mark, void *context) {
    const uintptr_t low = marker->low, width = marker->high - low;
    struct mmx_mark_stack stack = mmx_mark_stack_for(marker, 0);
    mmx_waiting_block *top = stack.bottom, queue[MMX_QUEUE_BLOCKS];
    queue[0] = mmx_waiting(extent.start, mmx_extent_bytes(extent));
    for (size_t queued = top != NULL, taken = 0; taken != queued;) {
        mmx_waiting_block next = queue[taken++ % MMX_QUEUE_BLOCKS];
        const mmx_any_word *at = (const mmx_any_word *)mmx_waiting_start(next);
        size_t words = next >> MMX_WORDS_SHIFT;
        if (mmx_unlikely(words > MMX_PIECE_WORDS)) {
            *top++ = mmx_waiting(at + MMX_PIECE_WORDS, (words - MMX_PIECE_WORDS) * sizeof *at);
            words = MMX_PIECE_WORDS;
        }
        const mmx_any_word *end = at + words;
        do {
            struct mmx_extent block;
            if (*at - low >= width || !mark(*at, &block, context)) continue;
            __builtin_prefetch(block.start);
            next = mmx_waiting(block.start, mmx_extent_bytes(block));
            if (mmx_unlikely(mmx_extent_bytes(block) >= marker->careful_bytes))
                mmx_marker_defer(marker, block, MMX_MAPPED_ANONYMOUS);
            else if (queued - taken == MMX_QUEUE_BLOCKS)
                *top++ = next;
            else
                queue[queued++ % MMX_QUEUE_BLOCKS] = next;
        } while (++at < end);

        if (mmx_unlikely(top > stack.limit)) {
            size_t count = (size_t)(top - stack.bottom);
            stack = mmx_mark_stack_for(marker, count);
            if (!stack.bottom) return;
            top = stack.bottom + count;
        }
        while (top != stack.bottom && queued - taken < MMX_QUEUE_BLOCKS) {
            const char *start = mmx_waiting_start(*--top);
            __builtin_prefetch(start);
            __builtin_prefetch(start + MMX_AROUND_BYTES);
            __builtin_prefetch(start - MMX_AROUND_BYTES);
            queue[queued++ % MMX_QUEUE_BLOCKS] = *top;
        }
    }
}

#endif
