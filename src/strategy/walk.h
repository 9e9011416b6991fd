/* walk.h - visits every block and gap of the heap. */
#ifndef MMX_WALK_H
#define MMX_WALK_H
#include <stddef.h>

enum mmx_piece_kind {
    MMX_PIECE_LIVE,
    MMX_PIECE_GAP,   /* free, or waiting in a magazine */
    MMX_PIECE_BOOKS, /* one of the allocator's own records */
};

struct mmx_piece {
    enum mmx_piece_kind kind;
    char *start;
    size_t size;
    size_t header_bytes; /* just below `start` */
    size_t requested;    /* of a live block; its size where that is not recorded */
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

#endif
