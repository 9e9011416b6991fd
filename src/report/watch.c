#include "report/watch.h"
#include "base/os.h"
#include "report/exact/calls.h"
#include "report/exact/ledger.h"
#include "report/peak.h"
#include "report/role.h"
#include "strategy/dispatch.h"
#include "strategy/segregated/threads.h"

struct mmx_watch mmx_watch;
MMX_THREAD_LOCAL ptrdiff_t mmx_unwatched_bytes;

static MMX_COLD void start(void) {
    if (!mmx_role_reports(mmx_role_is_first())) return;
    mmx_os_start();
    if (!mmx_sampler_start()) return;
    mmx_watch.is_sampling = mmx_settings.profile_bytes;
    mmx_watch.is_exact = mmx_settings.stats == MMX_STATS_FULL && mmx_ledger_start();
    mmx_watch.is_on = true;
    mmx_threads_divert();
}

void mmx_watch_start(void) {
    if (mmx_settings.stats == MMX_STATS_FULL ||
        (mmx_settings.profile_bytes && mmx_settings.stats != MMX_STATS_OFF))
        start();
}

void mmx_watch_restart(void) {
    if (!mmx_watch.is_on) return;
    mmx_calls_restart();
    mmx_sampler_restart();
    mmx_unwatched_bytes = 0;
}

void mmx_watch_stop(void) {
    if (mmx_watch.is_on) mmx_watch.is_exact = mmx_watch.is_sampling = false;
}

/* Threads share the spare only when there is no memory, and may then lose counts. */
static struct mmx_thread_record *my_record(void) {
    static struct mmx_thread_record spare;
    struct mmx_thread_record *record = mmx_my_record;
    return mmx_likely(record) || (record = mmx_calls_register()) ? record : &spare;
}

MMX_INLINE void count_call(struct mmx_thread_record *record, size_t size, bool is_new) {
    size_t *count = is_new ? &record->calls.allocations : &record->calls.reallocations;
    mmx_bump(*count, 1);
    mmx_bump(record->calls.allocated_bytes, size);
}

static MMX_NOINLINE void *enter_slowly(void *block, size_t size, bool is_new) {
    if (mmx_watch.is_exact) {
        count_call(my_record(), size, is_new);
        if (!mmx_ledger_add_quickly(block, size)) mmx_ledger_add(block, size);
    }
    /* The sampler hands out its countdown in one piece, or not at all if every call is wanted. */
    if (!mmx_watch.is_sampling) {
        mmx_unwatched_bytes = mmx_watch.is_exact ? 0 : PTRDIFF_MAX;
        return block;
    }
    mmx_bytes_to_sample += mmx_unwatched_bytes;
    if (mmx_bytes_to_sample <= 0) mmx_sampler_take(block, size);
    mmx_unwatched_bytes = mmx_watch.is_exact ? 0 : mmx_bytes_to_sample;
    mmx_bytes_to_sample -= mmx_unwatched_bytes;
    return block;
}

MMX_INLINE void *enter(void *block, size_t size, bool is_new) {
    struct mmx_thread_record *record = mmx_my_record;
    if (mmx_unlikely(!record || !mmx_watch.is_exact) ||
        (mmx_watch.is_sampling && mmx_bytes_to_sample <= (ptrdiff_t)size) ||
        !mmx_ledger_add_quickly(block, size))
        return enter_slowly(block, size, is_new);
    count_call(record, size, is_new);
    mmx_bytes_to_sample -= (ptrdiff_t)size;
    mmx_unwatched_bytes = 0;
    return block;
}

void *mmx_watch_allocated(void *block, size_t size) {
    return enter(block, size, true);
}

/* `fall_bytes` are about to go. */
static void look_at_peak(struct mmx_thread_record *record, size_t fall_bytes) {
    size_t net_bytes = record->calls.allocated_bytes - record->freed_bytes - fall_bytes;
    ptrdiff_t since_look = (ptrdiff_t)(record->net_bytes_at_look - net_bytes);
    record->net_bytes_at_look = net_bytes;
    if (since_look > 0) fall_bytes = mmx_max(fall_bytes, (size_t)since_look);
    record->look_at_freed_bytes = record->freed_bytes + mmx_peak_look(fall_bytes);
    /* Threads are often named after their first call. */
    if (mmx_is_power_of_two(++record->looks)) mmx_process_read_thread_name(record->name);
}

/* Takes any block out of the ledger, for a call that leaves `kept_bytes` of it. Returns what was
 * asked for it. */
static size_t take_out(const void *block, const char *call, size_t kept_bytes) {
    struct mmx_thread_record *record = my_record();
    struct mmx_shape shape;
    bool is_large = !mmx_shape_of(block, call, &shape);
    size_t size = is_large ? mmx_usable_size(block, call) : shape.size;
    if (record->freed_bytes + size >= record->look_at_freed_bytes)
        look_at_peak(record, size - mmx_min(kept_bytes, size));
    size_t requested = is_large ? size : mmx_ledger_remove(block, &shape);
    record->freed_bytes += requested;
    return requested;
}

MMX_INLINE bool take_out_quickly(const void *block, size_t *requested) {
    struct mmx_thread_record *record = mmx_my_record;
    if (mmx_unlikely(!record || record->freed_bytes >= record->look_at_freed_bytes) ||
        !mmx_ledger_remove_quickly(block, requested))
        return false;
    record->freed_bytes += *requested;
    return true;
}

static MMX_NOINLINE void remove_slowly(const void *block) {
    /* A signal handler has interrupted the allocator, which will keep the block. */
    if (mmx_is_in_allocator()) return;
    if (mmx_watch.is_exact) {
        take_out(block, "free", 0);
        struct mmx_thread_record *record = my_record();
        mmx_bump(record->calls.frees, 1);
    }
    if (mmx_may_be_sampled(block)) mmx_sampler_forget(block);
}

void mmx_watch_freeing(const void *block) {
    size_t requested;
    if (!mmx_watch.is_exact || (mmx_watch.is_sampling && mmx_may_be_sampled(block)) ||
        !take_out_quickly(block, &requested))
        return remove_slowly(block);
    mmx_bump(mmx_my_record->calls.frees, 1);
}

void mmx_watch_collected(const void *block) {
    struct mmx_shape shape;
    if (mmx_watch.is_exact && mmx_shape_of(block, "free", &shape)) mmx_ledger_remove(block, &shape);
    if (mmx_may_be_sampled(block)) mmx_sampler_forget(block);
}

void mmx_watch_failed(void) {
    if (!mmx_watch.is_exact) return;
    struct mmx_thread_record *record = my_record();
    mmx_bump(record->calls.failures, 1);
}

struct mmx_watched_move mmx_watch_moving(const void *block, size_t size) {
    struct mmx_watched_move move = {.block = block};
    if (mmx_watch.is_exact && !take_out_quickly(block, &move.requested))
        move.requested = take_out(block, "realloc", size);
    if (mmx_watch.is_sampling && mmx_may_be_sampled(block)) move.sample = mmx_sampler_detach(block);
    return move;
}

void mmx_watch_moved(const struct mmx_watched_move *move, void *moved, size_t size) {
    if (move->sample) moved ? mmx_sampler_drop(move->sample) : mmx_sampler_attach(move->sample);
    if (!moved && mmx_watch.is_exact) mmx_ledger_add(move->block, move->requested);
    if (moved && mmx_watch_wants_allocation(size)) enter(moved, size, false);
}
