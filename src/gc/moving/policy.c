#include "gc/moving/policy.h"
#include "base/clock.h"
#include "base/os.h"
#include "gc/moving/handles.h"
#include "gc/moving/memory.h"
#include "gc/moving/old.h"
#include "gc/moving/young.h"
#include "report/accounts/accounts.h"
#include "report/reporter.h"
#include "space/map.h"
#include <errno.h>
#include <string.h>

/* bench/gc/moving chose these. The first window stays in a level 2 cache. Copying from one of
 * 32 MiB took three times as long per byte as from the largest. */
#define FIRST_WINDOW_BYTES (512 * MMX_KIB)
#define MAX_WINDOW_BYTES (4 * MMX_MIB)
#define MIN_GROWTH_BYTES (512 * MMX_KIB)
enum { GROWTH_PERCENT = 50, WINDOW_PER_LIVE = 6, WINDOW_PER_COST = 32, MAXIMUM_PER_WINDOW = 8 };

#define MIN_WINDOW_BYTES (2 * MMX_HEAP_LARGE_BYTES)
#define ZEROED_AHEAD_BYTES (MMX_HEAP_LARGE_BYTES / 2)
enum { MAX_GROWTH_PERCENT = 10000, RESERVE_FACTOR = 4 };

enum full_reason {
    FULL_WHEN_DUE,  /* keeps the memory that will be filled before the next */
    FULL_FOR_SPACE, /* keeps only what is live */
};

/* The old area. */

static bool commit_old(struct mmx_moving *heap, size_t more_bytes) {
    struct mmx_area *old = &heap->old;
    size_t room = mmx_old_room_for(heap->stats.old_bytes + more_bytes);
    return room <= old->committed_bytes || mmx_area_resize(heap, old, room, old->reserved_bytes);
}

/* The area may move. Reserving ahead makes that rare, but under `ulimit -v` would starve malloc. */
static void reserve_old(struct mmx_moving *heap, size_t room) {
    struct mmx_area *old = &heap->old;
    if (room <= old->reserved_bytes) return;
    size_t committed = mmx_max(old->committed_bytes, mmx_old_room_for(0));
    if (!mmx_os_limits_addresses()) room *= RESERVE_FACTOR;
    while (room > old->reserved_bytes && !mmx_area_resize(heap, old, committed, room))
        room =
            mmx_round_down(old->reserved_bytes + (room - old->reserved_bytes) / 2, MMX_TRACT_BYTES);
}

static void shrink_old(struct mmx_moving *heap, size_t committed_bytes, size_t room) {
    struct mmx_area *old = &heap->old;
    size_t reserved = mmx_os_limits_addresses() ? room : room * RESERVE_FACTOR;
    mmx_area_resize(heap, old, mmx_min(committed_bytes, old->committed_bytes),
                    mmx_min(reserved, old->reserved_bytes));
}

/* Windows. */

/* Every young collection reads all of these. */
static size_t handle_bytes(const struct mmx_moving *heap) {
    return heap->handle_count * sizeof(struct mmx_heap_handle);
}

static size_t max_window_bytes(const struct mmx_moving *heap) {
    if (heap->options.young_bytes) return heap->options.young_bytes;
    size_t bytes =
        mmx_clamp(heap->stats.live_bytes * WINDOW_PER_LIVE, FIRST_WINDOW_BYTES, MAX_WINDOW_BYTES);
    bytes = mmx_min(mmx_max(bytes, 2 * handle_bytes(heap)),
                    heap->options.max_bytes / MAXIMUM_PER_WINDOW);
    return mmx_round_down(mmx_max(bytes, MIN_WINDOW_BYTES), MIN_WINDOW_BYTES);
}

/* A young generation that is costly to collect grows, so that more dies in it. */
static void fit_window(struct mmx_moving *heap, size_t survived_bytes) {
    if (heap->window_was_refused) return;
    bool is_costly = survived_bytes + handle_bytes(heap) > heap->window_bytes / WINDOW_PER_COST;
    heap->window_bytes = mmx_min(heap->window_bytes << is_costly, max_window_bytes(heap));
}

static void set_window(struct mmx_moving *heap, char *start, char *end) {
    heap->inlined.cursor_ = heap->inlined.limit_ = heap->window_start = start;
    heap->window_end = end;
    heap->inlined.young_bytes_ = 0;
}

/* Afterwards every object is old or large. */
static void close_window(struct mmx_moving *heap) {
    size_t used = mmx_window_used_bytes(heap);
    heap->stats.allocated_bytes += used;
    if (mmx_window_is_young(heap)) {
        size_t tenured_before = mmx_tenured_bytes(heap);
        mmx_young_evacuate(heap);
        if (heap->options.collect_every) mmx_young_check_and_poison(heap);
        mmx_large_objects_sweep_young(heap);
        fit_window(heap, mmx_tenured_bytes(heap) - tenured_before);
    } else {
        heap->stats.old_bytes += used;
    }
    set_window(heap, NULL, NULL);
}

static bool open_old_window(struct mmx_moving *heap, size_t bytes) {
    if (!commit_old(heap, bytes)) return false;
    set_window(heap, mmx_old_top(heap), mmx_old_top(heap) + bytes);
    return true;
}

static bool try_young_window(struct mmx_moving *heap) {
    size_t bytes = heap->window_bytes;
    if (!commit_old(heap, bytes) || !mmx_area_resize(heap, &heap->young, bytes, bytes))
        return false;
    set_window(heap, heap->young.start, heap->young.start + bytes - MMX_COPY_SLACK_BYTES);
    heap->inlined.young_start_ = (uintptr_t)heap->young.start;
    heap->inlined.young_bytes_ = bytes;
    return true;
}

/* Even a small young generation frees short-lived objects without a full collection. */
static bool open_young_window(struct mmx_moving *heap) {
    while (!try_young_window(heap)) {
        heap->window_was_refused = true;
        mmx_area_release(&heap->young);
        shrink_old(heap, mmx_old_room_for(heap->stats.old_bytes), heap->old.reserved_bytes);
        if (heap->window_bytes == MIN_WINDOW_BYTES) return false;
        heap->window_bytes = mmx_round_up(heap->window_bytes / 2, MIN_WINDOW_BYTES);
    }
    return true;
}

/* With no memory for a young generation and its copy, the old one can still use the last page. */
static bool open_any_window(struct mmx_moving *heap, size_t least_bytes) {
    if (open_young_window(heap)) return true;
    for (size_t bytes = 2 * max_window_bytes(heap); bytes > least_bytes; bytes /= 2)
        if (open_old_window(heap, mmx_round_up(bytes, MMX_WORD_BYTES))) return true;
    return open_old_window(heap, least_bytes);
}

/* Collections. */

/* Sets when the next full collection is due, and returns the room that the old area needs until
 * then. `coming_bytes` are about to be allocated as a large object. */
static size_t plan(struct mmx_moving *heap, size_t live_old_bytes, size_t coming_bytes) {
    size_t live = heap->stats.live_bytes = live_old_bytes + heap->stats.large_bytes;
    size_t least_growth = mmx_max(heap->window_bytes / 2, MIN_GROWTH_BYTES);
    size_t growth = mmx_max(live / 100 * heap->options.growth_percent, least_growth);
    heap->full_at_bytes = live + coming_bytes + growth;
    if (heap->window_was_refused || heap->window_bytes > max_window_bytes(heap))
        heap->window_bytes = max_window_bytes(heap);
    heap->window_was_refused = false;
    size_t room = mmx_old_room_for(live_old_bytes + growth + max_window_bytes(heap));
    return mmx_round_up(mmx_min(room, heap->options.max_bytes), MMX_TRACT_BYTES);
}

void mmx_policy_make_room(struct mmx_moving *heap) {
    mmx_window_cut_short(heap);
    size_t room = mmx_old_room_for(heap->stats.old_bytes + mmx_window_used_bytes(heap));
    shrink_old(heap, room, room);
}

static void count_pause(struct mmx_moving *heap, struct mmx_heap_pauses *pauses,
                        uint64_t start_ns) {
    uint64_t pause_ns = mmx_clock_ns() - start_ns;
    pauses->count++;
    pauses->total_ns += pause_ns;
    pauses->longest_ns = mmx_max(pauses->longest_ns, pause_ns);
    mmx_account_add_collection(heap->account, pause_ns);
    mmx_moving_publish(heap);
}

static void collect_fully(struct mmx_moving *heap, enum full_reason reason, size_t coming_bytes,
                          uint64_t start_ns) {
    close_window(heap);
    if (reason == FULL_FOR_SPACE) mmx_area_release(&heap->young);
    if (reason == FULL_FOR_SPACE || heap->remembered.committed_bytes > heap->window_bytes)
        mmx_remembered_release(heap);
    mmx_handles_trim(heap);

    size_t live = mmx_old_mark(heap);
    mmx_large_objects_sweep(heap);
    const char *marked_start = heap->old.start;
    size_t room = plan(heap, live, coming_bytes);
    reserve_old(heap, room);
    mmx_old_compact(heap, marked_start, live);

    size_t kept = reason == FULL_FOR_SPACE ? mmx_old_room_for(live) : room;
    shrink_old(heap, kept, coming_bytes ? kept : room);
    count_pause(heap, &heap->stats.full, start_ns);
}

static void collect_young(struct mmx_moving *heap) {
    uint64_t start_ns = mmx_clock_ns();
    close_window(heap);
    count_pause(heap, &heap->stats.young, start_ns);
}

void mmx_heap_collect(struct mmx_heap *heap) {
    collect_fully(mmx_moving_of(heap), FULL_FOR_SPACE, 0, mmx_clock_ns());
}

void mmx_heap_collect_young(struct mmx_heap *heap) {
    collect_young(mmx_moving_of(heap));
}

/* Allocation. */

/* Collects, and opens a window of at least `bytes`. */
static bool renew_window(struct mmx_moving *heap, size_t bytes) {
    uint64_t start_ns = mmx_clock_ns();
    bool was_young = mmx_window_is_young(heap);
    close_window(heap);
    bool is_due = mmx_tenured_bytes(heap) >= heap->full_at_bytes;
    if (is_due) collect_fully(heap, FULL_WHEN_DUE, 0, start_ns);
    if (open_young_window(heap)) {
        if (was_young && !is_due) count_pause(heap, &heap->stats.young, start_ns);
        return true;
    }
    collect_fully(heap, FULL_FOR_SPACE, 0, is_due ? mmx_clock_ns() : start_ns);
    return open_any_window(heap, bytes);
}

/* Zeroing a little at a time leaves new objects in the level 1 cache. */
static void *allocate_small(struct mmx_moving *heap, uint64_t header, size_t bytes) {
    struct mmx_heap *inlined = &heap->inlined;
    if (bytes > (size_t)(heap->window_end - inlined->cursor_) && !renew_window(heap, bytes))
        return NULL;
    size_t ahead = heap->options.collect_every ? bytes : mmx_max(bytes, ZEROED_AHEAD_BYTES);
    char *limit = inlined->cursor_ + mmx_min(ahead, (size_t)(heap->window_end - inlined->cursor_));
    mmx_moving_publish(heap);
    memset(inlined->limit_, 0, (size_t)(limit - inlined->limit_));
    inlined->limit_ = limit;
    return mmx_heap_bump_(inlined, header, bytes);
}

static void *allocate_large(struct mmx_moving *heap, const struct mmx_heap_type *type,
                            size_t bytes) {
    if (mmx_young_bytes(heap) && heap->inlined.young_large_bytes_ + bytes > heap->window_bytes)
        collect_young(heap);
    if (mmx_tenured_bytes(heap) + bytes > heap->full_at_bytes)
        collect_fully(heap, FULL_WHEN_DUE, bytes, mmx_clock_ns());
    if (!heap->window_start) open_young_window(heap); /* or else the object is born old */

    struct mmx_large_object *large = mmx_large_object_new(heap, bytes);
    if (!large) {
        collect_fully(heap, FULL_FOR_SPACE, bytes, mmx_clock_ns());
        large = mmx_large_object_new(heap, bytes);
    }
    if (!large) {
        plan(heap, heap->stats.old_bytes, 0);
        return NULL;
    }
    large->header = (uintptr_t)type << MMX_HEAP_TYPE_SHIFT_ | MMX_HEAP_SIZE_MASK_;
    if (mmx_window_is_young(heap)) mmx_young_adopt(heap, large);
    return large->object;
}

static void *run_out(size_t bytes) {
    mmx_report_refusal(bytes);
    errno = ENOMEM;
    return NULL;
}

void *mmx_heap_alloc_slow(struct mmx_heap *inlined, const struct mmx_heap_type *type,
                          size_t length) {
    struct mmx_moving *heap = mmx_moving_of(inlined);
    if (length > MMX_MOVING_MAX_BYTES) return run_out(SIZE_MAX);
    if (heap->options.collect_every &&
        ++heap->allocations_since_stress == heap->options.collect_every) {
        heap->allocations_since_stress = 0;
        collect_fully(heap, FULL_WHEN_DUE, 0, mmx_clock_ns());
    }
    if (!mmx_handles_reserve(heap)) {
        collect_fully(heap, FULL_FOR_SPACE, 0, mmx_clock_ns());
        mmx_handles_reserve(heap);
    }
    size_t extra = length << type->element_shift_, bytes = type->bytes_ + extra;
    void *object =
        bytes > MMX_HEAP_LARGE_BYTES
            ? allocate_large(heap, type, bytes)
            : allocate_small(heap, type->header_ + extra, mmx_round_up(bytes, MMX_WORD_BYTES));
    return object ? object : run_out(bytes);
}

bool mmx_policy_start(struct mmx_moving *heap) {
    struct mmx_heap_options *options = &heap->options;
    if (!options->max_bytes) options->max_bytes = SIZE_MAX;
    if (!options->growth_percent) options->growth_percent = GROWTH_PERCENT;
    options->growth_percent = (unsigned)mmx_min(options->growth_percent, MAX_GROWTH_PERCENT);
    if (options->young_bytes)
        options->young_bytes =
            mmx_round_up(mmx_clamp(options->young_bytes, MIN_WINDOW_BYTES, MMX_MOVING_MAX_BYTES),
                         MIN_WINDOW_BYTES);
    heap->window_bytes = options->young_bytes ? options->young_bytes : FIRST_WINDOW_BYTES;
    reserve_old(heap, plan(heap, 0, 0));
    return heap->old.start;
}
