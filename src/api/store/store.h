/* store.h - a store in memory. Its block is laid out as the file is, so a link is an offset in
 * either. docs/store.md has the format. */
#ifndef MMX_STORE_H
#define MMX_STORE_H
#include "api/store/gaps.h"
#include <mmx/store.h>

/* No block lies in the place of the file's header. */
enum { MMX_STORE_HEADER_BYTES = 64, MMX_FIRST_GRAIN = MMX_STORE_HEADER_BYTES / MMX_GRAIN_BYTES };
#define MMX_STORE_MAX_BYTES ((size_t)1 << 47)

struct mmx_store_books {
    struct mmx_store shown;
    struct mmx_chart_row *chart;
    size_t top, capacity; /* in grains */
    size_t chart_capacity;
    size_t blocks, used_grains;
    size_t unmerged_grains;         /* freed since the gaps were rebuilt */
    bool has_stale_gaps;            /* a block has grown into one since then */
    struct mmx_grains last_resized; /* spares a growing block a pass over its part of the chart */
    size_t most_blocks, most_grains;
    uint64_t root, tag;
    struct mmx_account *account;
    struct mmx_gaps gaps;
};

static inline size_t mmx_store_file_bytes(size_t top) {
    return top * MMX_GRAIN_BYTES + mmx_chart_rows(top) * sizeof(struct mmx_chart_row);
}

/* Under the debug strategy, aborts unless this is a store. */
struct mmx_store_books *mmx_store_books_of(const struct mmx_store *store, const char *call);

/* An empty store with room for at least so many grains, and no account. NULL if out of memory. */
struct mmx_store_books *mmx_store_new(const struct mmx_store_options *options, size_t grains);
void mmx_store_delete(struct mmx_store_books *store);
/* Once its contents are in place and have been checked. */
struct mmx_store *mmx_store_publish(struct mmx_store_books *store,
                                    const struct mmx_store_options *options);

/* Where the last block ends. The top may be higher. */
size_t mmx_store_end(const struct mmx_store_books *store);

bool mmx_store_is_block(const struct mmx_store_books *store, uint64_t link);

#endif
