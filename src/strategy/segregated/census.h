/* census.h - the segregated strategy's totals and walk. */
#ifndef MMX_CENSUS_H
#define MMX_CENSUS_H
#include "strategy/strategy.h"

void mmx_segregated_count(struct mmx_census *census);
void mmx_segregated_walk(const struct mmx_visitor *visitor);
struct mmx_shape mmx_segregated_shape(const void *block, const char *call);

#endif
