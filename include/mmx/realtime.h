/* mmx/realtime.h - a heap for blocks of any size that is reserved in advance. Its calls take
 * constant time, with no system call, lock or page fault. See mmx_realtime(3). */
#ifndef MMX_PUBLIC_REALTIME_H
#define MMX_PUBLIC_REALTIME_H
#include <mmx/common.h>

/* A block takes its size rounded up to this, at least once, and this much more for a header. */
#define MMX_REALTIME_GRAIN 16

struct mmx_realtime;

struct mmx_realtime_options {
    const char *name;
    size_t size; /* for blocks and their headers; 0 means 1 MiB */
    bool locked; /* the memory cannot be swapped out */
    struct mmx_backing backing;
};

struct mmx_realtime_stats {
    size_t live_blocks;
    size_t used_bytes; /* with headers */
    size_t free_bytes;
    size_t peak_used_bytes;
};

MMX_API struct mmx_realtime *mmx_realtime_create(const struct mmx_realtime_options *options);
MMX_API void mmx_realtime_destroy(struct mmx_realtime *heap);

MMX_API void *mmx_realtime_alloc(struct mmx_realtime *heap, size_t size);
MMX_API void *mmx_realtime_alloc_aligned(struct mmx_realtime *heap, size_t size, size_t align);
/* Both take NULL for the block. One that cannot grow in place is copied. */
MMX_API void *mmx_realtime_realloc(struct mmx_realtime *heap, void *block, size_t size);
MMX_API void mmx_realtime_free(struct mmx_realtime *heap, void *block);

/* Frees every block at once. */
MMX_API void mmx_realtime_clear(struct mmx_realtime *heap);
MMX_API struct mmx_realtime_stats mmx_realtime_stats(const struct mmx_realtime *heap);

#endif
