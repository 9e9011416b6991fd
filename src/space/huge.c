/* Arenas forbid huge pages, and a few stretches at a time are allowed them. A huge page stays when
 * the advice is withdrawn, so the process keeps few mappings however large its heap grows. */
#include "space/huge.h"
#include "base/settings.h"
#include "space/ranges.h"

/* A half-used huge page wastes 1 MiB, so a heap first fills most of two tracts without. */
#define MIN_HEAP_BYTES (MMX_TRACT_BYTES * 7 / 4)
/* One sparse byte cancels this many dense ones, which bounds the waste in huge pages. */
#define SPARSE_WEIGHT 7
#define MAX_DENSITY ((ptrdiff_t)(2 * MMX_TRACT_BYTES))
/* A block that was filled vouches for this many times its size. */
#define TRUST_FACTOR 4
/* Each tract that dense runs open lets this much go on huge pages without evidence. Otherwise one
 * doubtful run would condemn the whole tract that it opens to small pages. */
#define STAKE_SHARE 16
enum { STRETCHES = 32, SAMPLED_PAGES = 6, SKIPS_AFTER_SPARSE = 63 };

static ptrdiff_t density;    /* of recently taken runs; space lock */
static size_t stake_bytes;   /* likewise */
static char *previous;       /* the latest of unknown use; likewise */
static size_t trusted_bytes; /* atomic, and updates may be lost */
static size_t skips;         /* the same */

static struct mmx_lock lock; /* guards the rest */
static struct stretch { char *start, *end; } stretches[STRETCHES];
static size_t newest;

static bool is_possible(void) {
    return mmx_settings.huge_pages != MMX_HUGE_OFF && mmx_page_bytes() == 4 * MMX_KIB;
}

/* The program may have protected the page, and an untouched one reads as zeros. */
static bool was_written(char *page) {
    return mmx_os_is_readable(page) && !mmx_is_zero(page, mmx_page_bytes());
}

static bool needs_evidence(void) {
    size_t held = mmx_held_bytes();
    if (!is_possible() || held < MIN_HEAP_BYTES || mmx_peek(trusted_bytes) >= held) return false;
    size_t skips_left = mmx_peek(skips);
    if (skips_left) mmx_poke(skips, skips_left - 1);
    return !skips_left;
}

static bool vouches(char *start, size_t size) {
    /* An odd number of pages apart, lest a regular sparse pattern look dense. */
    size_t stride = ((size / SAMPLED_PAGES >> mmx_page_shift) - 1) | 1;
    char *page = mmx_align_down(start + size, mmx_page_bytes()) - mmx_page_bytes();
    for (size_t i = 0; i < SAMPLED_PAGES; i++, page -= stride << mmx_page_shift)
        if (!was_written(page)) return false;
    mmx_poke(trusted_bytes, mmx_peek(trusted_bytes) + size * TRUST_FACTOR);
    return true;
}

void mmx_huge_observe(char *block, size_t size) {
    if (size < MMX_MAY_BE_SPARSE_BYTES || !needs_evidence() || vouches(block, size)) return;
    mmx_poke(skips, SKIPS_AFTER_SPARSE);
    mmx_poke(trusted_bytes, 0);
}

/* A heap that only grows frees nothing to learn from, but has often filled one run by the time it
 * asks for the next. The last quarter of a run may be no block's. With a second thread, the pages
 * could be protected between our test and our read. */
static void observe_previous_run(char *next) {
    const struct mmx_range *run = previous ? mmx_unit_of(previous)->run : NULL;
    if (run && previous != next && !mmx_locks_needed() && !mmx_holds_every_lock &&
        needs_evidence() && !vouches(run->start, run->size - run->size / 4))
        mmx_poke(trusted_bytes, 0);
    previous = next;
}

static bool spend_trust(size_t size) {
    size_t trusted = mmx_peek(trusted_bytes);
    if (trusted < size) return false;
    mmx_poke(trusted_bytes, trusted - size);
    return true;
}

static bool spend_stake(size_t size) {
    if (stake_bytes < size) return false;
    stake_bytes -= size;
    return true;
}

static bool counts_as_dense(size_t size, enum mmx_use use) {
    if (use == MMX_USE_SPARSE) return size < MMX_TRACT_BYTES && spend_stake(size);
    return use == MMX_USE_DENSE || spend_trust(size) || spend_stake(size);
}

bool mmx_huge_wanted(size_t size, enum mmx_use use) {
    if (!is_possible()) return false;
    if (mmx_settings.huge_pages == MMX_HUGE_ON) return true;
    bool dense = counts_as_dense(size, use);
    /* A run of a tract or more shares little with its neighbours. */
    if (size < MMX_TRACT_BYTES) {
        density += dense ? (ptrdiff_t)size : -SPARSE_WEIGHT * (ptrdiff_t)size;
        density = density < 0 ? 0 : density > MAX_DENSITY ? MAX_DENSITY : density;
        dense = dense && density >= MAX_DENSITY / 2;
    }
    return dense && mmx_held_bytes() + size >= MIN_HEAP_BYTES;
}

static void withdraw(struct stretch *stretch) {
    if (!stretch->start) return;
    mmx_os_allow_huge_pages(stretch->start, (size_t)(stretch->end - stretch->start), false);
    *stretch = (struct stretch){0};
}

static void remember(char *start, char *end) {
    if (stretches[newest].end != start) {
        newest = (newest + 1) % STRETCHES;
        withdraw(&stretches[newest]);
        stretches[newest].start = start;
    }
    stretches[newest].end = end;
}

static void allow(char *start, char *end) {
    if (start == end) return;
    mmx_lock(&lock);
    remember(start, end);
    mmx_os_allow_huge_pages(start, (size_t)(end - start), true);
    mmx_unlock(&lock);
}

/* Small pages that are already there keep a huge one out, so idle ones are dropped first. */
static bool clear_tract(struct mmx_keeper *space, char *tract, const char *run_end) {
    const struct mmx_unit *units = mmx_unit_of(tract);
    size_t held_bytes = 0;
    for (size_t i = 0; i < MMX_TRACT_UNITS; i++) {
        if (mmx_peek(units[i].keeper) != space || mmx_busy_pages(&units[i])) return false;
        held_bytes += mmx_bytes_in_pages(units[i].held);
    }
    if (!held_bytes) return true;
    bool pays = run_end >= tract + MMX_TRACT_BYTES || held_bytes <= MMX_TRACT_BYTES * 3 / 4;
    if (!pays || !mmx_os_release(tract, MMX_TRACT_BYTES)) return false;
    mmx_pages_forget(space, tract, tract + MMX_TRACT_BYTES, MMX_RELEASE_UNWANTED);
    return true;
}

static bool promote_tract(struct mmx_keeper *space, char *tract, const char *run_end) {
    if (mmx_tract_is_huge(tract) || !clear_tract(space, tract, run_end) ||
        !mmx_tract_hold(space, tract))
        return false;
    __atomic_fetch_or(&mmx_sheet_of(tract)->huge_tracts, mmx_tract_bit(tract), __ATOMIC_RELAXED);
    return true;
}

static bool is_all_huge(char *start, const char *end) {
    char *tract = mmx_align_down(start, MMX_TRACT_BYTES);
    while (tract < end && mmx_tract_is_huge(tract)) tract += MMX_TRACT_BYTES;
    return tract >= end;
}

/* The first tract of a run to promote; `end` or beyond for none. */
static char *first_to_promote(char *start, char *end, enum mmx_use use) {
    char *first = mmx_align_up(start, MMX_TRACT_BYTES);
    char *last = mmx_align_down(end, MMX_TRACT_BYTES);
    if (!mmx_huge_wanted((size_t)(end - start), use)) {
        if (mmx_tract_is_huge(start)) stake_bytes -= mmx_min(stake_bytes, (size_t)(first - start));
        /* Later runs will fill most of the last. If they are doubtful too, they pay as above. */
        bool is_worth_it = last >= first && density >= MAX_DENSITY / 2;
        return is_worth_it && spend_stake((size_t)(end - last)) ? last : end;
    }
    if (use == MMX_USE_DENSE && first < end)
        stake_bytes =
            mmx_min(stake_bytes + MMX_TRACT_BYTES / STAKE_SHARE, mmx_held_bytes() / STAKE_SHARE);
    return first;
}

void mmx_huge_promote(struct mmx_keeper *space, char *start, size_t size, enum mmx_use use) {
    char *end = start + size;
    if (is_all_huge(start, end)) return;
    if (use == MMX_USE_UNKNOWN) observe_previous_run(start);
    char *tract = first_to_promote(start, end, use);
    char *promoted = tract;
    for (; tract < end; tract += MMX_TRACT_BYTES) {
        if (promote_tract(space, tract, end)) continue;
        allow(promoted, tract);
        promoted = tract + MMX_TRACT_BYTES;
    }
    allow(promoted, tract);
}

/* The rest of a stretch keeps its advice, since it may not have been touched yet. */
static void withdraw_part(struct stretch *stretch, char *start, char *end) {
    if (!stretch->start || stretch->start >= end || stretch->end <= start) return;
    struct stretch was = *stretch;
    struct stretch part = {was.start > start ? was.start : start, was.end < end ? was.end : end};
    withdraw(&part);
    *stretch = was.start < start ? (struct stretch){was.start, start}
               : was.end > end   ? (struct stretch){end, was.end}
                                 : (struct stretch){0};
    if (was.start < start && was.end > end) remember(end, was.end);
}

void mmx_huge_demote(char *start, size_t size) {
    char *end = mmx_align_up(start + size, MMX_TRACT_BYTES);
    start = mmx_align_down(start, MMX_TRACT_BYTES);
    bool was_huge = false;
    for (char *tract = start; tract < end; tract += MMX_TRACT_BYTES)
        was_huge |= mmx_tract_is_huge(tract);
    if (!was_huge) return;

    mmx_lock(&lock);
    for (size_t i = 0; i < STRETCHES; i++) withdraw_part(&stretches[i], start, end);
    mmx_unlock(&lock);
    for (char *tract = start; tract < end; tract += MMX_TRACT_BYTES)
        __atomic_fetch_and(&mmx_sheet_of(tract)->huge_tracts, ~mmx_tract_bit(tract),
                           __ATOMIC_RELAXED);
}

void mmx_huge_each_record(mmx_extent_visitor *visit, void *context) {
    visit((struct mmx_extent){(char *)&previous, (char *)(&previous + 1)}, context);
    visit((struct mmx_extent){(char *)stretches, (char *)(stretches + STRETCHES)}, context);
}

void mmx_huge_each_lock(mmx_lock_action *action) {
    action(&lock);
}
