/* strategy.h - what a way of placing blocks must provide. */
#ifndef MMX_STRATEGY_H
#define MMX_STRATEGY_H
#include "base/lock.h"
#include "space/ranges.h"
#include "space/request.h"
#include "strategy/holes.h"
#include "strategy/totals.h"
#include "strategy/walk.h"

/* Totals in the making. Strategies account for their busy pages; idle ones are counted for them. */
struct mmx_census {
    size_t blocks, requested, rounding, metadata, holes, cached;
    size_t quarantined_bytes; /* part of cached */
    ptrdiff_t idle_drift;
    bool is_split_estimated;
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
    struct mmx_shape (*shape)(const void *block, const char *call); /* segregated's is apart */
    /* Gets a live block. False if it has to move. */
    bool (*resize)(void *block, const struct mmx_request *request);
    /* If present, lets go of what it keeps from reuse: before malloc_trim, and before a retry. */
    void (*give_up)(void);

    /* Takes no lock and makes no system call. */
    void (*count)(struct mmx_census *census);
    void (*read_holes)(struct mmx_holes *holes); /* if it counts them */
    void (*walk)(const struct mmx_visitor *visitor);
    void (*each_lock)(mmx_lock_action *action);
};

#define MMX_DECLARE_STRATEGY(suffix, functions, ...)                                               \
    extern MMX_HIDDEN const struct mmx_strategy functions;
MMX_STRATEGIES(MMX_DECLARE_STRATEGY) // NOLINT(readability-redundant-declaration): some share one

/* The chosen strategy if that is not segregated, and else NULL. It owns MMX_TAG_CHOSEN. Blocks made
 * before the settings were read are segregated's, so totals, walks and forks cover both. */
extern MMX_HIDDEN const struct mmx_strategy *mmx_other_strategy;

#endif
