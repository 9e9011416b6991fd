#include "report/peak.h"
#include "base/bits.h"
#include "base/private_memory.h"
#include "report/snapshot.h"
#include "space/pages.h"

/* Two snapshots take turns as the peak and the candidate, so keeping one copies nothing. */
struct snapshots {
    struct mmx_snapshot turns[2];
    struct mmx_snapshot last;
};

enum {
    PEAK_TURN = 1, /* which of `turns` is the peak */
    TAKING = 2,    /* a thread owns the other one */
    FINISHED = 4,  /* the peak is being read, so nobody may start on a candidate */
};

static struct {
    size_t next_held_bytes; /* reaching either calls for a snapshot */
    size_t next_busy_bytes;
    unsigned state; /* setting TAKING or FINISHED acquires; clearing TAKING releases */
    struct snapshots *snapshots;
} watch = {SIZE_MAX, SIZE_MAX, FINISHED, NULL};

static size_t one_step_above(size_t bytes) {
    return bytes + mmx_max(bytes / 100, 16 * MMX_KIB);
}

static void wait_for(size_t held_bytes, size_t busy_bytes) {
    mmx_poke(watch.next_held_bytes, held_bytes);
    mmx_poke(watch.next_busy_bytes, busy_bytes);
}

bool mmx_peak_start(void) {
    struct snapshots *snapshots = watch.snapshots;
    if (snapshots) {
        /* An empty peak gives way to any snapshot. */
        __builtin_memset(&snapshots->turns[0].totals, 0, offsetof(struct mmx_totals, sizes));
    } else {
        watch.snapshots = mmx_private_memory(sizeof *snapshots);
        if (!watch.snapshots) return false;
    }
    __atomic_store_n(&watch.state, 0, __ATOMIC_RELEASE);
    wait_for(0, 0);
    return true;
}

void mmx_peak_stop(void) {
    wait_for(SIZE_MAX, SIZE_MAX);
}

static MMX_COLD void consider_new_peak(void) {
    unsigned idle = mmx_peek(watch.state) & PEAK_TURN;
    if (!__atomic_compare_exchange_n(&watch.state, &idle, idle | TAKING, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    wait_for(one_step_above(mmx_held_bytes()), one_step_above(mmx_busy_bytes()));
    const struct mmx_snapshot *peak = &watch.snapshots->turns[idle];
    struct mmx_snapshot *candidate = &watch.snapshots->turns[idle ^ PEAK_TURN];
    mmx_snapshot_take(candidate);
    bool keep = mmx_totals_sum(&candidate->totals) >= mmx_totals_sum(&peak->totals);
    __atomic_fetch_xor(&watch.state, keep ? TAKING | PEAK_TURN : TAKING, __ATOMIC_RELEASE);
}

void mmx_peak_note(void) {
    if (mmx_unlikely(mmx_held_bytes() >= mmx_peek(watch.next_held_bytes) ||
                     mmx_busy_bytes() >= mmx_peek(watch.next_busy_bytes)))
        consider_new_peak();
}

struct mmx_history mmx_peak_finish(void) {
    unsigned state = __atomic_fetch_or(&watch.state, FINISHED, __ATOMIC_ACQUIRE);
    mmx_peak_stop();
    struct mmx_snapshot *peak = &watch.snapshots->turns[state & PEAK_TURN];
    struct mmx_snapshot *last = &watch.snapshots->last;
    mmx_snapshot_take(last);

    size_t peak_bytes = mmx_totals_sum(&peak->totals);
    size_t last_bytes = mmx_totals_sum(&last->totals);
    if (!peak_bytes || last_bytes >= one_step_above(peak_bytes))
        return (struct mmx_history){last, last};
    /* The heap crept up by less than a step. The last snapshot would show a program that has freed
     * its data, so keep the earlier one and count the difference as cached. */
    if (last_bytes > peak_bytes) peak->totals.cached += last_bytes - peak_bytes;
    return (struct mmx_history){peak, last};
}
