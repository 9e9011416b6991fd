#include "gc/tracing/marker.h"
#include "base/bits.h"

struct deferred {
    struct mmx_extent extent;
    enum mmx_mapping_kind kind;
};

static struct mmx_pile stack, deferred;

bool mmx_marker_prepare(void) {
    return mmx_pile_reserve(&stack, 1) && mmx_pile_reserve(&deferred, 1) && mmx_mappings_prepare();
}

void mmx_marker_open(struct mmx_marker *marker) {
    marker->pages = mmx_page_reader_open();
    marker->careful_bytes = MMX_MAX_CAREFUL_BYTES;
    if (!mmx_marker_prepare()) marker->problem = MMX_NO_MEMORY;
}

const char *mmx_marker_close(struct mmx_marker *marker) {
    mmx_page_reader_close(&marker->pages);
    return marker->problem;
}

struct mmx_mark_stack mmx_mark_stack_for(struct mmx_marker *marker, size_t count) {
    enum { HEADROOM = MMX_PIECE_WORDS + 1 };
    if (!marker->problem &&
        !mmx_pile_reserve(&stack, (count + HEADROOM) * sizeof(mmx_waiting_block)))
        marker->problem = MMX_NO_MEMORY;
    if (marker->problem) return (struct mmx_mark_stack){0};
    mmx_waiting_block *bottom = stack.items;
    return (struct mmx_mark_stack){bottom, bottom + stack.mapped_bytes / sizeof *bottom - HEADROOM};
}

void mmx_marker_stretch(struct mmx_extent stretch, void *context) {
    struct mmx_marker *marker = context;
    char *end = mmx_align_down(stretch.end, sizeof(void *));
    for (char *at = mmx_align_up(stretch.start, sizeof(void *)), *next; at < end; at = next) {
        next = at + mmx_min((size_t)(end - at), MMX_MAX_CAREFUL_BYTES);
        marker->follow(marker, (struct mmx_extent){at, next});
    }
}

void mmx_marker_word(struct mmx_marker *marker, const void *word) {
    mmx_marker_stretch((struct mmx_extent){(char *)&word, (char *)(&word + 1)}, marker);
}

void mmx_marker_block(struct mmx_marker *marker, struct mmx_extent block) {
    mmx_extent_bytes(block) < marker->careful_bytes
        ? mmx_marker_stretch(block, marker)
        : mmx_marker_defer(marker, block, MMX_MAPPED_ANONYMOUS);
}

void mmx_marker_defer(struct mmx_marker *marker, struct mmx_extent extent,
                      enum mmx_mapping_kind kind) {
    struct deferred *item = mmx_pile_add(&deferred, sizeof *item);
    if (item)
        *item = (struct deferred){extent, kind};
    else
        marker->problem = MMX_NO_MEMORY;
}

void mmx_marker_finish(struct mmx_marker *marker) {
    while (deferred.count && !marker->problem) {
        struct deferred item = ((struct deferred *)deferred.items)[--deferred.count];
        mmx_pages_each_written(&marker->pages, item.extent, item.kind, mmx_marker_stretch, marker);
    }
}
