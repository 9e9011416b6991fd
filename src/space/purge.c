#include "space/purge.h"
#include "base/settings.h"
#include "space/huge.h"

/* Bounds on the pause of one step of a sweep. */
#define STEP_BYTES (8 * MMX_MIB)
enum { STEP_TRACTS = 64 };
#define WORTH_BREAKING_BYTES (MMX_TRACT_BYTES / 8)
/* Idle bytes that a growing heap may always keep: the huge page being filled, and a little. */
#define GROWING_IDLE_BYTES (MMX_TRACT_BYTES + MMX_MIB)

struct purge {
    uint32_t min_age_ms;
    size_t breaking_bytes; /* a huge page is broken up only to release this much of it */
    enum mmx_release why;
    size_t released_bytes;
};

/* Consecutive pages of one keeper, whose lock is held: one system call. */
struct batch {
    struct mmx_keeper *keeper;
    char *start, *end;
};

static size_t peak_held_bytes; /* atomic, and updates may be lost */
static struct mmx_sheet *sweep_sheet;
static uint32_t sweep_tracts;

/* Pages that the kernel will not take, such as locked ones, stay idle and are not tried again
 * until more in their tract become idle. */
static void release(struct purge *purge, struct batch *batch) {
    size_t size = (size_t)(batch->end - batch->start);
    if (!size) return;
    mmx_huge_demote(batch->start, size);
    if (mmx_os_release(batch->start, size))
        purge->released_bytes +=
            mmx_pages_forget(batch->keeper, batch->start, batch->end, purge->why);
    batch->start = batch->end;
}

/* Pages that are not held join their idle neighbours into fewer calls. */
static void add_pages(struct purge *purge, struct batch *batch, char *unit_start,
                      const struct mmx_unit *unit) {
    unsigned pages = mmx_pages_touched(0, MMX_UNIT_BYTES) & ~mmx_busy_pages(unit);
    while (pages) {
        unsigned first = mmx_lowest_bit(pages);
        unsigned end = mmx_lowest_bit(pages + (1U << first));
        char *start = unit_start + ((size_t)first << mmx_page_shift);
        bool adjoins = start == batch->end && batch->start != batch->end;
        if (adjoins || unit->idle & mmx_bit_range(first, end - 1)) {
            if (!adjoins) {
                release(purge, batch);
                batch->start = start;
            }
            batch->end = unit_start + ((size_t)end << mmx_page_shift);
        }
        pages &= ~0U << end;
    }
}

static void switch_keeper(struct purge *purge, struct batch *batch, struct mmx_keeper *keeper) {
    release(purge, batch);
    if (batch->keeper) mmx_unlock(&batch->keeper->lock);
    if (keeper) mmx_lock(&keeper->lock);
    batch->keeper = keeper;
}

/* Returns whether it left pages that are too young. */
static bool purge_units(struct purge *purge, char *tract, struct mmx_unit *units) {
    struct batch batch = {0};
    bool left = false;
    for (size_t i = 0; i < MMX_TRACT_UNITS; i++) {
        for (struct mmx_keeper *keeper; (keeper = mmx_peek(units[i].keeper)) != batch.keeper;)
            switch_keeper(purge, &batch, keeper);
        if (!batch.keeper) continue;
        uint32_t age = mmx_peek(mmx_pages.stamp) - (units[i].idle_since & ~MMX_RELEASE_BITS);
        if (!units[i].idle || age >= purge->min_age_ms)
            add_pages(purge, &batch, tract + i * MMX_UNIT_BYTES, &units[i]);
        else
            left = true;
    }
    switch_keeper(purge, &batch, NULL);
    return left;
}

static size_t idle_bytes_in(const struct mmx_unit *units) {
    size_t bytes = 0;
    for (size_t i = 0; i < MMX_TRACT_UNITS; i++)
        bytes += mmx_bytes_in_pages(mmx_peek(units[i].idle));
    return bytes;
}

/* Purges the highest of `tracts`, and drops it from them. */
static void purge_highest(struct purge *purge, struct mmx_sheet *sheet, uint32_t *tracts) {
    size_t index = mmx_highest_bit(*tracts);
    uint32_t bit = (uint32_t)1 << index;
    struct mmx_unit *units = &sheet->units[index * MMX_TRACT_UNITS];
    char *tract = sheet->start + index * MMX_TRACT_BYTES;
    *tracts ^= bit;
    /* A growing heap is about to use it, and would then do so through small pages. */
    if (purge->why == MMX_RELEASE_FOR_PEAK &&
        mmx_tract_number(tract) == mmx_peek(mmx_pages.filling_tract))
        return;

    size_t idle = mmx_peek(sheet->huge_tracts) & bit ? idle_bytes_in(units) : SIZE_MAX;
    if (idle < purge->breaking_bytes) {
        if (idle >= WORTH_BREAKING_BYTES) return;
        __atomic_fetch_or(&sheet->spared_tracts, bit, __ATOMIC_RELAXED);
        __atomic_fetch_and(&sheet->idle_tracts, ~bit, __ATOMIC_SEQ_CST);
        /* Whoever made more idle since we counted found the bit still set. */
        if (idle_bytes_in(units) >= WORTH_BREAKING_BYTES)
            __atomic_fetch_or(&sheet->idle_tracts, bit, __ATOMIC_RELAXED);
        return;
    }
    /* Whoever makes a page idle after we have held its keeper's lock sets the bit again. */
    __atomic_fetch_and(&sheet->idle_tracts, ~bit, __ATOMIC_RELAXED);
    __atomic_fetch_and(&sheet->spared_tracts, ~bit, __ATOMIC_RELAXED);
    if (purge_units(purge, tract, units))
        __atomic_fetch_or(&sheet->idle_tracts, bit, __ATOMIC_RELAXED);
}

static void purge_bytes(struct purge *purge, size_t bytes) {
    for (struct mmx_sheet *sheet = mmx_highest_sheet(); sheet && purge->released_bytes < bytes;
         sheet = mmx_sheet_below(sheet)) {
        uint32_t tracts = mmx_peek(sheet->idle_tracts);
        if (!purge->breaking_bytes) tracts |= mmx_peek(sheet->spared_tracts);
        while (tracts && purge->released_bytes < bytes) purge_highest(purge, sheet, &tracts);
    }
}

static MMX_NOINLINE void purge_for_cap(size_t bytes) {
    struct purge purge = {.why = MMX_RELEASE_FOR_CAP};
    static const size_t rounds[] = {MMX_TRACT_BYTES, WORTH_BREAKING_BYTES, 0};
    for (size_t i = 0; i < MMX_COUNT(rounds); i++) {
        purge.breaking_bytes = rounds[i];
        purge_bytes(&purge, bytes);
    }
}

/* A program that soon wants the same pages back is allowed that many more, so that one whose
 * buffers move about does not keep faulting. */
static MMX_NOINLINE void purge_for_peak(size_t growth_bytes, size_t idle_bytes) {
    size_t allowed = GROWING_IDLE_BYTES + mmx_held_bytes() / 32 +
                     mmx_peek(mmx_pages.regretted_bytes[MMX_RELEASE_FOR_PEAK]);
    if (idle_bytes > allowed)
        purge_bytes(
            &(struct purge){.breaking_bytes = WORTH_BREAKING_BYTES, .why = MMX_RELEASE_FOR_PEAK},
            mmx_min(growth_bytes, idle_bytes - allowed));
    mmx_poke(peak_held_bytes, mmx_max(mmx_peek(peak_held_bytes), mmx_held_bytes()));
}

void mmx_purge_excess(size_t max_idle_bytes) {
    size_t idle = mmx_idle_bytes();
    size_t held = mmx_held_bytes();
    size_t peak = mmx_peek(peak_held_bytes);
    if (mmx_unlikely(idle > max_idle_bytes))
        purge_for_cap(idle - max_idle_bytes + mmx_min(max_idle_bytes / 16, MMX_TRACT_BYTES));
    else if (mmx_unlikely(held > peak) && mmx_settings.release_ms != MMX_NEVER)
        purge_for_peak(held - peak, idle);
}

static void sweep_from(struct mmx_sheet *sheet) {
    sweep_sheet = sheet;
    sweep_tracts = sheet ? mmx_peek(sheet->idle_tracts) : 0;
}

void mmx_purge_start_sweep(uint64_t now_ms) {
    mmx_poke(mmx_pages.stamp, (uint32_t)now_ms & ~MMX_RELEASE_BITS);
    for (size_t why = 0; why < MMX_RELEASE_REASONS; why++) {
        size_t regretted = mmx_min(mmx_peek(mmx_pages.regretted_bytes[why]), mmx_held_bytes());
        mmx_poke(mmx_pages.regretted_bytes[why], regretted - regretted / 32);
    }
    sweep_from(mmx_highest_sheet());
}

bool mmx_purge_step_sweep(void) {
    struct purge purge = {.min_age_ms = (uint32_t)mmx_min(mmx_settings.release_ms, INT32_MAX),
                          .breaking_bytes = WORTH_BREAKING_BYTES};
    for (size_t i = 0; sweep_sheet && i < STEP_TRACTS && purge.released_bytes < STEP_BYTES; i++) {
        if (sweep_tracts)
            purge_highest(&purge, sweep_sheet, &sweep_tracts);
        else
            sweep_from(mmx_sheet_below(sweep_sheet));
    }
    return !sweep_sheet;
}

bool mmx_purge_all(void) {
    struct purge purge = {0};
    purge_bytes(&purge, SIZE_MAX);
    return purge.released_bytes > 0;
}
