/* debug.h - what the entry points tell the debug strategy, beyond the calls of strategy.h. */
#ifndef MMX_DEBUG_H
#define MMX_DEBUG_H
#include "base/settings.h"

/* Who made a block, and so who must free it. */
enum mmx_family { MMX_FAMILY_MALLOC, MMX_FAMILY_NEW, MMX_FAMILY_NEW_ARRAY };

/* What the caller of a function that frees says about its block. */
struct mmx_release_claim {
    const char *call;
    enum mmx_family family;
    size_t size;  /* or MMX_ANY_SIZE */
    size_t align; /* or 0 */
};
#define MMX_ANY_SIZE SIZE_MAX

static inline bool mmx_is_debugging(void) {
    return mmx_unlikely(mmx_settings.strategy == MMX_STRATEGY_DEBUG);
}

/* Both pass over addresses that are not the strategy's. The second aborts unless the claim is true,
 * and lets `free` have the block. */
void mmx_debug_set_family(const void *block, enum mmx_family family);
void mmx_debug_check_claim(const void *block, struct mmx_release_claim claim);

/* Aborts if any live or quarantined block is damaged. */
void mmx_debug_check_at_exit(void);

/* Turns the faults of guard pages into findings. Not for use inside malloc. */
void mmx_debug_watch_guard_pages(void);

#endif
