/* A block's pages are busy while it is out. Of a free block, only those under its header and links
 * are, so the rest can go back to the kernel. */
#include "strategy/segregated/chunks.h"
#include "base/fault.h"
#include "space/arenas.h"
#include "strategy/segregated/classes.h"

typedef struct mmx_free_block free_block;

#define MIN_BLOCK_BYTES sizeof(free_block)
#define MAX_CHUNK_BYTES MMX_TRACT_BYTES
enum { FIRST = 1, LAST = 2 };
/* Blocks in a request's own bin may be too small; this many are tried before a larger bin. */
enum { OWN_BIN_TRIES = 4 };

static void write_header(free_block *block, size_t size, unsigned edges, unsigned state) {
    block->header.size = (uint32_t)size;
    block->header.edges = (uint8_t)edges;
    block->header.seal = mmx_seal_of(&block->header);
    block->header.state = (uint8_t)state;
}

static free_block *block_at(void *base, size_t offset) {
    return (free_block *)((char *)base + offset);
}

static free_block *block_after(free_block *block) {
    return block->header.edges & LAST ? NULL : block_at(block, block->header.size);
}

static free_block **bins_of(struct mmx_chunks *chunks) {
    return chunks->keeper ? chunks->bins : chunks->wide_bins;
}

static void list(struct mmx_chunks *chunks, free_block *block, size_t size, unsigned edges) {
    write_header(block, size, edges, MMX_BLOCK_FREE);
    block->header.free_bytes_before = 0;
    if (!(edges & LAST)) block_at(block, size)->header.free_bytes_before = (uint32_t)size;
    if (chunks->index) return chunks->index->add(block);
    size_t bin = mmx_bin_of(size);
    block->previous = NULL;
    block->next = bins_of(chunks)[bin];
    if (block->next) block->next->previous = block;
    bins_of(chunks)[bin] = block;
    chunks->filled_bins[bin / 64] |= (uint64_t)1 << bin % 64;
}

static void unlist(struct mmx_chunks *chunks, free_block *block) {
    if (chunks->index) return chunks->index->remove(block);
    size_t bin = mmx_bin_of(block->header.size);
    free_block **link = block->previous ? &block->previous->next : &bins_of(chunks)[bin];
    if (mmx_unlikely(*link != block || (block->next && block->next->previous != block)))
        mmx_fault("malloc", &block->next, MMX_FAULT_CORRUPT);
    *link = block->next;
    if (block->next) block->next->previous = block->previous;
    if (!bins_of(chunks)[bin]) chunks->filled_bins[bin / 64] &= ~((uint64_t)1 << bin % 64);
    if (block == chunks->spare) chunks->spare = NULL;
}

static bool claim_pages(struct mmx_chunks *chunks, void *start, size_t size,
                        struct mmx_claim *claim) {
    if (!chunks->keeper) return true;
    if (!mmx_pages_claim(chunks->keeper, start, size, claim)) return false;
    mmx_bump(chunks->busy_bytes, claim->busy_bytes);
    return true;
}

static void idle_pages(struct mmx_chunks *chunks, const char *start, const char *end) {
    if (chunks->keeper && end - start >= (ptrdiff_t)mmx_page_bytes())
        mmx_bump(chunks->busy_bytes, -mmx_pages_idle(chunks->keeper, start, end));
}

/* What precedes an aligned block is nothing, or enough to be a free block. */
static size_t gap_before(const free_block *block, size_t align) {
    size_t gap = -((uintptr_t)block + MMX_HEADER_BYTES) & (align - 1);
    return gap && gap < MIN_BLOCK_BYTES ? gap + align : gap;
}

size_t mmx_chunks_with_widest_gap(size_t size, size_t align) {
    return align > MMX_HEADER_BYTES ? size + align + MMX_HEADER_BYTES : size;
}

static free_block *first_from_bin(struct mmx_chunks *chunks, size_t bin) {
    bin = mmx_first_filled_bin(chunks->filled_bins, bin);
    return bin < MMX_WIDE_BINS ? bins_of(chunks)[bin] : NULL;
}

static free_block *find_fit(struct mmx_chunks *chunks, size_t size, size_t align) {
    free_block *block = bins_of(chunks)[mmx_bin_of(size)];
    for (int tries = 0; block && tries < OWN_BIN_TRIES; tries++, block = block->next)
        if (block->header.size >= size + gap_before(block, align)) return block;
    return first_from_bin(chunks, mmx_bin_of(mmx_chunks_with_widest_gap(size, align) - 1) + 1);
}

bool mmx_chunks_open(struct mmx_chunks *chunks, char *start, size_t size) {
    struct mmx_claim claim;
    if (!claim_pages(chunks, start, MIN_BLOCK_BYTES, &claim)) return false;
    chunks->chunk_bytes += size;
    list(chunks, block_at(start, 0), size, FIRST | LAST);
    return true;
}

bool mmx_chunk_is_empty(const free_block *block) {
    return block->header.edges == (FIRST | LAST);
}

void mmx_chunks_close(struct mmx_chunks *chunks, free_block *chunk) {
    unlist(chunks, chunk);
    chunks->chunk_bytes -= chunk->header.size;
    idle_pages(chunks, mmx_align_down(chunk, mmx_page_bytes()),
               mmx_align_up(chunk + 1, mmx_page_bytes()));
}

/* Chunks grow with the heap, so that the unusable end of each stays a small share. */
static free_block *add_chunk(struct mmx_chunks *chunks, size_t size) {
    if (!chunks->keeper) return NULL;
    size_t bytes = mmx_min(mmx_max(4 * size, chunks->chunk_bytes / 2), MAX_CHUNK_BYTES);
    bytes = mmx_round_up(bytes, MMX_UNIT_BYTES);
    enum mmx_use use = size >= MMX_MAY_BE_SPARSE_BYTES ? MMX_USE_UNKNOWN
                       : chunks->chunk_bytes           ? MMX_USE_DENSE
                                                       : MMX_USE_SPARSE;
    char *start = mmx_run_take(chunks->keeper, bytes, chunks->tag, use);
    if (!start) {
        bytes = mmx_round_up(size, MMX_UNIT_BYTES);
        start = mmx_run_take(chunks->keeper, bytes, chunks->tag, MMX_USE_SPARSE);
        if (!start) return NULL;
    }
    if (mmx_chunks_open(chunks, start, bytes)) return block_at(start, 0);
    mmx_run_give(start);
    return NULL;
}

static void drop_chunk(struct mmx_chunks *chunks, free_block *chunk) {
    mmx_chunks_close(chunks, chunk);
    mmx_run_give((char *)chunk);
}

static void keep_or_drop_if_empty(struct mmx_chunks *chunks, free_block *block) {
    if (!mmx_chunk_is_empty(block) || block == chunks->spare || chunks->index || !chunks->keeper)
        return;
    mmx_chunks_drop_spare(chunks);
    chunks->spare = block;
}

void mmx_chunks_drop_spare(struct mmx_chunks *chunks) {
    if (chunks->spare) drop_chunk(chunks, chunks->spare);
}

/* Makes a live block of the first `size` of `room` bytes, and a free one of the rest. */
static void hand_out(struct mmx_chunks *chunks, free_block *block, size_t size, size_t room,
                     unsigned edges) {
    if (room - size >= MIN_BLOCK_BYTES) {
        list(chunks, block_at(block, size), room - size, edges & LAST);
        edges &= FIRST;
    } else {
        size = room;
        if (!(edges & LAST)) block_at(block, size)->header.free_bytes_before = 0;
    }
    write_header(block, size, edges, MMX_BLOCK_LIVE);
    mmx_bump(chunks->out_bytes, size);
}

size_t mmx_chunks_block_bytes(const struct mmx_chunks *chunks, size_t usable_size) {
    size_t grain = chunks->tag == MMX_TAG_BOOKS ? 1 : mmx_settings.align_bytes;
    return mmx_round_up(mmx_max(usable_size + MMX_HEADER_BYTES, MIN_BLOCK_BYTES),
                        mmx_max(grain, MMX_HEADER_BYTES));
}

void *mmx_chunks_cut(struct mmx_chunks *chunks, free_block *hole, size_t size, size_t align,
                     struct mmx_claim *claim) {
    size_t gap = gap_before(hole, align);
    size_t room = hole->header.size - gap;
    unsigned edges = hole->header.edges;
    free_block *block = block_at(hole, gap);
    if (!claim_pages(chunks, block, mmx_min(size + MIN_BLOCK_BYTES, room), claim)) {
        keep_or_drop_if_empty(chunks, hole);
        return NULL;
    }
    unlist(chunks, hole);
    if (gap) {
        list(chunks, hole, gap, edges & FIRST);
        edges &= LAST;
    }
    hand_out(chunks, block, size, room, edges);
    return &block->header + 1;
}

void *mmx_chunks_allocate(struct mmx_chunks *chunks, size_t size, size_t align,
                          struct mmx_claim *claim) {
    size = mmx_chunks_block_bytes(chunks, size);
    free_block *hole = find_fit(chunks, size, align);
    if (!hole && !(hole = add_chunk(chunks, mmx_chunks_with_widest_gap(size, align)))) return NULL;
    return mmx_chunks_cut(chunks, hole, size, align, claim);
}

void mmx_chunks_check(const void *block, const char *call) {
    const struct mmx_header *header = mmx_header_of(block);
    if (!mmx_is_aligned(block, MMX_HEADER_BYTES) ||
        (mmx_is_aligned(block, MMX_UNIT_BYTES) && mmx_tag_of(header) != mmx_tag_of(block)))
        mmx_fault(call, block, MMX_FAULT_INTERIOR);
    bool sealed = header->seal == mmx_seal_of(header);
    if (mmx_likely(sealed && header->state == MMX_BLOCK_LIVE)) return;
    bool freed = (sealed && header->state == MMX_BLOCK_FREE) || !mmx_page_is_busy(header);
    mmx_fault(call, block, freed ? MMX_FAULT_FREED : MMX_FAULT_INTERIOR);
}

static free_block *free_block_after(free_block *block) {
    free_block *after = block_after(block);
    if (!after) return NULL;
    if (mmx_unlikely(after->header.seal != mmx_seal_of(&after->header)))
        mmx_fault("free", &block->header + 1, MMX_FAULT_CORRUPT);
    return after->header.state == MMX_BLOCK_FREE ? after : NULL;
}

free_block *mmx_chunks_merge(struct mmx_chunks *chunks, void *payload) {
    free_block *block = (free_block *)mmx_header_of(payload);
    size_t size = block->header.size;
    unsigned edges = block->header.edges;
    char *idle_start = (char *)block + MIN_BLOCK_BYTES;
    char *idle_end = (char *)block + size;
    mmx_bump(chunks->out_bytes, -size);
    /* Even a header that is merged away keeps this, so that a second free is named for what it is.
     */
    block->header.state = MMX_BLOCK_FREE;

    free_block *after = free_block_after(block);
    if (after) {
        unlist(chunks, after);
        size += after->header.size;
        edges |= after->header.edges;
        char *page_end = mmx_align_up(idle_end + MIN_BLOCK_BYTES, mmx_page_bytes());
        idle_end = page_end < (char *)block + size ? page_end : (char *)block + size;
    }
    if (block->header.free_bytes_before) {
        char *page = mmx_align_down(block, mmx_page_bytes());
        block = (free_block *)((char *)block - block->header.free_bytes_before);
        unlist(chunks, block);
        size += block->header.size;
        edges |= block->header.edges;
        idle_start = page > (char *)(block + 1) ? page : (char *)(block + 1);
    }
    list(chunks, block, size, edges);
    idle_pages(chunks, idle_start, idle_end);
    return block;
}

void mmx_chunks_free(struct mmx_chunks *chunks, void *payload) {
    keep_or_drop_if_empty(chunks, mmx_chunks_merge(chunks, payload));
}

static void shrink(struct mmx_chunks *chunks, free_block *block, size_t size) {
    size_t surplus = block->header.size - size;
    if (surplus < MIN_BLOCK_BYTES) return;
    free_block *tail = block_at(block, size);
    tail->header.free_bytes_before = 0;
    write_header(tail, surplus, block->header.edges & LAST, MMX_BLOCK_LIVE);
    write_header(block, size, block->header.edges & FIRST, MMX_BLOCK_LIVE);
    mmx_chunks_free(chunks, &tail->header + 1);
}

static bool grow(struct mmx_chunks *chunks, free_block *block, size_t size) {
    size_t old_size = block->header.size;
    free_block *after = free_block_after(block);
    size_t room = after ? old_size + after->header.size : 0;
    struct mmx_claim claim;
    if (room < size ||
        !claim_pages(chunks, after, mmx_min(size + MIN_BLOCK_BYTES, room) - old_size, &claim))
        return false;
    unlist(chunks, after);
    mmx_bump(chunks->out_bytes, -old_size);
    hand_out(chunks, block, size, room, block->header.edges | after->header.edges);
    return true;
}

bool mmx_chunks_resize(struct mmx_chunks *chunks, void *payload, size_t size) {
    free_block *block = (free_block *)mmx_header_of(payload);
    size = mmx_chunks_block_bytes(chunks, size);
    if (size > block->header.size) return grow(chunks, block, size);
    shrink(chunks, block, size);
    return true;
}

void mmx_chunk_walk_from(char *start, const struct mmx_visitor *visitor) {
    bool is_books = mmx_tag_of(start) == MMX_TAG_BOOKS;
    for (free_block *block = block_at(start, 0); block; block = block_after(block)) {
        struct mmx_header *header = &block->header;
        enum mmx_piece_kind kind = header->state != MMX_BLOCK_LIVE ? MMX_PIECE_GAP
                                   : is_books                      ? MMX_PIECE_BOOKS
                                                                   : MMX_PIECE_LIVE;
        mmx_visit(visitor, (struct mmx_piece){kind, (char *)(header + 1),
                                              header->size - MMX_HEADER_BYTES, MMX_HEADER_BYTES,
                                              kind == MMX_PIECE_LIVE ? header->requested : 0, 0});
    }
}
