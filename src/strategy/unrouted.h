/* unrouted.h - malloc for the library's own needs. The program may have routed this thread's malloc
 * into a region, whose blocks vanish when it is reset. free needs no such care, and nor does
 * realloc of a block from here, which stays in the heap. */
#ifndef MMX_UNROUTED_H
#define MMX_UNROUTED_H
#include "base/compiler.h"
#include <stdlib.h>

/* Where this thread's malloc goes, or NULL for the heap. */
extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_region *mmx_routed_region;
/* Sets that. While there is a region, every try of the thread's mmx_fast_cache fails. */
void mmx_thread_route(struct mmx_region *region);

/* Evaluates any expression that may allocate, such as calloc(1, size) or strdup(name). */
#define mmx_unrouted(expression)                                                                   \
    __extension__({                                                                                \
        struct mmx_region *was_routed_to = mmx_routed_region;                                      \
        if (mmx_unlikely(was_routed_to)) mmx_thread_route(NULL);                                   \
        __auto_type unrouted_result = (expression);                                                \
        if (mmx_unlikely(was_routed_to)) mmx_thread_route(was_routed_to);                          \
        unrouted_result;                                                                           \
    })

#endif
