/* pages.h - which pages the heap holds, and which of those it could do without.
 *
 * A page is held from when a strategy claims it until it is released to the kernel. A held page is
 * busy or idle. Strategies claim pages before using them and call them idle afterwards; the limit,
 * purging, lazy calloc and the report all follow from that. */
#ifndef MMX_PAGES_H
#define MMX_PAGES_H
#include "base/lock.h"
#include "base/os.h"
#include "space/map.h"

/* Whoever has taken units. Its lock guards their records and must be held for the calls below. */
struct mmx_keeper {
    struct mmx_lock lock;
    ptrdiff_t idle_drift; /* not yet added to mmx_pages.idle_bytes, which every thread shares */
};

/* Why pages were released. A unit keeps the latest reason in the low bits of its idle_since. */
enum mmx_release {
    MMX_RELEASE_UNWANTED, /* they lay idle, or the program asked */
    MMX_RELEASE_FOR_PEAK, /* to keep the heap's peak down */
    MMX_RELEASE_FOR_CAP,
    MMX_RELEASE_REASONS,
};
#define MMX_RELEASE_BITS 3U

/* All changed atomically, and relaxed: they steer policy and order nothing. */
struct mmx_pages {
    _Alignas(64) size_t held_bytes;
    ptrdiff_t idle_bytes;
    size_t regretted_bytes[MMX_RELEASE_REASONS]; /* lately claimed again after a release */
    size_t filling_tract; /* the number of the latest to be put on a huge page */
    uint32_t stamp;       /* milliseconds as of the latest tick, without MMX_RELEASE_BITS */
};
extern MMX_HIDDEN struct mmx_pages mmx_pages;

static inline size_t mmx_held_bytes(void) {
    return mmx_peek(mmx_pages.held_bytes);
}

/* Lags by up to 64 KiB a keeper. */
static inline size_t mmx_idle_bytes(void) {
    ptrdiff_t bytes = mmx_peek(mmx_pages.idle_bytes);
    return bytes > 0 ? (size_t)bytes : 0;
}

static inline size_t mmx_busy_bytes(void) {
    size_t held = mmx_held_bytes();
    return held - mmx_min(mmx_idle_bytes(), held);
}

static inline size_t mmx_tract_number(const char *tract) {
    return (uintptr_t)tract / MMX_TRACT_BYTES;
}

static inline size_t mmx_bytes_in_pages(unsigned pages) {
    if (pages == UINT16_MAX) return MMX_UNIT_BYTES; /* most units of a large block */
    return (size_t)mmx_count_bits(pages) << mmx_page_shift;
}

/* The pages of a unit that these bytes of it touch. */
static inline unsigned mmx_pages_touched(size_t offset, size_t size) {
    return (unsigned)mmx_bit_range((unsigned)(offset >> mmx_page_shift),
                                   (unsigned)((offset + size - 1) >> mmx_page_shift));
}

static inline unsigned mmx_busy_pages(const struct mmx_unit *unit) {
    return unit->held & ~(unsigned)unit->idle;
}

static inline bool mmx_page_is_busy(const void *address) {
    return mmx_busy_pages(mmx_unit_of(address)) &
           mmx_pages_touched((uintptr_t)address % MMX_UNIT_BYTES, 1);
}

struct mmx_claim {
    size_t busy_bytes;             /* how many were not busy before */
    char *dirty_start, *dirty_end; /* outside these bounds the claimed pages read as zero */
};

/* Makes busy every page that the range touches. False, with nothing changed, past MMX_LIMIT. */
bool mmx_pages_claim(struct mmx_keeper *keeper, char *start, size_t size, struct mmx_claim *claim);
bool mmx_is_zero(const char *start, size_t size);
/* Below this, testing each page for zeros saves less than it costs. */
#define MMX_CAREFUL_ZEROING_BYTES (16 * MMX_KIB)
/* Zeroes what `claim` left dirty of a block. Needs no lock. */
void mmx_pages_zero(char *block, size_t size, const struct mmx_claim *claim);

/* Makes idle the busy pages that lie wholly in the range, or the given pages of one unit.
 * Returns their bytes. */
size_t mmx_pages_idle(struct mmx_keeper *keeper, const char *start, const char *end);
size_t mmx_unit_idle(struct mmx_keeper *keeper, const char *unit_start, unsigned pages);

/* Count pages that have no unit, or that the caller is about to mark. False past MMX_LIMIT. */
bool mmx_pages_hold(size_t bytes);
void mmx_pages_unhold(size_t bytes);
/* Holds every page of a tract that has none, as idle: a huge page is coming. */
bool mmx_tract_hold(struct mmx_keeper *keeper, char *tract);
/* The kernel has taken back this range, which has no busy page. Returns the bytes that were idle.
 */
size_t mmx_pages_forget(struct mmx_keeper *keeper, const char *start, const char *end,
                        enum mmx_release why);

#endif
