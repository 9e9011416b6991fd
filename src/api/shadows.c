#include "api/shadows.h"
#include "api/memory.h"
#include "api/region/region.h"
#include "base/bits.h"
#include "base/text.h"
#include "strategy/debug/paint.h"
#include "strategy/unrouted.h"

static const char *owner_word(const struct mmx_shadows *shadows) {
    return shadows->family == MMX_FAMILY_POOL     ? "pool"
           : shadows->family == MMX_FAMILY_REGION ? "region"
                                                  : "real-time heap";
}

static MMX_COLD _Noreturn void refuse(const struct mmx_shadows *shadows, const char *call,
                                      const void *block, const char *before, const char *after) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text fault = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&fault, "%s%s%s", before, owner_word(shadows), after);
    mmx_misuse(call, block, buffer);
}

void mmx_shadows_start(struct mmx_shadows *shadows, enum mmx_family family,
                       const struct mmx_backing *backing) {
    if (!mmx_is_debugging()) return;
    *shadows = (struct mmx_shadows){.self = shadows,
                                    .family = family,
                                    .is_in_place = backing->allocate &&
                                                   !mmx_backing_is_shadowed_region(backing)};
}

void mmx_shadows_check_owner(const struct mmx_shadows *shadows, const char *call) {
    if (shadows->self && shadows->self != shadows) mmx_misuse(call, shadows, "use after destroy");
}

void mmx_shadows_end(struct mmx_shadows *shadows, const char *call) {
    mmx_shadows_check_owner(shadows, call);
    if (shadows->live.root)
        refuse(shadows, call, shadows->live.root->start, "", " destroyed with this block live");
    shadows->self = shadows + 1;
}

static void enlist(struct mmx_shadows *shadows, struct mmx_shadow *shadow, char *block,
                   size_t size) {
    if (!shadows->is_in_place) mmx_debug_set_family(block, shadows->family);
    shadow->range = (struct mmx_range){.start = block, .size = mmx_max(size, 1), .requested = size};
    mmx_ranges_insert(&shadows->live, &shadow->range);
}

/* Lets `free` and `realloc` have the block. */
static void delist(struct mmx_shadows *shadows, struct mmx_shadow *shadow, const char *call) {
    mmx_ranges_remove(&shadows->live, &shadow->range);
    if (shadows->is_in_place) return;
    mmx_debug_check_claim(shadow->range.start,
                          (struct mmx_release_claim){call, shadows->family, MMX_ANY_SIZE, 0});
}

struct mmx_shadow *mmx_shadow_add(struct mmx_shadows *shadows, void *real, size_t size,
                                  size_t align) {
    struct mmx_shadow *shadow = mmx_unrouted(malloc(sizeof *shadow));
    if (!shadow) return NULL;
    char *block = shadows->is_in_place ? real : mmx_unrouted(aligned_alloc(align, size));
    if (!block) {
        free(shadow);
        return NULL;
    }
    if (shadows->is_in_place) mmx_paint_junk(block, size);
    *shadow = (struct mmx_shadow){.real = real};
    enlist(shadows, shadow, block, size);
    return shadow;
}

struct mmx_shadow *mmx_shadow_of(struct mmx_shadows *shadows, const void *block, const char *call) {
    mmx_shadows_check_owner(shadows, call);
    struct mmx_range *range = mmx_ranges_containing(&shadows->live, block);
    if (range && range->start == block) return (struct mmx_shadow *)range;
    if (range) mmx_misuse(call, block, "interior pointer");
    if (shadows->is_in_place) refuse(shadows, call, block, "double free, or not from this ", "");
    mmx_debug_expect(block, shadows->family, call);
    refuse(shadows, call, block, "block of another ", "");
}

void *mmx_shadow_resize(struct mmx_shadows *shadows, struct mmx_shadow *shadow, size_t size,
                        const char *call) {
    struct mmx_range was = shadow->range;
    delist(shadows, shadow, call);
    char *block = shadows->is_in_place ? was.start : realloc(was.start, mmx_max(size, 1));
    block ? enlist(shadows, shadow, block, size)
          : enlist(shadows, shadow, was.start, was.requested);
    return block;
}

void *mmx_shadow_remove(struct mmx_shadows *shadows, struct mmx_shadow *shadow, const char *call) {
    char *block = shadow->range.start;
    void *real = shadow->real;
    delist(shadows, shadow, call);
    shadows->is_in_place ? mmx_paint_freed(block, shadow->range.requested) : free(block);
    free(shadow);
    return real;
}

void mmx_shadows_clear(struct mmx_shadows *shadows, const char *call) {
    mmx_shadows_check_owner(shadows, call);
    while (shadows->live.root)
        mmx_shadow_remove(shadows, (struct mmx_shadow *)shadows->live.root, call);
}
