#include "report/peak.h"
#include "base/clock.h"
#include "report/accounts/statement.h"
#include "report/children.h"
#include "report/storage.h"
#include "report/timeline.h"
#include "space/arenas.h"

/* Two snapshots take turns as the peak and the candidate, so keeping one copies nothing. */
enum { LAST = 2, SNAPSHOT_COUNT };

enum {
    PEAK_TURN = 1, /* which of the two is the peak */
    TAKING = 2,    /* a thread owns the other one */
    READING = 4,   /* the peak is being read, so nobody may start on a candidate */
};

/* Steps of growth, as divisors of the heap's size. Exact snapshots cost more, so they are taken
 * less often, and once more when the heap starts to fall. */
enum { STEP = 100, EXACT_STEP = 50, FALLING_STEP = 200 };
#define MIN_STEP_BYTES (16 * MMX_KIB)
/* Less than this between held and resident is not worth asking the kernel about. */
#define SPARSE_BYTES (128 * MMX_KIB)

/* A timeline gets about this many points as its span doubles. The pause between them grows with the
 * heap, which keeps their cost near 1% of the time. */
enum { POINTS_PER_DOUBLING = 64, MIN_PAUSE_MS = 10 };
#define BYTES_PER_PAUSE_MS (2 * MMX_MIB)

/* All but the pointers are written by whoever is TAKING, and peeked at by anyone. */
static struct {
    size_t gate_held_bytes; /* reaching either calls for a closer look */
    size_t gate_busy_bytes;
    unsigned state; /* setting TAKING or READING acquires; clearing them releases */
    struct mmx_snapshot *snapshots;
    struct mmx_timeline *timeline;
    bool only_publishes;
    size_t held_bytes, busy_bytes;           /* when growth last called for a snapshot */
    size_t peak_bytes;                       /* as taken */
    size_t total, metadata, anonymous_bytes; /* in the latest snapshot */
    size_t most_resident_bytes;
    uint64_t start_ms, next_point_ms, asked_kernel_ms;
} watch = {.gate_held_bytes = SIZE_MAX, .gate_busy_bytes = SIZE_MAX, .state = READING};

static size_t step_of(size_t bytes, size_t divisor) {
    return mmx_max(bytes / divisor, MIN_STEP_BYTES);
}

static size_t above(size_t bytes, size_t divisor) {
    return bytes ? bytes + step_of(bytes, divisor) : 0;
}

static size_t growth_step(void) {
    return mmx_settings.stats == MMX_STATS_FULL ? EXACT_STEP : STEP;
}

static bool has_grown(size_t divisor) {
    return mmx_held_bytes() >= above(mmx_peek(watch.held_bytes), divisor) ||
           mmx_busy_bytes() >= above(mmx_peek(watch.busy_bytes), divisor);
}

static void set_gates(size_t held_bytes, size_t busy_bytes) {
    mmx_poke(watch.gate_held_bytes, held_bytes);
    mmx_poke(watch.gate_busy_bytes, busy_bytes);
}

/* A timeline also needs the clock, so it leaves the gates open. */
static void await_growth(void) {
    mmx_poke(watch.held_bytes, mmx_held_bytes());
    mmx_poke(watch.busy_bytes, mmx_max(mmx_busy_bytes(), 1));
    if (watch.timeline && !watch.only_publishes) return;
    set_gates(above(mmx_peek(watch.held_bytes), growth_step()),
              above(mmx_peek(watch.busy_bytes), growth_step()));
}

bool mmx_peak_start(void) {
    if (!watch.snapshots) {
        watch.snapshots = mmx_snapshots_create(SNAPSHOT_COUNT);
        if (!watch.snapshots) return false;
        if (mmx_settings.format == MMX_FORMAT_JSON)
            watch.timeline = mmx_storage_reserve(sizeof *watch.timeline);
    }
    if (watch.timeline) {
        watch.timeline->count = 0;
        watch.start_ms = mmx_clock_ms();
    }
    /* A peak of zero gives way to any snapshot. The snapshots themselves stay untouched, since a
     * fork from a signal handler may have interrupted one, which will go on. */
    watch.held_bytes = watch.peak_bytes = watch.most_resident_bytes = 0;
    __atomic_fetch_and(&watch.state, PEAK_TURN, __ATOMIC_RELEASE);
    set_gates(0, 0);
    return true;
}

void mmx_peak_only_publish(void) {
    watch.only_publishes = true;
    watch.state = READING;
    await_growth();
}

static bool is_step_above_peak(const struct mmx_snapshot *snapshot) {
    return mmx_snapshot_total(snapshot) >= above(mmx_peek(watch.peak_bytes), STEP);
}

/* A plateau keeps its fullest moment, and not the one when the program had freed its data. */
static bool beats(const struct mmx_snapshot *candidate, const struct mmx_snapshot *peak) {
    return is_step_above_peak(candidate) ||
           (mmx_snapshot_total(candidate) >= mmx_snapshot_total(peak) &&
            candidate->totals.requested >= peak->totals.requested);
}

static void remember(const struct mmx_snapshot *snapshot) {
    size_t total = mmx_snapshot_total(snapshot);
    mmx_poke(watch.total, total);
    mmx_poke(watch.metadata, snapshot->totals.metadata);
    mmx_poke(watch.anonymous_bytes, snapshot->exact.process.anonymous_bytes);
    mmx_poke(watch.most_resident_bytes,
             mmx_max(watch.most_resident_bytes, snapshot->exact.process.resident_bytes));
    if (!watch.timeline || mmx_peek(watch.state) & READING) return;
    mmx_timeline_add(watch.timeline, mmx_point_of(snapshot));
    uint64_t pause_ms = mmx_max((snapshot->clock_ms - watch.start_ms) / POINTS_PER_DOUBLING,
                                MIN_PAUSE_MS + total / BYTES_PER_PAUSE_MS);
    mmx_poke(watch.next_point_ms, snapshot->clock_ms + pause_ms);
}

static MMX_COLD void take_candidate(bool for_growth) {
    unsigned idle = mmx_peek(watch.state) & PEAK_TURN;
    if (!__atomic_compare_exchange_n(&watch.state, &idle, idle | TAKING, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    if (for_growth) await_growth();
    struct mmx_snapshot *candidate = &watch.snapshots[idle ^ PEAK_TURN];
    mmx_snapshot_take(candidate);
    remember(candidate);
    /* One that the clock called for must be clearly larger, or the peak would vary between runs. */
    bool keep =
        for_growth ? beats(candidate, &watch.snapshots[idle]) : is_step_above_peak(candidate);
    if (keep) {
        __atomic_fetch_xor(&watch.state, PEAK_TURN, __ATOMIC_RELEASE);
        mmx_poke(watch.peak_bytes, mmx_snapshot_total(candidate));
        mmx_accounts_note_heap_peak();
    }
    __atomic_fetch_and(&watch.state, ~(unsigned)TAKING, __ATOMIC_RELEASE);
}

static bool point_is_due(void) {
    return watch.timeline && mmx_clock_ms() >= mmx_peek(watch.next_point_ms);
}

static MMX_NOINLINE void pass_gate(void) {
    if (watch.only_publishes) {
        await_growth();
        mmx_children_publish(mmx_held_bytes() + mmx_space_metadata_bytes());
    } else if (has_grown(growth_step())) {
        take_candidate(true);
    } else if (point_is_due()) {
        take_candidate(false);
    }
}

void mmx_peak_note(void) {
    if (mmx_unlikely(mmx_held_bytes() >= mmx_peek(watch.gate_held_bytes) ||
                     mmx_busy_bytes() >= mmx_peek(watch.gate_busy_bytes)))
        pass_gate();
}

/* Whether the program has touched enough of what the heap held already to make a new peak. The
 * process's own count is far cheaper than a snapshot, yet too dear for every small fall. */
static bool has_filled_pages(size_t fall_bytes) {
    size_t wanted = above(mmx_peek(watch.peak_bytes), STEP);
    if (mmx_held_bytes() + mmx_peek(watch.metadata) < wanted + SPARSE_BYTES) return false;
    uint64_t now_ms = mmx_clock_ms();
    if (fall_bytes < SPARSE_BYTES && now_ms == mmx_peek(watch.asked_kernel_ms)) return false;
    mmx_poke(watch.asked_kernel_ms, now_ms);
    return mmx_peek(watch.total) + mmx_process_memory().anonymous_bytes >=
           wanted + mmx_peek(watch.anonymous_bytes);
}

size_t mmx_peak_look(size_t fall_bytes) {
    bool is_falling = fall_bytes >= step_of(mmx_peek(watch.peak_bytes), FALLING_STEP) / 2;
    if (is_falling && has_grown(FALLING_STEP))
        take_candidate(true);
    else if ((is_falling && has_filled_pages(fall_bytes)) || point_is_due())
        take_candidate(false);
    return step_of(mmx_peek(watch.peak_bytes), FALLING_STEP);
}

size_t mmx_peak_bytes(void) {
    return mmx_peek(watch.peak_bytes);
}

struct mmx_history mmx_history_open(void) {
    unsigned state = __atomic_fetch_or(&watch.state, READING, __ATOMIC_ACQUIRE);
    struct mmx_snapshot *peak = &watch.snapshots[state & PEAK_TURN];
    struct mmx_snapshot *last = &watch.snapshots[LAST];
    mmx_snapshot_take(last);

    size_t peak_bytes = mmx_snapshot_total(peak), last_bytes = mmx_snapshot_total(last);
    if (beats(last, peak))
        peak = last;
    else if (last_bytes > peak_bytes)
        /* The heap crept up by less than a step, after the program had freed some of its data. */
        peak->totals.cached += last_bytes - peak_bytes;
    return (struct mmx_history){
        peak, last, watch.timeline,
        mmx_max(mmx_peek(watch.most_resident_bytes), last->exact.process.resident_bytes)};
}

void mmx_history_close(void) {
    __atomic_fetch_and(&watch.state, ~(unsigned)READING, __ATOMIC_RELEASE);
}
