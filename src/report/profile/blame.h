/* blame.h - shares out a snapshot's bytes among its call sites. */
#ifndef MMX_BLAME_H
#define MMX_BLAME_H
#include "report/leaks.h"
#include "report/profile/profile.h"

/* Estimates, all of them. */
struct mmx_blame {
    size_t blocks, requested, rounding;
    size_t holes; /* of its sizes, in proportion to its share of their live bytes */
};

/* Must precede the calls below, and serves until it is called for another snapshot. */
void mmx_blame_prepare(const struct mmx_profile *profile, const struct mmx_snapshot *snapshot);

struct mmx_blame mmx_blame_of(const struct mmx_profile *profile,
                              const struct mmx_snapshot *snapshot,
                              const struct mmx_live_site *live);

/* The sites whose stacks begin alike, once wrappers such as xmalloc and operator new are dropped.
 */
struct mmx_culprit {
    const uint32_t *frames;
    size_t depth;
    struct mmx_blame blame;
    size_t per_cent; /* of the live bytes of all the sites that were considered */
};

struct mmx_inquiry {
    const struct mmx_size_totals *size; /* NULL for all sizes */
    size_t depth;                       /* how many frames must be alike */
    size_t capacity;
};

/* Finds the culprits with the most bytes, largest first, and returns how many. */
size_t mmx_find_culprits(const struct mmx_profile *profile, const struct mmx_snapshot *snapshot,
                         struct mmx_inquiry inquiry, struct mmx_culprit *culprits);

/* The same for lost blocks, whose bytes count as requested. The inquiry names no size. */
size_t mmx_find_leakers(const struct mmx_profile *profile, const struct mmx_leak_rows *sites,
                        struct mmx_inquiry inquiry, struct mmx_culprit *culprits);

#endif
