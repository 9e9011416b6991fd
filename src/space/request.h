/* request.h - what a slow path is asked for. */
#ifndef MMX_REQUEST_H
#define MMX_REQUEST_H
#include <stdbool.h>
#include <stddef.h>

/* No address space is larger, so nothing is gained by giving memory back and trying again. */
#define MMX_IMPOSSIBLE_BYTES ((size_t)1 << 48)

struct mmx_request {
    size_t size;  /* at most PTRDIFF_MAX */
    size_t room;  /* at least `size`: what to leave space for, as the block will grow */
    size_t align; /* a power of two, no less than MMX_ALIGN */
    bool zeroed;
    bool growing; /* it replaces a smaller block, so it is likely to be filled */
};

#endif
