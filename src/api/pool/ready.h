/* ready.h - a pool's arrays of free objects, and their trade with its depot. */
#ifndef MMX_READY_H
#define MMX_READY_H
#include "api/pool/pool.h"

/* The first moves the common array out of the inline functions' reach. The second does that, and
 * lets each thread have its own. False if out of memory. */
bool mmx_ready_hide(struct mmx_whole_pool *pool);
bool mmx_ready_open_seats(struct mmx_whole_pool *pool);
void mmx_ready_close(struct mmx_whole_pool *pool);

/* These two need no lock. */
struct mmx_pool_ready_ *mmx_ready_mine(struct mmx_whole_pool *pool);
size_t mmx_ready_count(const struct mmx_whole_pool *pool);

/* NULL, with errno set, if out of memory. */
void *mmx_ready_take(struct mmx_whole_pool *pool, struct mmx_pool_ready_ *array);
void mmx_ready_give(struct mmx_whole_pool *pool, struct mmx_pool_ready_ *array, void *object);

/* Both empty arrays into the depot. The second skips those of other living threads. */
void mmx_ready_drain_all(struct mmx_whole_pool *pool);
void mmx_ready_drain_idle(struct mmx_whole_pool *pool);
/* Empties every array, once the depot has been rewound. */
void mmx_ready_forget(struct mmx_whole_pool *pool);

#endif
