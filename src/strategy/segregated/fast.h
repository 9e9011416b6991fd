/* fast.h - the calls that a magazine can answer. Each gives up, changing nothing, on anything
 * unusual; the slow path then decides. */
#ifndef MMX_FAST_H
#define MMX_FAST_H
#include "strategy/segregated/threads.h"

/* The first word of a small block holds this from its free to its next malloc. Live data may
 * equal it, so finding it only sends a free to the slow path. */
#define MMX_FREE_MARK 0xd1e5f4eeb10c9a37

typedef uint64_t __attribute__((may_alias)) mmx_mark;

MMX_INLINE bool mmx_small_pop(struct mmx_cache *cache, size_t tag, void **block) {
    if (!mmx_magazine_pop(mmx_magazine_for_tag(cache, tag), block)) return false;
    *(mmx_mark *)*block = 0;
    return true;
}

/* False too for any tag that is not a class, and for any class whose magazine is closed. */
MMX_INLINE bool mmx_small_is_live(struct mmx_cache *cache, size_t tag, const void *block) {
    return mmx_likely(mmx_starts_slot(block, mmx_magazine_for_tag(cache, tag)->reciprocal)) &&
           mmx_likely(*(const mmx_mark *)block != MMX_FREE_MARK);
}

MMX_INLINE bool mmx_small_push(struct mmx_cache *cache, size_t tag, void *block) {
    struct mmx_magazine *magazine = mmx_magazine_for_tag(cache, tag);
    void **top = magazine->top;
    if (!mmx_small_is_live(cache, tag, block) || mmx_unlikely(top >= mmx_peek(magazine->limit)))
        return false;
    *(mmx_mark *)block = MMX_FREE_MARK;
    *top = block;
    __atomic_store_n(&magazine->top, top + 1, __ATOMIC_RELEASE);
    return true;
}

/* Whether a block of `usable` bytes should stay as it is when resized to `size`. */
MMX_INLINE bool mmx_small_suits(size_t usable, size_t size) {
    return size <= usable && usable - size <= usable / 4 + 15;
}

/* `sign` is 1 or -1. */
MMX_INLINE void mmx_medium_count(struct mmx_cache *cache, const struct mmx_header *header,
                                 size_t sign) {
    mmx_bump(cache->medium_blocks, sign);
    mmx_bump(cache->medium_bytes, sign * header->size);
    mmx_bump(cache->medium_requested, sign * header->requested);
}

MMX_INLINE size_t mmx_medium_bin(size_t room) {
    return mmx_bin_of(room - 1);
}

MMX_INLINE bool mmx_medium_fits(const void *block, size_t room, size_t align) {
    return mmx_medium_usable_size(block) >= room && mmx_is_aligned(block, align);
}

MMX_INLINE void mmx_medium_hand_out(struct mmx_cache *cache, void *block, size_t size, size_t bin) {
    struct mmx_header *header = mmx_header_of(block);
    header->requested = (uint32_t)size & 0xffffff;
    header->bin = (uint8_t)bin;
    mmx_poke(header->state, MMX_BLOCK_LIVE);
    mmx_medium_count(cache, header, 1);
}

MMX_INLINE void mmx_medium_take_back(struct mmx_cache *cache, void *block) {
    mmx_medium_count(cache, mmx_header_of(block), (size_t)-1);
    mmx_poke(mmx_header_of(block)->state, MMX_BLOCK_CACHED);
}

/* `room` is at least 1 and at least `size`. */
MMX_INLINE bool mmx_medium_pop(struct mmx_cache *cache, size_t size, size_t room, size_t align,
                               void **block) {
    if (mmx_unlikely(room >= cache->medium_limit)) return false;
    size_t bin = mmx_medium_bin(room);
    struct mmx_magazine *magazine = &cache->medium[bin];
    if (!mmx_magazine_pop(magazine, block)) return false;
    if (mmx_unlikely(!mmx_medium_fits(*block, room, align))) {
        __atomic_store_n(&magazine->top, magazine->top + 1, __ATOMIC_RELEASE);
        return false;
    }
    mmx_medium_hand_out(cache, *block, size, bin);
    return true;
}

/* A header below the start of a unit might not be mapped, so that case is left to the slow path. */
MMX_INLINE bool mmx_medium_is_live(size_t tag, const void *block) {
    const struct mmx_header *header = mmx_header_of(block);
    return mmx_likely(tag == MMX_TAG_MEDIUM && mmx_is_aligned(block, MMX_HEADER_BYTES) &&
                      !mmx_is_aligned(block, MMX_UNIT_BYTES) &&
                      mmx_peek(header->state) == MMX_BLOCK_LIVE &&
                      header->seal == mmx_seal_of(header));
}

MMX_INLINE bool mmx_medium_push(struct mmx_cache *cache, size_t tag, void *block) {
    if (!mmx_medium_is_live(tag, block)) return false;
    struct mmx_magazine *magazine = &cache->medium[mmx_header_of(block)->bin];
    if (!mmx_magazine_has_room(magazine)) return false;
    mmx_medium_take_back(cache, block);
    mmx_magazine_push(magazine, block);
    return true;
}

/* Growth within the block's room, or shrinking by too little to be worth a hole. */
MMX_INLINE bool mmx_medium_suits(const void *block, size_t size) {
    size_t usable = mmx_medium_usable_size(block);
    return size <= usable &&
           (size >= mmx_header_of(block)->requested || size >= usable - usable / 8);
}

MMX_INLINE void mmx_medium_set_requested(struct mmx_cache *cache, void *block, size_t size) {
    mmx_bump(cache->medium_requested, size - mmx_header_of(block)->requested);
    mmx_header_of(block)->requested = (uint32_t)size & 0xffffff;
}

#endif
