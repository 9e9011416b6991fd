#include "gc/tracing/cursors.h"
#include "gc/tracing/collector.h"
#include "space/meta.h"
#include "strategy/collected/slots.h"
#include <pthread.h>
#include <string.h>

enum { CURSORS = 2 * MMX_GC_CLASSES };

/* What a cursor moves on to, a word at a time. */
struct supply {
    size_t next_word;
    struct mmx_gc_batch batch;
};

struct thread {
    struct mmx_gc_cursor_ cursors[CURSORS]; /* first: mmx_gc_cursors_ points here */
    struct supply supplies[CURSORS];
    struct thread *next, *next_ended;
};

/* Using the exported name here would cost every process a lookup as it starts. */
static MMX_THREAD_LOCAL struct mmx_gc_cursor_ *my_cursors;
extern MMX_THREAD_LOCAL struct mmx_gc_cursor_ *mmx_gc_cursors_ __attribute__((alias("my_cursors")));

/* Under the heap's lock. */
static struct thread *threads, *ended_threads;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct thread *this_thread(void) {
    return (struct thread *)my_cursors;
}

static size_t index_of(enum mmx_gc_kind kind, size_t class) {
    return 2 * class + (kind == MMX_GC_LEAF);
}

/* A run of neighbours at a time. */
static void zero_slots(char *base, size_t slot_bytes, uint64_t slots) {
    while (slots) {
        uint64_t carried = slots + (slots & -slots);
        unsigned first = mmx_lowest_bit(slots), end = carried ? mmx_lowest_bit(carried) : 64;
        memset(base + first * slot_bytes, 0, (end - first) * slot_bytes);
        slots &= carried;
    }
}

static bool advance(struct mmx_gc_cursor_ *cursor, struct supply *supply) {
    const struct mmx_gc_batch *batch = &supply->batch;
    while (supply->next_word < batch->word_count && !batch->words[supply->next_word])
        supply->next_word++;
    if (supply->next_word == batch->word_count) return false;
    uint64_t slots = batch->words[supply->next_word];
    cursor->base = mmx_gc_slot_start(
        (struct mmx_gc_slot){batch->slab, (batch->first_word + supply->next_word) * 64});
    if (batch->slab->kind == MMX_GC_SCANNED)
        zero_slots(cursor->base, batch->slab->slot_bytes, slots);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    cursor->ready = slots;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    supply->next_word++;
    return true;
}

void *mmx_cursor_take(enum mmx_gc_kind kind, size_t class) {
    struct thread *thread = this_thread();
    if (!thread) return NULL;
    struct mmx_gc_cursor_ *cursor = &thread->cursors[index_of(kind, class)];
    struct supply *supply = &thread->supplies[index_of(kind, class)];
    if (!cursor->ready && !advance(cursor, supply)) return NULL;
    return mmx_gc_take_(cursor, supply->batch.slab->slot_bytes);
}

/* What it had set aside is garbage at the next collection. */
static void on_thread_exit(void *argument) {
    struct thread *thread = argument;
    if (thread != this_thread()) return; /* an earlier thread's, left in its last destructors */
    my_cursors = NULL;
    mmx_gc_lock();
    for (size_t i = 0; i < CURSORS; i++) {
        if (!thread->supplies[i].batch.slab) continue;
        thread->cursors[i].ready = 0;
        thread->supplies[i] = (struct supply){0};
    }
    thread->next_ended = ended_threads;
    ended_threads = thread;
    mmx_gc_unlock();
}

static struct thread *enrol_thread(void) {
    mmx_gc_lock();
    if (!has_exit_key) has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    bool is_told_of_exit = has_exit_key;
    struct thread *thread = ended_threads;
    if (thread) {
        ended_threads = thread->next_ended;
    } else if ((thread = mmx_meta_allocate(sizeof *thread))) {
        thread->next = threads;
        threads = thread;
    }
    mmx_gc_unlock();
    if (!thread) return NULL;
    my_cursors = thread->cursors;
    if (is_told_of_exit) pthread_setspecific(exit_key, thread);
    return thread;
}

bool mmx_cursor_refill(enum mmx_gc_kind kind, size_t class) {
    struct thread *thread = this_thread() ? this_thread() : enrol_thread();
    if (!thread) return false;
    struct supply *supply = &thread->supplies[index_of(kind, class)];
    mmx_gc_lock();
    bool is_taken = mmx_gc_batch_take(kind, class, &supply->batch);
    if (is_taken) supply->next_word = 0;
    mmx_collector_note_growth();
    mmx_gc_unlock();
    return is_taken;
}

static size_t mark_slots(struct mmx_gc_slab *slab, size_t word, uint64_t slots) {
    if (!slots) return 0;
    slots &= slab->unmarked[word];
    slab->unmarked[word] ^= slots;
    return mmx_count_bits(slots) * slab->slot_bytes;
}

static size_t mark_cursor(const struct mmx_gc_cursor_ *cursor, const struct supply *supply) {
    const struct mmx_gc_batch *batch = &supply->batch;
    size_t bytes = 0;
    if (cursor->ready)
        bytes +=
            mark_slots(batch->slab, mmx_gc_slot_around(cursor->base).index / 64, cursor->ready);
    for (size_t i = supply->next_word; i < batch->word_count; i++)
        bytes += mark_slots(batch->slab, batch->first_word + i, batch->words[i]);
    return bytes;
}

size_t mmx_cursors_mark(void) {
    size_t bytes = 0;
    for (const struct thread *thread = threads; thread; thread = thread->next)
        for (size_t i = 0; i < CURSORS; i++)
            bytes += mark_cursor(&thread->cursors[i], &thread->supplies[i]);
    return bytes;
}
