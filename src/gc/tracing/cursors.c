#include "gc/tracing/cursors.h"
#include "space/meta.h"
#include <pthread.h>
#include <string.h>

MMX_THREAD_LOCAL struct mmx_cursors *mmx_my_cursors;

/* Under the heap's lock. */
static struct mmx_cursors *all, *unowned;
static pthread_key_t exit_key;
static bool has_exit_key;

/* A run of neighbours at a time. */
static void zero_slots(char *base, size_t slot_bytes, uint64_t slots) {
    while (slots) {
        uint64_t carried = slots + (slots & -slots);
        unsigned first = mmx_lowest_bit(slots), end = carried ? mmx_lowest_bit(carried) : 64;
        memset(base + first * slot_bytes, 0, (end - first) * slot_bytes);
        slots &= carried;
    }
}

bool mmx_cursor_advance(struct mmx_cursor *cursor) {
    const struct mmx_gc_batch *batch = &cursor->batch;
    while (cursor->next_word < batch->word_count && !batch->words[cursor->next_word])
        cursor->next_word++;
    if (cursor->next_word == batch->word_count) return false;
    uint64_t slots = batch->words[cursor->next_word];
    cursor->base = mmx_gc_slot_start(
        (struct mmx_gc_slot){batch->slab, (batch->first_word + cursor->next_word) * 64});
    if (batch->slab->kind == MMX_GC_SCANNED) zero_slots(cursor->base, cursor->slot_bytes, slots);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    cursor->ready = slots;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    cursor->next_word++;
    return true;
}

bool mmx_cursor_refill(struct mmx_cursor *cursor, enum mmx_gc_kind kind, size_t class) {
    if (!mmx_gc_batch_take(kind, class, &cursor->batch)) return false;
    cursor->slot_bytes = (uint32_t)cursor->batch.slab->slot_bytes;
    cursor->next_word = 0;
    return true;
}

/* What it had set aside is garbage at the next collection. */
static void on_thread_exit(void *argument) {
    struct mmx_cursors *cursors = argument;
    if (cursors != mmx_my_cursors) return; /* an earlier thread's, left in its last destructors */
    mmx_my_cursors = NULL;
    mmx_gc_lock();
    for (size_t kind = 0; kind < MMX_COUNT(cursors->of); kind++)
        for (size_t class = 0; class < MMX_GC_CLASSES; class ++)
            if (cursors->of[kind][class].slot_bytes)
                cursors->of[kind][class] = (struct mmx_cursor){0};
    cursors->next_unowned = unowned;
    unowned = cursors;
    mmx_gc_unlock();
}

bool mmx_cursors_adopt(void) {
    mmx_gc_lock();
    if (!has_exit_key) has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    bool is_told_of_exit = has_exit_key;
    struct mmx_cursors *cursors = unowned;
    if (cursors) {
        unowned = cursors->next_unowned;
    } else if ((cursors = mmx_meta_allocate(sizeof *cursors))) {
        cursors->next = all;
        all = cursors;
    }
    mmx_gc_unlock();
    mmx_my_cursors = cursors;
    if (cursors && is_told_of_exit) pthread_setspecific(exit_key, cursors);
    return cursors;
}

static size_t mark_slots(struct mmx_gc_slab *slab, size_t word, uint64_t slots) {
    if (!slots) return 0;
    slots &= slab->unmarked[word];
    slab->unmarked[word] ^= slots;
    return mmx_count_bits(slots) * slab->slot_bytes;
}

static size_t mark_cursor(const struct mmx_cursor *cursor) {
    const struct mmx_gc_batch *batch = &cursor->batch;
    size_t bytes = 0;
    if (cursor->ready)
        bytes +=
            mark_slots(batch->slab, mmx_gc_slot_around(cursor->base).index / 64, cursor->ready);
    for (size_t i = cursor->next_word; i < batch->word_count; i++)
        bytes += mark_slots(batch->slab, batch->first_word + i, batch->words[i]);
    return bytes;
}

size_t mmx_cursors_mark(void) {
    size_t bytes = 0;
    for (const struct mmx_cursors *cursors = all; cursors; cursors = cursors->next)
        for (size_t kind = 0; kind < MMX_COUNT(cursors->of); kind++)
            for (size_t class = 0; class < MMX_GC_CLASSES; class ++)
                bytes += mark_cursor(&cursors->of[kind][class]);
    return bytes;
}
