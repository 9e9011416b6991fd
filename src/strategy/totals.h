/* totals.h - where the heap's bytes are, according to the books that the slow paths keep. */
#ifndef MMX_TOTALS_H
#define MMX_TOTALS_H
#include "base/settings.h"
#include <stdbool.h>
#include <stddef.h>

/* The live blocks of one size class, or of one range of sizes. */
struct mmx_size_totals {
    size_t least_bytes; /* the row covers blocks from this size... */
    size_t most_bytes;  /* ...to this one. Equal for a class of slots, whose `requested` and
                           `rounding` are estimates; SIZE_MAX if there is no bound. */
    size_t blocks;
    size_t requested;
    size_t rounding;
    size_t holes;
};

#define MMX_SIZE_ROWS_MAX (MMX_SMALL_MAX_LIMIT / MMX_ALIGN_MIN + 512)

struct mmx_totals {
    /* The five parts. Every byte that the heap holds is in exactly one. */
    size_t requested;
    size_t rounding;
    size_t metadata;
    size_t holes;
    size_t cached;

    bool is_split_estimated; /* between `requested` and `rounding`, even outside classes of slots */

    size_t blocks; /* live */

    size_t size_count;
    struct mmx_size_totals sizes[MMX_SIZE_ROWS_MAX]; /* too big for a stack; rows may be empty */
};

static inline size_t mmx_totals_sum(const struct mmx_totals *totals) {
    return totals->requested + totals->rounding + totals->metadata + totals->holes + totals->cached;
}

/* Fills in the five parts, the counts and `size_count` rows. Takes no lock and makes no system
 * call, so it is safe at any moment; while other threads allocate, the figures are approximate. */
void mmx_totals_read(struct mmx_totals *totals);

/* The same without the rows, into a struct that fits on a stack. */
struct mmx_usage {
    size_t live_bytes; /* requested and rounding */
    size_t free_bytes; /* holes and cached */
    size_t cached_bytes;
    size_t quarantined_bytes; /* part of cached */
    size_t metadata_bytes;
    size_t own_mappings;
    size_t own_mapping_bytes;
};
struct mmx_usage mmx_usage_read(void);

#endif
