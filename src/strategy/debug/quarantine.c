#include "strategy/debug/quarantine.h"
#include "strategy/debug/paint.h"

/* Of a block that is bigger than this part of the quarantine, only the start is kept. */
enum { LARGEST_SHARE = 16 };

/* The queue is dealt round several lists, so that a slot can be fetched into the processor's cache
 * this many turns before it leaves. */
enum { LANES = 8 };

static struct lane {
    struct mmx_slot oldest; /* no slot if there are none */
    struct mmx_record *newest;
} lanes[LANES];
static size_t entered, left;
static size_t bytes, guard_pages;

size_t mmx_quarantine_bytes(void) {
    return mmx_peek(bytes);
}

/* `sign` is 1 or -1. */
static void count(struct mmx_slot slot, size_t sign) {
    mmx_bump(bytes, sign * slot.slab->slot_bytes);
    if (slot.slab->guard_page) guard_pages += sign;
}

static void evict(const char *call) {
    struct lane *lane = &lanes[left++ % LANES];
    struct mmx_slot slot = lane->oldest;
    lane->oldest = mmx_slot_around(slot.record->next_quarantined);
    if (lane->oldest.record) mmx_slot_prefetch(lane->oldest);
    count(slot, (size_t)-1);
    mmx_paint_check(slot, call);
    mmx_slot_give(slot);
}

void mmx_quarantine_add(struct mmx_slot slot, const char *call) {
    size_t limit = mmx_settings.quarantine_bytes;
    if (mmx_slot_is_lone(slot))
        mmx_slot_fit(slot, mmx_min(slot.record->size, limit / LARGEST_SHARE));
    if (slot.slab->guard_page) mmx_slot_seal(slot);
    if (!slot.slab->is_sealed) mmx_paint_poison(slot);
    slot.record->state = MMX_SLOT_QUARANTINED;
    slot.record->next_quarantined = NULL;
    struct lane *lane = &lanes[entered++ % LANES];
    if (lane->oldest.record)
        lane->newest->next_quarantined = mmx_slot_start(slot);
    else
        lane->oldest = slot;
    lane->newest = slot.record;
    count(slot, 1);
    /* Half of the guard pages are for live blocks. */
    while (bytes > limit || guard_pages > mmx_guard_pages_allowed() / 2) evict(call);
}

void mmx_quarantine_empty(const char *call) {
    while (left != entered) evict(call);
}
