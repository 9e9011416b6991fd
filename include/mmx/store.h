/* mmx/store.h - a heap in one block, which is saved to a file and reopened at any address. See
 * mmx_store(3). */
#ifndef MMX_PUBLIC_STORE_H
#define MMX_PUBLIC_STORE_H
#include <mmx/common.h>

/* A link is a uint64_t that names a block wherever the store lies. 0 names none. */

struct mmx_store {
    char *start_;
    size_t open_bytes_; /* what mmx_store_at may hand out unchecked */
};

struct mmx_store_options {
    const char *name;
    uint64_t tag;    /* the program's own mark for its layout; a file with another is refused */
    size_t capacity; /* in bytes, to begin with */
};

struct mmx_store_stats {
    size_t objects;
    size_t used_bytes;
    size_t held_bytes;
    size_t file_bytes; /* if it were saved now */
};

enum mmx_store_refusal {
    MMX_STORE_ACCEPTED,
    MMX_STORE_UNREADABLE, /* errno says why */
    MMX_STORE_NO_MEMORY,
    MMX_STORE_NOT_A_FILE,
    MMX_STORE_FOREIGN,
    MMX_STORE_OTHER_BYTE_ORDER,
    MMX_STORE_OTHER_VERSION,
    MMX_STORE_OTHER_TAG,
    MMX_STORE_CUT,
    MMX_STORE_TOO_LONG,
    MMX_STORE_CORRUPT_HEADER,
    MMX_STORE_CORRUPT_CONTENTS,
    MMX_STORE_INCONSISTENT
};

MMX_API struct mmx_store *mmx_store_create(const struct mmx_store_options *options);
/* `refusal` may be NULL. */
MMX_API struct mmx_store *mmx_store_open(const char *path, const struct mmx_store_options *options,
                                         enum mmx_store_refusal *refusal);
MMX_API const char *mmx_store_explain(enum mmx_store_refusal refusal);
/* However it ends, the path holds the old file or the new one, whole. */
MMX_API bool mmx_store_save(const struct mmx_store *store, const char *path);
/* Saves nothing. */
MMX_API void mmx_store_destroy(struct mmx_store *store);
MMX_API struct mmx_store_stats mmx_store_stats(const struct mmx_store *store);

/* New bytes are zero. These three may move the store, which spoils pointers but not links. */
MMX_API uint64_t mmx_store_alloc(struct mmx_store *store, size_t size);
MMX_API uint64_t mmx_store_realloc(struct mmx_store *store, uint64_t link, size_t size);
MMX_API void mmx_store_trim(struct mmx_store *store);

MMX_API bool mmx_store_free(struct mmx_store *store, uint64_t link);
/* Rounded up to 16 bytes. 0 if the link names no block. */
MMX_API size_t mmx_store_size(const struct mmx_store *store, uint64_t link);
/* 0 unless a block starts at the address. */
MMX_API uint64_t mmx_store_link(const struct mmx_store *store, const void *block);

MMX_API uint64_t mmx_store_root(const struct mmx_store *store);
MMX_API bool mmx_store_set_root(struct mmx_store *store, uint64_t link);

MMX_API void *mmx_store_at_slow(const struct mmx_store *store, uint64_t link, size_t size);

/* The address of a link's block. NULL for 0, and unless `size` bytes from there lie in the store,
 * so a link from a file cannot lead outside it. */
static inline void *mmx_store_at(const struct mmx_store *store, uint64_t link, size_t size) {
    if (!link) return NULL;
    if (MMX_UNLIKELY_((ptrdiff_t)store->open_bytes_ < 0 || link % 16 ||
                      link >= store->open_bytes_ || size > store->open_bytes_ - link))
        return mmx_store_at_slow(store, link, size);
    return store->start_ + link;
}

#endif
