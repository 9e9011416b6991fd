/* fast.h - the calls that need no lock. Each gives up, changing nothing, on anything unusual; the
 * slow path then decides. */
#ifndef MMX_FAST_H
#define MMX_FAST_H
#include "strategy/segregated/medium.h"
#include "strategy/segregated/threads.h"

/* The first word of a slot holds this from its free to its next malloc. Live data may equal it, so
 * finding it only sends a free to the slow path. */
#define MMX_FREE_MARK 0xd1e5f4eeb10c9a37

typedef uint64_t __attribute__((may_alias)) mmx_mark;

MMX_INLINE bool mmx_fast_allocate(struct mmx_cache *cache, size_t size, void **block) {
    if (mmx_unlikely(size >= cache->size_limit) ||
        !mmx_magazine_pop(mmx_magazine_for_tag(cache, mmx_size_tag(size)), block))
        return false;
    *(mmx_mark *)*block = 0;
    return true;
}

/* Slots are as aligned as their size, which only an odd MMX_STEP keeps from being enough. */
MMX_INLINE bool mmx_fast_allocate_aligned(struct mmx_cache *cache, size_t size, size_t align,
                                          void **block) {
    size_t last_byte = (size - 1) | (align - 1); /* size 0 wraps, and goes the slow way */
    if (mmx_unlikely(last_byte >= MMX_CLASS_MAX_BYTES || !cache->size_limit)) return false;
    struct mmx_magazine *magazine = mmx_magazine_for_tag(cache, mmx_size_tag(last_byte + 1));
    if (!mmx_magazine_pop(magazine, block)) return false;
    if (mmx_unlikely(!mmx_is_aligned(*block, align))) {
        __atomic_store_n(&magazine->top, magazine->top + 1, __ATOMIC_RELEASE);
        return false;
    }
    *(mmx_mark *)*block = 0;
    return true;
}

/* The magazine of a tag that is no class is closed, and no block passes a closed one's test. */
MMX_INLINE bool mmx_looks_live(const struct mmx_magazine *magazine, const void *block) {
    return mmx_likely(mmx_starts_slot(block, magazine->reciprocal)) &&
           mmx_likely(*(const mmx_mark *)block != MMX_FREE_MARK);
}

MMX_INLINE bool mmx_fast_free(struct mmx_cache *cache, void *block) {
    struct mmx_magazine *magazine = mmx_magazine_for_tag(cache, mmx_tag_of(block));
    void **top = magazine->top;
    if (!mmx_looks_live(magazine, block) || !mmx_magazine_has_room(magazine, top)) return false;
    *(mmx_mark *)block = MMX_FREE_MARK;
    mmx_magazine_push(magazine, top, block);
    return true;
}

MMX_INLINE bool mmx_fast_slot_size(struct mmx_cache *cache, const void *block, size_t *usable) {
    size_t tag = mmx_tag_of(block);
    if (!mmx_looks_live(mmx_magazine_for_tag(cache, tag), block)) return false;
    *usable = mmx_class_bytes(mmx_tag_class(tag));
    return true;
}

/* Whether a slot of `usable` bytes should stay as it is when resized to `size`. The slack allowed
 * must cover the room that a growing block is given. */
MMX_INLINE bool mmx_slot_suits(size_t usable, size_t size) {
    return size <= usable && usable - size <= usable * 3 / 8 + 15;
}

MMX_INLINE bool mmx_fast_resize_medium(struct mmx_cache *cache, void *block, size_t size) {
    if (!cache->size_limit || !mmx_medium_looks_live(block) || !mmx_medium_suits(block, size))
        return false;
    mmx_bump(cache->requested_drift, mmx_medium_set_requested(block, size));
    return true;
}

#endif
