#include "report/exact/calls.h"
#include "report/storage.h"

enum { RECORDS_BEFORE_REUSE = 256, PROBES = 8 };

MMX_THREAD_LOCAL struct mmx_thread_record *mmx_my_record;

/* All atomic. */
static struct mmx_thread_record *first_record; /* release on linking, acquire on traversal */
static struct mmx_thread_record *next_to_probe;
static size_t record_count;
static struct mmx_ended_threads ended;

const struct mmx_thread_record *mmx_calls_first_record(void) {
    return __atomic_load_n(&first_record, __ATOMIC_ACQUIRE);
}

static struct mmx_calls peek_at(const struct mmx_calls *calls) {
    return (struct mmx_calls){mmx_peek(calls->allocations), mmx_peek(calls->reallocations),
                              mmx_peek(calls->frees), mmx_peek(calls->failures),
                              mmx_peek(calls->allocated_bytes)};
}

struct mmx_calls mmx_calls_of(const struct mmx_thread_record *record) {
    return peek_at(&record->calls);
}

struct mmx_ended_threads mmx_calls_of_ended_threads(void) {
    return (struct mmx_ended_threads){mmx_peek(ended.count), peek_at(&ended.calls)};
}

static void add(struct mmx_calls *sum, struct mmx_calls calls) {
    __atomic_fetch_add(&sum->allocations, calls.allocations, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->reallocations, calls.reallocations, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->frees, calls.frees, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->failures, calls.failures, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->allocated_bytes, calls.allocated_bytes, __ATOMIC_RELAXED);
}

struct mmx_calls mmx_calls_total(void) {
    struct mmx_calls sum = peek_at(&ended.calls);
    for (const struct mmx_thread_record *at = mmx_calls_first_record(); at; at = at->next)
        add(&sum, mmx_calls_of(at));
    return sum;
}

static void clear(struct mmx_thread_record *record) {
    __builtin_memset(record, 0, offsetof(struct mmx_thread_record, id));
}

/* Asks the kernel, since glibc still frees blocks after a thread's last destructor. */
static struct mmx_thread_record *reuse_record(size_t my_id) {
    for (int i = 0; i < PROBES; i++) {
        struct mmx_thread_record *record = __atomic_load_n(&next_to_probe, __ATOMIC_ACQUIRE);
        if (!record) record = __atomic_load_n(&first_record, __ATOMIC_ACQUIRE);
        __atomic_store_n(&next_to_probe, record->next, __ATOMIC_RELEASE);
        size_t id = mmx_peek(record->id);
        if ((id && mmx_process_has_thread(id)) ||
            !__atomic_compare_exchange_n(&record->id, &id, my_id, false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED))
            continue;
        __atomic_fetch_add(&ended.count, id != 0, __ATOMIC_RELAXED);
        add(&ended.calls, mmx_calls_of(record));
        clear(record);
        return record;
    }
    return NULL;
}

static struct mmx_thread_record *new_record(size_t my_id) {
    struct mmx_thread_record *record = mmx_storage_allocate(sizeof *record);
    if (!record) return NULL;
    record->id = my_id;
    record->next = mmx_peek(first_record);
    while (!__atomic_compare_exchange_n(&first_record, &record->next, record, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    __atomic_fetch_add(&record_count, 1, __ATOMIC_RELAXED);
    return record;
}

MMX_COLD struct mmx_thread_record *mmx_calls_register(void) {
    size_t id = mmx_process_thread_id();
    struct mmx_thread_record *record =
        mmx_peek(record_count) >= RECORDS_BEFORE_REUSE ? reuse_record(id) : NULL;
    if (!record) record = new_record(id);
    if (record) mmx_process_read_thread_name(record->name);
    return mmx_my_record = record;
}

void mmx_calls_restart(void) {
    ended = (struct mmx_ended_threads){0};
    for (struct mmx_thread_record *record = first_record; record; record = record->next) {
        clear(record);
        record->id = record == mmx_my_record ? mmx_process_thread_id() : 0;
    }
}
