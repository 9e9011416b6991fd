#include "space/pages.h"
#include "base/settings.h"
#include <string.h>

#define MAX_DRIFT ((ptrdiff_t)MMX_UNIT_BYTES)

struct mmx_pages mmx_pages;

/* Steps through the units of a range, with the pages that the range touches in each. One step
 * covers whole units of a tract whose books are alike, as most of a large block's are. */
struct cursor {
    struct mmx_unit *unit;
    size_t count;
    const char *start; /* of the unit */
    const char *end;   /* of the range */
    unsigned pages;
};

MMX_INLINE size_t count_alike(const struct cursor *at) {
    size_t in_tract = MMX_TRACT_BYTES - (uintptr_t)at->start % MMX_TRACT_BYTES;
    size_t most = mmx_min((size_t)(at->end - at->start), in_tract) / MMX_UNIT_BYTES;
    const struct mmx_unit *units = at->unit;
    size_t count = 1;
    /* Units with no pages differ in why they lost them. */
    if (!units->held || units->held != at->pages) return count;
    while (count < most && units[count].held == units->held && units[count].idle == units->idle)
        count++;
    return count;
}

MMX_INLINE void cover(struct cursor *at, size_t offset) {
    size_t end = mmx_min((size_t)(at->end - at->start), MMX_UNIT_BYTES);
    at->pages = mmx_pages_touched(offset, end - offset);
    at->count = offset ? 1 : count_alike(at);
}

MMX_INLINE struct cursor first_unit(const char *start, const char *end) {
    struct cursor at = {mmx_unit_of(start), 1, mmx_align_down(start, MMX_UNIT_BYTES), end, 0};
    cover(&at, (size_t)(start - at.start));
    return at;
}

MMX_INLINE bool next_unit(struct cursor *at) {
    at->start += at->count * MMX_UNIT_BYTES;
    if (at->start >= at->end) return false;
    at->unit =
        mmx_is_aligned(at->start, MMX_SHEET_BYTES) ? mmx_unit_of(at->start) : at->unit + at->count;
    cover(at, 0);
    return true;
}

static void add_idle(struct mmx_keeper *keeper, ptrdiff_t bytes) {
    ptrdiff_t drift = keeper->idle_drift + bytes;
    if (drift >= MAX_DRIFT || drift <= -MAX_DRIFT) {
        __atomic_fetch_add(&mmx_pages.idle_bytes, drift, __ATOMIC_RELAXED);
        drift = 0;
    }
    mmx_poke(keeper->idle_drift, drift);
}

bool mmx_pages_hold(size_t bytes) {
    size_t held = __atomic_add_fetch(&mmx_pages.held_bytes, bytes, __ATOMIC_RELAXED);
    if (mmx_likely(held <= mmx_settings.limit_bytes)) return true;
    mmx_pages_unhold(bytes);
    return false;
}

void mmx_pages_unhold(size_t bytes) {
    __atomic_fetch_sub(&mmx_pages.held_bytes, bytes, __ATOMIC_RELAXED);
}

static bool hold_fresh_pages(struct cursor at) {
    size_t fresh = 0;
    size_t regretted = 0;
    enum mmx_release why = MMX_RELEASE_UNWANTED;
    do {
        unsigned pages = at.pages & ~(unsigned)at.unit->held;
        if (!pages) continue;
        fresh += mmx_bytes_in_pages(pages);
        if (!(at.unit->idle_since & MMX_RELEASE_BITS)) continue;
        why = at.unit->idle_since & MMX_RELEASE_BITS;
        regretted += mmx_bytes_in_pages(pages);
    } while (next_unit(&at));
    if (regretted) __atomic_fetch_add(&mmx_pages.regretted_bytes[why], regretted, __ATOMIC_RELAXED);
    return !fresh || mmx_pages_hold(fresh);
}

bool mmx_pages_claim(struct mmx_keeper *keeper, char *start, size_t size, struct mmx_claim *claim) {
    struct cursor at = first_unit(start, start + size);
    if (at.end <= at.start + MMX_UNIT_BYTES && !(at.pages & ~mmx_busy_pages(at.unit))) {
        *claim = (struct mmx_claim){0, start, start + size};
        return true;
    }
    if (!hold_fresh_pages(at)) return false;

    struct mmx_claim result = {0};
    size_t woken = 0;
    do {
        struct mmx_unit *unit = at.unit;
        unsigned dirty = at.pages & unit->held;
        unsigned idle = at.pages & unit->idle;
        if (dirty) {
            char *unit_start = (char *)at.start;
            if (!result.dirty_end)
                result.dirty_start = unit_start + ((size_t)mmx_lowest_bit(dirty) << mmx_page_shift);
            result.dirty_end = unit_start + (at.count - 1) * MMX_UNIT_BYTES +
                               ((size_t)(mmx_highest_bit(dirty) + 1) << mmx_page_shift);
        }
        if (idle) {
            woken += at.count * mmx_bytes_in_pages(idle);
            uint16_t left = (uint16_t)(unit->idle ^ idle);
            for (size_t i = 0; i < at.count; i++) mmx_poke(unit[i].idle, left);
        }
        if (dirty != at.pages) {
            result.busy_bytes += mmx_bytes_in_pages(at.pages ^ dirty);
            unit->held |= (uint16_t)at.pages;
        }
    } while (next_unit(&at));
    if (woken) add_idle(keeper, -(ptrdiff_t)woken);
    result.busy_bytes += woken;
    *claim = result;
    return true;
}

bool mmx_is_zero(const char *start, size_t size) {
    static const char zeros[64];
    size_t head = mmx_min(size, sizeof zeros); /* keeps both sides of the second test aligned */
    return memcmp(start, zeros, head) == 0 && memcmp(start, start + head, size - head) == 0;
}

void mmx_pages_zero(char *block, size_t size, const struct mmx_claim *claim) {
    if (!claim->dirty_end) return;
    char *start = claim->dirty_start > block ? claim->dirty_start : block;
    char *end = claim->dirty_end < block + size ? claim->dirty_end : block + size;
    /* A small page may be held but never touched, and reading it leaves it so. */
    for (char *next; start < end; start = next) {
        bool is_resident = size < MMX_CAREFUL_ZEROING_BYTES || mmx_tract_is_huge(start);
        next = mmx_align_up(start + 1, is_resident ? MMX_TRACT_BYTES : mmx_page_bytes());
        if (next > end) next = end;
        if (is_resident || !mmx_is_zero(start, (size_t)(next - start)))
            memset(start, 0, (size_t)(next - start));
    }
}

MMX_INLINE size_t make_idle(struct mmx_unit *unit, size_t count, const char *unit_start,
                            unsigned pages) {
    pages &= mmx_busy_pages(unit);
    if (!pages) return 0;
    uint16_t idle = (uint16_t)(unit->idle | pages);
    uint32_t stamp = mmx_peek(mmx_pages.stamp);
    for (size_t i = 0; i < count; i++) {
        mmx_poke(unit[i].idle, idle);
        unit[i].idle_since = stamp;
    }
    uint32_t *tracts = &mmx_sheet_of(unit_start)->idle_tracts;
    if (!(mmx_peek(*tracts) & mmx_tract_bit(unit_start)))
        __atomic_fetch_or(tracts, mmx_tract_bit(unit_start), __ATOMIC_RELAXED);
    return count * mmx_bytes_in_pages(pages);
}

size_t mmx_unit_idle(struct mmx_keeper *keeper, const char *unit_start, unsigned pages) {
    size_t bytes = make_idle(mmx_unit_of(unit_start), 1, unit_start, pages);
    add_idle(keeper, (ptrdiff_t)bytes);
    return bytes;
}

size_t mmx_pages_idle(struct mmx_keeper *keeper, const char *start, const char *end) {
    start = mmx_align_up(start, mmx_page_bytes());
    end = mmx_align_down(end, mmx_page_bytes());
    if (start >= end) return 0;
    size_t bytes = 0;
    struct cursor at = first_unit(start, end);
    do bytes += make_idle(at.unit, at.count, at.start, at.pages);
    while (next_unit(&at));
    add_idle(keeper, (ptrdiff_t)bytes);
    return bytes;
}

bool mmx_tract_hold(struct mmx_keeper *keeper, char *tract) {
    struct mmx_claim claim;
    if (!mmx_pages_claim(keeper, tract, MMX_TRACT_BYTES, &claim)) return false;
    mmx_pages_idle(keeper, tract, tract + MMX_TRACT_BYTES);
    mmx_poke(mmx_pages.filling_tract, mmx_tract_number(tract));
    return true;
}

size_t mmx_pages_forget(struct mmx_keeper *keeper, const char *start, const char *end,
                        enum mmx_release why) {
    size_t bytes = 0;
    struct cursor at = first_unit(start, end);
    do {
        at.count = 1; /* each has a stamp and a tag of its own */
        if (!(at.unit->idle & at.pages)) continue;
        bytes += mmx_bytes_in_pages(at.unit->idle & at.pages);
        at.unit->held &= (uint16_t)~at.pages;
        mmx_poke(at.unit->idle, (uint16_t)(at.unit->idle & ~at.pages));
        at.unit->idle_since = (at.unit->idle_since & ~MMX_RELEASE_BITS) | why;
        if (mmx_tag_of(at.start) >= MMX_TAG_FIRST_CLASS) mmx_set_tag(at.start, MMX_TAG_SLAB);
    } while (next_unit(&at));
    add_idle(keeper, -(ptrdiff_t)bytes);
    mmx_pages_unhold(bytes);
    return bytes;
}
