/* request.h - what a slow path is asked for. */
#ifndef MMX_REQUEST_H
#define MMX_REQUEST_H
#include <stdbool.h>
#include <stddef.h>

struct mmx_request {
    size_t size;  /* at most PTRDIFF_MAX */
    size_t room;  /* at least `size`: what to leave space for, as the block will grow */
    size_t align; /* a power of two, no less than MMX_ALIGN */
    bool zeroed;
    bool growing; /* it replaces a smaller block, so it is likely to be filled */
};

#endif
