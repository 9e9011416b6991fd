#include "api/region/routing.h"
#include "api/region/region.h"
#include "base/bits.h"
#include "strategy/dispatch.h"

/* The map is filled this far ahead of the newest block. */
#define MAP_AHEAD_BYTES (64 * MMX_KIB)

/* The fast path of realloc may read this as a chunk's header. A size that is small enough for a
 * chunk has zeros where that has its state, so it never looks live. */
struct header {
    struct mmx_region *region; /* NULL once freed, under the debug strategy */
    size_t size;
};
_Static_assert(sizeof(struct header) == MMX_REGION_ALIGN, "headers must keep blocks aligned");

static struct header *header_of(const void *block) {
    return (struct header *)block - 1;
}

struct mmx_region *mmx_region_route(struct mmx_region *head) {
    struct mmx_region *previous = mmx_routed_region;
    if (previous) mmx_whole_region(previous)->is_routed_to = false;
    struct mmx_whole_region *region = mmx_whole_region(head);
    if (region) {
        mmx_shadows_check_owner(&region->shadows, "mmx_region_route");
        /* If this fails, so will malloc. */
        if (region->residency && !region->supply.was_routed)
            mmx_routed_map_add(region + 1, region->first_end);
        region->supply.was_routed = region->is_routed_to = true;
    }
    mmx_thread_route(head);
    return previous;
}

/* Each block checks its own bit, since a region inside this one clears its part when it goes. */
static MMX_NOINLINE void *put_on_map(const struct mmx_region *region, char *block, size_t size) {
    bool is_in_room = block + size == region->at_.low_;
    size_t ahead = is_in_room ? mmx_min((size_t)(region->at_.high_ - block), MAP_AHEAD_BYTES)
                              : MMX_REGION_ALIGN;
    return mmx_routed_map_add(block, block + ahead) ? block : mmx_fail_with(ENOMEM);
}

/* Under the debug strategy the very next byte is a guard. */
static size_t block_bytes(size_t size) {
    size = mmx_clamp(size, 1, MMX_TOO_MANY_BYTES);
    return mmx_is_debugging() ? size : mmx_round_up(size, MMX_REGION_ALIGN);
}

MMX_INLINE void *finish(struct mmx_region *region, char *block, size_t size) {
    *header_of(block) = (struct header){region, size};
    return mmx_likely(mmx_is_routed(block)) ? block : put_on_map(region, block, size);
}

/* It pads no more than it must, so that the place of a block that was given back serves again. */
static MMX_NOINLINE void *allocate_padded(struct mmx_region *region, size_t size, size_t align) {
    uintptr_t low = (uintptr_t)region->at_.low_;
    size_t before = mmx_round_up(low + sizeof(struct header), align) - low;
    char *start = mmx_region_cut_(&region->at_, before + size, MMX_REGION_ALIGN);
    if (start) return finish(region, start + before, size);
    start = mmx_region_allocate(mmx_whole_region(region), align + size, align);
    return start ? finish(region, start + align, size) : NULL;
}

void *mmx_routed_allocate(size_t size, size_t align) {
    struct mmx_region *region = mmx_routed_region;
    size = block_bytes(size);
    align = mmx_max(align, mmx_settings.align_bytes);
    struct header *header =
        align <= MMX_REGION_ALIGN
            ? mmx_region_cut_(&region->at_, sizeof *header + size, MMX_REGION_ALIGN)
            : NULL;
    return header ? finish(region, (char *)(header + 1), size)
                  : allocate_padded(region, size, mmx_max(align, MMX_REGION_ALIGN));
}

void *mmx_routed_allocate_zeroed(size_t size) {
    void *block = mmx_routed_allocate(size, 1);
    return block ? memset(block, 0, size) : NULL;
}

static bool is_newest(const char *block) {
    struct mmx_region *region = mmx_routed_region;
    return region && block + header_of(block)->size == region->at_.low_ &&
           header_of(block)->region == region;
}

void mmx_routed_free(void *block) {
    if (is_newest(block)) {
        mmx_routed_region->at_.low_ = (char *)header_of(block);
    } else if (mmx_is_debugging()) {
        if (!header_of(block)->region) mmx_misuse("free", block, "double free");
        header_of(block)->region = NULL;
    }
}

size_t mmx_routed_size(const void *block, const char *call) {
    if (!header_of(block)->region) mmx_misuse(call, block, "use after free");
    return header_of(block)->size;
}

static bool grow_in_place(void *block, size_t size) {
    struct mmx_region *region = mmx_routed_region;
    size = block_bytes(size);
    if (!is_newest(block) || size > (size_t)(region->at_.high_ - (char *)block)) return false;
    header_of(block)->size = size;
    region->at_.low_ = (char *)block + size;
    return true;
}

void *mmx_routed_reallocate(void *block, size_t size) {
    size_t usable = mmx_routed_size(block, "realloc");
    if (size <= usable || grow_in_place(block, size)) return block;
    int saved_errno = errno;
    void *moved = mmx_routed_region ? malloc(mmx_room_to_grow(usable, size)) : NULL;
    errno = saved_errno;
    if (!moved && !(moved = malloc(size))) return NULL;
    memcpy(moved, block, usable);
    mmx_routed_free(block);
    return moved;
}
