/* threads.h - which cache a thread uses, and what becomes of caches that nobody is using. */
#ifndef MMX_THREADS_H
#define MMX_THREADS_H
#include "strategy/segregated/cache.h"

/* Threads without a cache of their own use one whose magazines never open: before start-up, after
 * their destructors, and under other strategies. So the fast paths need no test for any of that. */
extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_cache *mmx_my_cache;
/* The one that malloc and free try first: the same, unless calls are being diverted. */
extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_cache *mmx_fast_cache;

/* Makes every try of mmx_fast_cache fail, so that whoever watches the calls sees them all and a
 * process that nobody watches pays nothing. Must precede mmx_threads_start. */
void mmx_threads_divert(void);

/* Lets threads have caches. The classes are built. */
void mmx_threads_start(void);

/* This thread's cache, after getting it one if that is due. */
struct mmx_cache *mmx_cache_enter(bool for_malloc);
/* How its own thread takes a cache's lock: if others have been at the magazines, it empties them.
 */
void mmx_cache_lock(struct mmx_cache *cache);

/* The rest follow through `next`. Caches are never freed. */
struct mmx_cache *mmx_first_cache(void);

/* Does a bounded part of one round over the caches, emptying those that have not been emptied for
 * `period_ms`. True once the round is finished. One thread at a time. */
bool mmx_caches_tend(uint32_t now_ms, uint32_t period_ms);
/* Empties every cache now, except those of running threads, which will empty their own. */
void mmx_caches_give_up(void);

void mmx_caches_each_lock(mmx_lock_action *action);
/* In a forked child, before it unlocks. */
void mmx_caches_forget_other_threads(void);

#endif
