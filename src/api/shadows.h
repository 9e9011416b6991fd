/* shadows.h - the checks of pools, regions and real-time heaps under the debug strategy.
 *
 * The allocator works as usual, so it fills up and counts as usual. But in place of each block that
 * it makes, the program gets a shadow: a block of the debug strategy's, with guards, stacks and a
 * quarantine. Memory from the user's own backing may be special, so that is handed out itself. */
#ifndef MMX_SHADOWS_H
#define MMX_SHADOWS_H
#include "base/compiler.h"
#include "space/ranges.h"
#include "strategy/debug/debug.h"
#include <mmx/region.h>

struct mmx_shadow {
    struct mmx_range range; /* what the program has; `requested` is its size */
    void *real;
    /* The rest is for regions. */
    struct mmx_shadow *older;
    struct mmx_region_mark before;
    bool is_lent; /* to a pool or a region on top */
};

/* All zeros under other strategies. */
struct mmx_shadows {
    struct mmx_shadows *self; /* anything else once the owner is destroyed */
    struct mmx_ranges live;
    enum mmx_family family;
    bool is_in_place;
};

static inline bool mmx_shadows_are_on(const struct mmx_shadows *shadows) {
    return mmx_unlikely(shadows->self);
}

void mmx_shadows_start(struct mmx_shadows *shadows, enum mmx_family family,
                       const struct mmx_backing *backing);
/* Aborts if the owner has been destroyed, as do those below that take a `call`. */
void mmx_shadows_check_owner(const struct mmx_shadows *shadows, const char *call);
/* Aborts if there is a live block. */
void mmx_shadows_end(struct mmx_shadows *shadows, const char *call);

/* NULL, with errno set, if out of memory. */
struct mmx_shadow *mmx_shadow_add(struct mmx_shadows *shadows, void *real, size_t size,
                                  size_t align);
/* Aborts unless the block is live and the owner's. */
struct mmx_shadow *mmx_shadow_of(struct mmx_shadows *shadows, const void *block, const char *call);
/* After the real block has been resized in place. Returns the block, or NULL as above. */
void *mmx_shadow_resize(struct mmx_shadows *shadows, struct mmx_shadow *shadow, size_t size,
                        const char *call);
/* Returns the real block. */
void *mmx_shadow_remove(struct mmx_shadows *shadows, struct mmx_shadow *shadow, const char *call);
void mmx_shadows_clear(struct mmx_shadows *shadows, const char *call);

#endif
