/* old.h - marks the old and large objects, and slides the old ones together. No window is open.
 * The marks and the marker's stack lie in the committed space above the old objects. */
#ifndef MMX_MOVING_OLD_H
#define MMX_MOVING_OLD_H
#include "gc/moving/state.h"

enum { MMX_CARD_WORDS = 64, MMX_CARD_BYTES = MMX_CARD_WORDS * MMX_WORD_BYTES };

/* Processors do not prefetch across pages by themselves. */
enum { MMX_READ_AHEAD_BYTES = 2048 };

/* A bit for each of 64 words. */
struct mmx_card {
    uint64_t live; /* every word of the objects that have been scanned */
    union {
        uint64_t reached;     /* while marking: the headers of those that have been found */
        uint64_t live_before; /* afterwards: the live words in all earlier cards */
    };
};

/* The last one is empty. */
static inline size_t mmx_card_count(size_t old_bytes) {
    return old_bytes / MMX_CARD_BYTES + 2;
}

static inline struct mmx_card *mmx_cards_of(const struct mmx_moving *heap) {
    return (struct mmx_card *)mmx_align_up(mmx_old_top(heap), sizeof(struct mmx_card));
}

/* What must be committed to hold and to collect so many bytes of objects. With a stack in
 * proportion to the heap, marking takes linear time however often the stack overflows. */
static inline size_t mmx_old_room_for(size_t old_bytes) {
    return old_bytes + mmx_card_count(old_bytes) * sizeof(struct mmx_card) + old_bytes / 256 +
           MMX_KIB;
}

/* Fills in the cards, counts the live objects, and returns the bytes of the small ones. */
size_t mmx_old_mark(struct mmx_moving *heap);

/* Follows the sweep of large objects. The area may have moved from `marked_start` since marking. */
void mmx_old_compact(struct mmx_moving *heap, const char *marked_start, size_t live_bytes);

#endif
