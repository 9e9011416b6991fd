/* A finger sweeps the cards upward and scans the objects that have been reached, so that memory is
 * mostly read in order. Only those found behind the finger need the stack. If that is full, the
 * finger goes back for them later. */
#include "gc/moving/memory.h"
#include "gc/moving/old.h"
#include <string.h>

/* How many objects are being fetched while one is scanned. A power of two. */
enum { PREFETCHED = 8 };

struct marker {
    struct mmx_moving *heap;
    char *start;
    size_t words;
    struct mmx_card *cards;
    size_t finger, restart; /* words */
    size_t *stack, *top, *stack_end;
    size_t live_objects;
    struct mmx_last_shape shape;
};

static MMX_COLD void reach_large(struct mmx_moving *heap, const void *value) {
    struct mmx_large_object *large = mmx_large_object_at(heap, value);
    if (!large || large->is_marked) return;
    large->is_marked = true;
    large->next_to_scan = heap->large_to_scan;
    heap->large_to_scan = large;
}

MMX_INLINE void reach(void **field, void *context) {
    struct marker *marker = context;
    void *value = *field;
    if (!value) return;
    size_t word = mmx_header_index(marker->start, value);
    if (mmx_unlikely(word >= marker->words)) {
        if (mmx_heap_may_be_large_(value)) reach_large(marker->heap, value);
        return;
    }
    struct mmx_card *card = &marker->cards[word / MMX_CARD_WORDS];
    uint64_t reached = card->reached;
    card->reached = reached | (uint64_t)1 << word % MMX_CARD_WORDS;
    if (word >= marker->finger || reached >> word % MMX_CARD_WORDS & 1) return;
    if (mmx_likely(marker->top < marker->stack_end))
        *marker->top++ = word;
    else
        marker->restart = mmx_min(marker->restart, word);
}

MMX_INLINE void set_live(struct mmx_card *cards, size_t word, size_t count) {
    struct mmx_card *card = &cards[word / MMX_CARD_WORDS];
    size_t first = word % MMX_CARD_WORDS, last = first + count - 1;
    for (; mmx_unlikely(last >= MMX_CARD_WORDS); first = 0, last -= MMX_CARD_WORDS)
        card++->live |= UINT64_MAX << first;
    card->live |= mmx_bit_range((unsigned)first, (unsigned)last);
}

/* Returns the object's words. */
MMX_INLINE size_t scan(struct marker *marker, size_t word) {
    marker->live_objects++;
    return mmx_scan(marker->start + word * MMX_WORD_BYTES, &marker->shape, reach, marker) /
           MMX_WORD_BYTES;
}

/* The loops below work on copies of the marker, which stay in registers. */

/* Each object waits in a short queue while it is fetched. */
static MMX_NOINLINE void drain_stack(struct marker *shared) {
    struct marker marker = *shared;
    size_t queue[PREFETCHED] = {0};
    for (size_t in = 0, out = 0; marker.top > marker.stack || in != out;) {
        if (marker.top > marker.stack && in - out < PREFETCHED) {
            size_t word = queue[in++ % PREFETCHED] = *--marker.top;
            __builtin_prefetch(marker.start + word * MMX_WORD_BYTES);
        } else {
            size_t word = queue[out++ % PREFETCHED];
            set_live(marker.cards, word, scan(&marker, word));
        }
    }
    *shared = marker;
}

static MMX_NOINLINE void drain(struct marker *shared) {
    for (drain_stack(shared); shared->heap->large_to_scan; drain_stack(shared)) {
        struct marker marker = *shared;
        struct mmx_large_object *large = marker.heap->large_to_scan;
        marker.heap->large_to_scan = large->next_to_scan;
        marker.live_objects++;
        mmx_each_field(large->object, large->bytes, reach, &marker);
        *shared = marker;
    }
}

/* Bit 0 tells whether an object at `word` waits to be scanned, and so on to the end of its card. */
MMX_INLINE uint64_t waiting_from(const struct marker *marker, size_t word) {
    const struct mmx_card *card = &marker->cards[word / MMX_CARD_WORDS];
    return (card->reached & ~card->live) >> word % MMX_CARD_WORDS;
}

/* Neighbours are often both live. Guessing so lets the processor run ahead of the marks. */
static MMX_NOINLINE void sweep(struct marker *shared) {
    struct marker marker = *shared;
    while (marker.finger < marker.words) {
        uint64_t waiting = waiting_from(&marker, marker.finger);
        if (!waiting) {
            marker.finger = mmx_round_up(marker.finger + 1, MMX_CARD_WORDS);
            continue;
        }
        size_t first = marker.finger += mmx_lowest_bit(waiting);
        do {
            __builtin_prefetch(marker.start + marker.finger * MMX_WORD_BYTES +
                               MMX_READ_AHEAD_BYTES);
            marker.finger += scan(&marker, marker.finger);
        } while (waiting_from(&marker, marker.finger) & 1);
        set_live(marker.cards, first, marker.finger - first);
        if (marker.top == marker.stack && !marker.heap->large_to_scan) continue;
        *shared = marker;
        drain(shared);
        marker = *shared;
    }
    *shared = marker;
}

static size_t count_live_words(struct mmx_card *cards, size_t card_count) {
    size_t words = 0;
    for (size_t i = 0; i < card_count; i++) {
        cards[i].live_before = words;
        words += mmx_count_bits(cards[i].live);
    }
    return words;
}

size_t mmx_old_mark(struct mmx_moving *heap) {
    size_t card_count = mmx_card_count(heap->stats.old_bytes);
    struct mmx_card *cards = memset(mmx_cards_of(heap), 0, card_count * sizeof *cards);
    struct marker marker = {
        .heap = heap,
        .start = heap->old.start,
        .words = heap->stats.old_bytes / MMX_WORD_BYTES,
        .cards = cards,
        .stack = (size_t *)(cards + card_count),
        .top = (size_t *)(cards + card_count),
        .stack_end = (size_t *)(heap->old.start + heap->old.committed_bytes),
    };
    mmx_each_root(heap, reach, &marker);
    drain(&marker);
    while (marker.restart < marker.words) {
        marker.finger = marker.restart;
        marker.restart = marker.words;
        sweep(&marker);
    }
    heap->stats.live_objects = marker.live_objects;
    return count_live_words(cards, card_count) * MMX_WORD_BYTES;
}
