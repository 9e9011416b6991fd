/* figures.h - what a pool tells the report, and its user, about its live objects. */
#ifndef MMX_POOL_FIGURES_H
#define MMX_POOL_FIGURES_H
#include "api/pool/pool.h"
#include "report/accounts/accounts.h"

/* These two need no lock. */
size_t mmx_pool_live_count(const struct mmx_whole_pool *pool);
struct mmx_holding mmx_pool_holding(const void *pool);

/* For the peak: a report reads the present for itself. */
void mmx_pool_tell_account(struct mmx_whole_pool *pool);
/* Prints them on stderr. The pool is then fit only to be destroyed. */
void mmx_pool_list_live(struct mmx_whole_pool *pool);

#endif
