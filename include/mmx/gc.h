/* mmx/gc.h - a conservative collector, beside ordinary malloc. See mmx_gc(3). */
#ifndef MMX_PUBLIC_GC_H
#define MMX_PUBLIC_GC_H
#include <mmx/common.h>

/* Zeroed, aligned to 16 bytes, and freed once nothing points into it. NULL if out of memory. */
static inline void *mmx_gc_alloc(size_t size);
/* The same for a block that holds no pointers: it is neither zeroed nor scanned. */
static inline void *mmx_gc_alloc_leaf(size_t size);
/* Keeps the block's kind and finalizer, and frees it if it moves. A NULL block is mmx_gc_alloc. */
MMX_API void *mmx_gc_realloc(void *block, size_t size) __attribute__((alloc_size(2)));
/* Frees at once, and runs no finalizer. Takes NULL. */
MMX_API void mmx_gc_free(void *block);

/* Keeps the block that `pointer` points into, until it has been removed as often as added. */
MMX_API bool mmx_gc_add_root(const void *pointer);
MMX_API bool mmx_gc_remove_root(const void *pointer);
/* Scans this memory, wherever it is. Adding the same `start` again changes the size. */
MMX_API bool mmx_gc_add_range(const void *start, size_t size);
MMX_API bool mmx_gc_remove_range(const void *start);

/* Runs once, after the block has become unreachable and before it is freed. NULL cancels. */
typedef void mmx_gc_finalizer(void *block, void *context);
MMX_API bool mmx_gc_set_finalizer(void *block, mmx_gc_finalizer *finalizer, void *context);
/* Returns how many ran. Needed only with `defers_finalizers`. */
MMX_API size_t mmx_gc_run_finalizers(void);

/* False if collection is disabled (EBUSY) or had to be skipped (EAGAIN). */
MMX_API bool mmx_gc_collect(void);
/* These nest, over all threads. */
MMX_API void mmx_gc_disable(void);
MMX_API void mmx_gc_enable(void);

struct mmx_gc_options {
    const char *name;
    /* A collection is due when the heap has grown by this share of what the last one kept or
     * scanned, and by `min_growth_bytes`. The defaults are 100 and 4 MiB. */
    unsigned growth_percent;
    size_t min_growth_bytes;
    bool ignores_malloc;    /* blocks from malloc are not scanned, unless added as ranges */
    bool defers_finalizers; /* only mmx_gc_run_finalizers runs them */
};

/* At any time. NULL gives the defaults. */
MMX_API void mmx_gc_configure(const struct mmx_gc_options *options);

struct mmx_gc_stats {
    size_t collections, skipped_collections;
    size_t held_bytes;
    size_t used_bytes;      /* garbage included, and slots that threads have set aside */
    size_t live_bytes;      /* as of the last collection */
    size_t allocated_bytes; /* these two over the whole run */
    size_t collected_bytes;
    uint64_t pause_ns, longest_pause_ns, last_pause_ns;
};

MMX_API struct mmx_gc_stats mmx_gc_stats(void);

/* The rest is private. A thread has a cursor for each size in steps of 16, and each kind. */
struct mmx_gc_cursor_ {
    uint64_t ready; /* a bit per slot from `base` on */
    char *base;
};

MMX_API __attribute__((tls_model("initial-exec"))) __thread struct mmx_gc_cursor_ *mmx_gc_cursors_;
MMX_API void *mmx_gc_alloc_slow(size_t size, bool is_leaf);

/* The thread may be stopped anywhere. The slot must be in a register before it leaves the cursor,
 * and must have left it before anything is stored in it. */
static inline MMX_ALWAYS_INLINE_ void *mmx_gc_take_(struct mmx_gc_cursor_ *cursor,
                                                    size_t slot_bytes) {
    uint64_t ready = cursor->ready;
    char *block = cursor->base + (unsigned)__builtin_ctzll(ready) * slot_bytes;
    __asm__ volatile("" : "+r"(block) : : "memory");
    cursor->ready = ready & (ready - 1);
    __asm__ volatile("" : "+r"(block) : : "memory");
    if (!block) __builtin_unreachable();
    return block;
}

static inline MMX_ALWAYS_INLINE_ void *mmx_gc_alloc_(size_t size, bool is_leaf) {
    struct mmx_gc_cursor_ *cursors = mmx_gc_cursors_;
    size_t step = (size - 1) / 16;
    return MMX_LIKELY_(step < 16 && cursors && cursors[2 * step + is_leaf].ready)
               ? mmx_gc_take_(&cursors[2 * step + is_leaf], 16 * step + 16)
               : mmx_gc_alloc_slow(size, is_leaf);
}

static inline void *mmx_gc_alloc(size_t size) {
    return mmx_gc_alloc_(size, false);
}

static inline void *mmx_gc_alloc_leaf(size_t size) {
    return mmx_gc_alloc_(size, true);
}

#endif
