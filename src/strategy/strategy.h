/* strategy.h - what a way of placing blocks must provide. */
#ifndef MMX_STRATEGY_H
#define MMX_STRATEGY_H
#include "base/lock.h"
#include "space/ranges.h"
#include "space/request.h"
#include "strategy/totals.h"
#include "strategy/walk.h"

/* Totals in the making. Strategies account for their busy pages; idle ones are counted for them. */
struct mmx_census {
    size_t blocks, requested, rounding, metadata, holes, cached;
    ptrdiff_t idle_drift;
    struct mmx_size_totals *rows; /* NULL if none are wanted */
    size_t row_count;
};

void mmx_census_add(struct mmx_census *census, struct mmx_size_totals row);

/* Calls `walk_run` on every run that is taken, whatever its tag. */
void mmx_walk_runs(void (*walk_run)(const struct mmx_range *run, const struct mmx_visitor *visitor),
                   const struct mmx_visitor *visitor);

struct mmx_strategy {
    /* Called, if present, when the settings choose this strategy. */
    void (*start)(void);
    /* NULL if out of memory. A request may be passed on to space/large.h, which then owns it. */
    void *(*allocate)(const struct mmx_request *request);

    /* These get any address in a unit that has one of the strategy's tags. They abort in the name
     * of `call` unless it is a live block. */
    void (*free)(void *block, const char *call);
    size_t (*usable_size)(const void *block, const char *call);
    /* Gets a live block. False if it has to move. */
    bool (*resize)(void *block, const struct mmx_request *request);

    /* Takes no lock and makes no system call. */
    void (*count)(struct mmx_census *census);
    void (*walk)(const struct mmx_visitor *visitor);
    void (*each_lock)(mmx_lock_action *action);
};

extern MMX_HIDDEN const struct mmx_strategy mmx_segregated, mmx_bump_strategy;

/* By enum mmx_strategy_name. Blocks made before the settings were read are segregated's, so totals,
 * walks and forks cover every strategy. */
#define MMX_STRATEGY_COUNT 2
extern MMX_HIDDEN const struct mmx_strategy *const mmx_strategies[MMX_STRATEGY_COUNT];

#endif
