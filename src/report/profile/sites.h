/* sites.h - the places that have allocated a sampled block. A site is a stack and a block size.
 * Sites are stored once each and never freed, so reports read them with no lock. */
#ifndef MMX_SITES_H
#define MMX_SITES_H
#include "base/stack/store.h"
#include "strategy/totals.h"

#define MMX_STACK_DEPTH_MAX 64
/* Later stacks are recorded as one with no frames. */
#define MMX_SITES_MAX ((size_t)1 << 18)

/* A large sample stands for only a little more than one block. */
#define MMX_BLOCK_FRACTIONS 1024

struct mmx_site_totals {
    size_t samples, sampled_bytes;               /* as seen */
    size_t block_fractions, requested, rounding; /* scaled up to estimates */
};

/* `sign` is 1 or -1. */
static inline void mmx_site_totals_add(struct mmx_site_totals *sum,
                                       const struct mmx_site_totals *totals, size_t sign) {
    sum->samples += sign * totals->samples;
    sum->sampled_bytes += sign * totals->sampled_bytes;
    sum->block_fractions += sign * totals->block_fractions;
    sum->requested += sign * totals->requested;
    sum->rounding += sign * totals->rounding;
}

static inline size_t mmx_site_blocks(const struct mmx_site_totals *totals) {
    return (totals->block_fractions + MMX_BLOCK_FRACTIONS / 2) / MMX_BLOCK_FRACTIONS;
}

struct mmx_site {
    struct mmx_listed listed;
    const struct mmx_stack *stack;
    size_t block_bytes; /* of its class, or the most of its bin */
    bool is_slot;
    struct mmx_site_totals live, ever;
};

/* Finds or makes a site. NULL if there is no memory. The caller holds the sampler's lock. */
struct mmx_site *mmx_site_for(const uintptr_t *addresses, size_t depth, size_t block_bytes,
                              bool is_slot);

/* The first if `previous` is NULL, and NULL after the last. */
const struct mmx_site *mmx_site_after(const struct mmx_site *previous);

/* The sites that had a live sample at one moment, in the order of their numbers. */
struct mmx_live_sites {
    size_t count;
    struct mmx_live_site {
        const struct mmx_site *site;
        struct mmx_site_totals totals;
    } sites[MMX_SITES_MAX + MMX_SIZE_ROWS_MAX];
};
void mmx_sites_read(struct mmx_live_sites *live);

#endif
