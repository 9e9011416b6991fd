/* large.h - blocks of whole pages, for any strategy: a run of units, or for the biggest a mapping
 * of their own, which mremap grows without copying. */
#ifndef MMX_LARGE_H
#define MMX_LARGE_H
#include "base/bits.h"
#include "base/os.h"
#include "space/request.h"

/* Bigger blocks would not fit in the default cache, so a run would gain them nothing. */
#define MMX_RUN_MAX_BYTES ((size_t)64 << 20)

/* Only these pages are claimed. The rest of a block's range is room to grow. */
static inline size_t mmx_large_usable(size_t requested) {
    return mmx_round_up(mmx_max(requested, 1), mmx_page_bytes());
}

void *mmx_large_allocate(const struct mmx_request *request);

/* These three take any address, and abort in the name of `call` unless it is a large block. */
void mmx_large_free(void *block, const char *call);
size_t mmx_large_usable_size(const void *block, const char *call);
/* The block, perhaps at a new address, or NULL if it would have to be copied. */
void *mmx_large_resize(void *block, size_t size, const char *call);

/* Makes a zeroed block, if `block` is NULL, or resizes one made here. It has a mapping of `room`
 * bytes to itself, holds only the first `size`, and moves only if `room` grows. NULL if refused,
 * with the block intact. */
void *mmx_large_reserve(void *block, size_t size, size_t room);

/* Copies a block that is about to be freed. A big one gives its pages back on the way, so that two
 * copies are never resident. */
void mmx_large_move(char *to, char *from, size_t size);

struct mmx_large_totals {
    size_t blocks, requested, bytes;
    size_t own_mappings, own_mapping_bytes;   /* included above */
    size_t most_mappings, most_mapping_bytes; /* the highest that those two have been */
};
struct mmx_large_totals mmx_large_totals(void);

/* Visits the own mappings; runs are found by their tag. Space lock held. */
struct mmx_range;
const struct mmx_range *mmx_large_next_mapping(const struct mmx_range *previous);

#endif
