/* debug.h - what the layers above tell the debug strategy, beyond the calls of strategy.h. */
#ifndef MMX_DEBUG_H
#define MMX_DEBUG_H
#include "base/settings.h"

/* Who made a block, and so who must free it. */
enum mmx_family {
    MMX_FAMILY_MALLOC,
    MMX_FAMILY_NEW,
    MMX_FAMILY_NEW_ARRAY,
    /* The rest may hand out an address inside the block. */
    MMX_FAMILY_POOL,
    MMX_FAMILY_REGION,
    MMX_FAMILY_REALTIME,
    MMX_FAMILY_REF,
    MMX_FAMILY_ARRAY,
    MMX_FAMILY_STORE,
};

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

/* Under the debug strategy, aborts unless the address lies in a live block of the family. Nothing
 * at the address is read. */
void mmx_debug_expect(const void *address, enum mmx_family family, const char *call);

/* Under any strategy, prints the phrase `fault` and aborts. The debug strategy adds the stacks of
 * the block in which the address lies. */
MMX_COLD _Noreturn void mmx_misuse(const char *call, const void *address, const char *fault);

/* Aborts if any live or quarantined block is damaged. */
void mmx_debug_check_at_exit(void);

/* Turns the faults of guard pages into findings. Not for use inside malloc. */
void mmx_debug_watch_guard_pages(void);

#endif
