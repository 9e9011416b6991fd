/* walk.h - visits every block and gap of the heap, or describes one block. */
#ifndef MMX_WALK_H
#define MMX_WALK_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mmx_piece_kind {
    MMX_PIECE_LIVE,
    MMX_PIECE_GAP,         /* free, or waiting in a magazine */
    MMX_PIECE_QUARANTINED, /* freed, but kept from reuse; counts as cached */
    MMX_PIECE_BOOKS,       /* one of the allocator's own records */
};

struct mmx_piece {
    enum mmx_piece_kind kind;
    char *start;
    size_t size;
    size_t header_bytes;  /* just below `start` */
    size_t requested;     /* of a live block; its size where that is not recorded */
    size_t trailer_bytes; /* housekeeping just above the block */
};

struct mmx_visitor {
    void (*visit)(const struct mmx_piece *piece, void *context);
    void *context;
};

static inline void mmx_visit(const struct mmx_visitor *visitor, struct mmx_piece piece) {
    visitor->visit(&piece, visitor->context);
}

/* No other thread may use the heap meanwhile, and nor may the visitor. */
void mmx_walk(const struct mmx_visitor *visitor);
/* The same, without the blocks of a strategy that was chosen in place of the default. */
void mmx_walk_unchosen(const struct mmx_visitor *visitor);

#define MMX_NOT_A_SLOT SIZE_MAX
#define MMX_NOT_RECORDED SIZE_MAX

struct mmx_shape {
    size_t size;
    size_t header_bytes;  /* just below the block */
    size_t requested;     /* or MMX_NOT_RECORDED */
    size_t class;         /* or MMX_NOT_A_SLOT */
    size_t trailer_bytes; /* housekeeping just above the block */
};

/* For the thread that has the block. False if it is a large one. Given an address that is no live
 * block, it may abort in the name of `call`. */
bool mmx_shape_of(const void *block, const char *call, struct mmx_shape *shape);

#endif
