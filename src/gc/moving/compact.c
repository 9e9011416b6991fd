/* An object's new place follows from the live words below it, which the cards count. So one pass
 * both updates pointers and moves objects, and keeps them in order. */
#include "gc/moving/old.h"
#include <string.h>

/* Objects are moved in batches, while the cache still has them. */
#define BATCH_BYTES (8 * MMX_KIB)

/* Pointers into so many words, from where they were when marked. */
struct stretch {
    const char *start;
    size_t words;
};

struct compactor {
    struct stretch run; /* the live objects that are being moved... */
    size_t run_shift;   /* ...down by so many bytes */
    struct stretch moved;
    size_t kept_words; /* below those */
    const struct mmx_card *cards;
    char *start;
    struct mmx_last_shape shape;
};

MMX_INLINE void update(void **field, void *context) {
    const struct compactor *compactor = context;
    char *value = *field;
    if (!value) return;
    if (mmx_header_index(compactor->run.start, value) < compactor->run.words) {
        *field = (void *)((uintptr_t)value - compactor->run_shift);
        return;
    }
    size_t word = mmx_header_index(compactor->moved.start, value);
    if (word >= compactor->moved.words) return;
    word += compactor->kept_words;
    const struct mmx_card *card = &compactor->cards[word / MMX_CARD_WORDS];
    uint64_t below = card->live & (((uint64_t)1 << word % MMX_CARD_WORDS) - 1);
    *field = compactor->start + (card->live_before + mmx_count_bits(below) + 1) * MMX_WORD_BYTES;
}

/* The first word from `word` on whose bit differs from `skipped`, or `end`. */
MMX_INLINE size_t skip(const struct mmx_card *cards, size_t word, size_t end, uint64_t skipped) {
    size_t card = word / MMX_CARD_WORDS;
    uint64_t bits = (cards[card].live ^ skipped) & UINT64_MAX << word % MMX_CARD_WORDS;
    while (!bits) {
        if (++card * MMX_CARD_WORDS >= end) return end;
        bits = cards[card].live ^ skipped;
    }
    return card * MMX_CARD_WORDS + mmx_lowest_bit(bits);
}

/* Takes a run of live objects, and returns the end of their new place. */
MMX_INLINE char *slide(struct compactor *compactor, char *to, char *from, const char *end) {
    while (from < end) {
        size_t bytes = 0, batch = mmx_min((size_t)(end - from), BATCH_BYTES);
        while (bytes < batch) {
            __builtin_prefetch(from + bytes + MMX_READ_AHEAD_BYTES);
            bytes += mmx_scan(from + bytes, &compactor->shape, update, compactor);
        }
        if (to != from) memmove(to, from, bytes);
        to += bytes, from += bytes;
    }
    return to;
}

MMX_NOINLINE void mmx_old_compact(struct mmx_moving *heap, const char *marked_start,
                                  size_t live_bytes) {
    const struct mmx_card *cards = mmx_cards_of(heap);
    char *start = heap->old.start, *top = start;
    size_t words = heap->stats.old_bytes / MMX_WORD_BYTES;
    size_t kept = start == marked_start ? skip(cards, 0, words, UINT64_MAX) : 0;
    heap->stats.old_bytes = live_bytes;
    if (kept * MMX_WORD_BYTES == live_bytes && start == marked_start) return;

    struct compactor compactor = {.moved = {marked_start + kept * MMX_WORD_BYTES, words - kept},
                                  .kept_words = kept,
                                  .cards = cards,
                                  .start = start};
    mmx_each_root(heap, update, &compactor);
    mmx_each_large_field(heap, update, &compactor);
    for (size_t first, end = 0; (first = skip(cards, end, words, 0)) < words;) {
        end = skip(cards, first, words, UINT64_MAX);
        compactor.run = (struct stretch){marked_start + first * MMX_WORD_BYTES, end - first};
        compactor.run_shift = (uintptr_t)compactor.run.start - (uintptr_t)top;
        top = slide(&compactor, top, start + first * MMX_WORD_BYTES, start + end * MMX_WORD_BYTES);
    }
}
