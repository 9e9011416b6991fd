/* roots.h - where marking starts: registers, and all that the process has written outside our heap
 * and our own records. That takes in stacks, static and thread-local data, and its own arenas. */
#ifndef MMX_ROOTS_H
#define MMX_ROOTS_H
#include "gc/tracing/marker.h"
#include "strategy/walk.h"

enum mmx_stack_rule {
    /* A program may run a coroutine on an array in one of its frames, and live frames then lie
     * below the stack pointer. */
    MMX_WHOLE_STACKS,
    MMX_LIVE_FRAMES, /* and nothing from threads that have ended but libc's record of them */
};

/* Comes first after mmx_marker_open, and leaves nothing put off. */
void mmx_mark_roots(struct mmx_marker *marker, const struct mmx_world *world,
                    enum mmx_stack_rule rule);

/* For a walk, with the marker as its context: makes each live block a root. */
void mmx_mark_from_piece(const struct mmx_piece *piece, void *context);

/* As mmx_marker_prepare. */
bool mmx_roots_prepare(void);

#endif
