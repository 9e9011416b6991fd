/* mmx/common.h - what the other headers share. Include <mmx.h> instead. */
#ifndef MMX_COMMON_H
#define MMX_COMMON_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
#define MMX_API extern "C" __attribute__((visibility("default")))
#define MMX_ALIGNOF_(type) alignof(type)
#else
#define MMX_API extern __attribute__((visibility("default")))
#define MMX_ALIGNOF_(type) _Alignof(type)
#endif

#define MMX_ALWAYS_INLINE_ __attribute__((always_inline))
#define MMX_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define MMX_UNLIKELY_(condition) __builtin_expect(!!(condition), 0)

/* Where a pool or a region gets its memory. All zeros means the heap. */
struct mmx_backing {
    /* Returns memory that is aligned to 16 bytes, or NULL. */
    void *(*allocate)(void *context, size_t size);
    void (*free)(void *context, void *block, size_t size); /* may be NULL */
    void *context;
};

/* Precedes the declaration of a pointer from malloc, which is freed as its scope ends. */
#define MMX_SCOPED_BLOCK __attribute__((cleanup(mmx_block_leave_), unused))

static inline void mmx_block_leave_(const void *variable) {
    void *block;
    __builtin_memcpy(&block, variable, sizeof block);
    free(block);
}

#endif
