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
#define MMX_WIDE_BINS 256 /* for any size that a header can hold */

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

struct mmx_free_block {
    struct mmx_header header;
    union {
        struct {
            struct mmx_free_block *next, *previous; /* in a bin */
        };
        struct {
            struct mmx_free_block *lower, *higher; /* in a tree */
        };
    };
};

/* Keeps the free blocks in place of the bins. */
struct mmx_free_index {
    void (*add)(struct mmx_free_block *block);
    void (*remove)(struct mmx_free_block *block);
};

struct mmx_chunks {
    /* Chunks with no keeper lie in their owner's memory: they have `wide_bins` in place of `bins`,
     * keep no books on pages, and never take or give a run. */
    struct mmx_keeper *keeper;
    struct mmx_free_block **wide_bins;
    const struct mmx_free_index *index; /* NULL for the bins */
    size_t tag;
    size_t chunk_bytes;
    size_t busy_bytes;            /* pages; read without the lock */
    size_t out_bytes;             /* blocks that are not free, headers included; likewise */
    struct mmx_free_block *spare; /* one empty chunk, kept so that a loop does not churn runs */
    uint64_t filled_bins[MMX_WIDE_BINS / 64];
    struct mmx_free_block *bins[MMX_CHUNK_BINS];
};

/* From `bin` on. MMX_WIDE_BINS if there is none. */
MMX_INLINE size_t mmx_first_filled_bin(const uint64_t *filled_bins, size_t bin) {
    for (size_t word = bin / 64; word < MMX_WIDE_BINS / 64; word++, bin = 0) {
        uint64_t filled = filled_bins[word] & ~(uint64_t)0 << bin % 64;
        if (filled) return word * 64 + mmx_lowest_bit(filled);
    }
    return MMX_WIDE_BINS;
}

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

/* Takes any address in a chunk, and aborts unless it is a live block. Needs no lock. */
void mmx_chunks_check(const void *block, const char *call);

/* An owner with an index takes and gives runs itself, and picks the free block to cut from. */

/* Makes one free block of the range. False past MMX_LIMIT. */
bool mmx_chunks_open(struct mmx_chunks *chunks, char *start, size_t size);
bool mmx_chunk_is_empty(const struct mmx_free_block *block);
/* Undoes mmx_chunks_open for an empty chunk, and leaves all its pages idle. */
void mmx_chunks_close(struct mmx_chunks *chunks, struct mmx_free_block *chunk);
/* What a block of `size` usable bytes takes, with its header. */
size_t mmx_chunks_block_bytes(const struct mmx_chunks *chunks, size_t size);
/* A free block of this size holds one of `block_bytes`, wherever it lies. */
size_t mmx_chunks_with_widest_gap(size_t block_bytes, size_t align);
/* NULL past MMX_LIMIT. */
void *mmx_chunks_cut(struct mmx_chunks *chunks, struct mmx_free_block *hole, size_t block_bytes,
                     size_t align, struct mmx_claim *claim);
/* Frees a block, and returns the free one that it has become part of. */
struct mmx_free_block *mmx_chunks_merge(struct mmx_chunks *chunks, void *block);
void mmx_chunk_walk_from(char *start, const struct mmx_visitor *visitor);

static inline void mmx_chunk_walk(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    mmx_chunk_walk_from(run->start, visitor);
}

#endif
