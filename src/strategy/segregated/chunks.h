/* chunks.h - exact fit for medium blocks. A chunk is a run of blocks with headers; free ones merge
 * at once and wait in a list per bin. The keeper's lock must be held. */
#ifndef MMX_CHUNKS_H
#define MMX_CHUNKS_H
#include "space/huge.h"
#include "space/ranges.h"
#include "strategy/walk.h"

#define MMX_MEDIUM_MAX_BYTES (256 * MMX_KIB)
#define MMX_MEDIUM_MAX_ALIGN (16 * MMX_KIB)
#define MMX_CHUNK_BINS 128

enum mmx_block_state { MMX_BLOCK_LIVE = 0xa1, MMX_BLOCK_FREE = 0xf3 };

struct mmx_header {
    uint32_t free_bytes_before; /* the size of the block below if that is free, else 0 */
    uint32_t size;              /* header included */
    /* Whoever has the block writes these two, with no lock. */
    uint32_t requested : 20;
    uint32_t medium_class : 12; /* which it stands in for, counted from 1; else 0 */
    uint8_t state;
    uint8_t edges; /* whether it is first or last in its chunk */
    uint16_t seal; /* tells a header from other bytes */
};
#define MMX_HEADER_BYTES sizeof(struct mmx_header)
_Static_assert(MMX_HEADER_BYTES == 16, "headers must keep blocks aligned");

struct mmx_chunks {
    struct mmx_keeper *keeper;
    size_t tag;
    size_t chunk_bytes;
    size_t busy_bytes;            /* pages; read without the lock */
    size_t out_bytes;             /* blocks that are not free, headers included; likewise */
    struct mmx_free_block *spare; /* one empty chunk, kept so that a loop does not churn runs */
    uint64_t filled_bins[MMX_CHUNK_BINS / 64];
    struct mmx_free_block *bins[MMX_CHUNK_BINS];
};

MMX_INLINE struct mmx_header *mmx_header_of(const void *block) {
    return (struct mmx_header *)block - 1;
}

MMX_INLINE size_t mmx_medium_usable_size(const void *block) {
    return mmx_header_of(block)->size - MMX_HEADER_BYTES;
}

MMX_INLINE uint16_t mmx_seal_of(const struct mmx_header *header) {
    return (uint16_t)(((uintptr_t)header ^ header->size) >> 4);
}

/* `claim` says how much of the block may not be zero. NULL if out of memory. */
void *mmx_chunks_allocate(struct mmx_chunks *chunks, size_t size, size_t align,
                          struct mmx_claim *claim);
void mmx_chunks_free(struct mmx_chunks *chunks, void *block);
/* Shrinks, or grows into a free neighbour. */
bool mmx_chunks_resize(struct mmx_chunks *chunks, void *block, size_t size);
void mmx_chunks_drop_spare(struct mmx_chunks *chunks);

void mmx_chunk_walk(const struct mmx_range *run, const struct mmx_visitor *visitor);

#endif
