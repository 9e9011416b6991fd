/* shares.h - rounds figures so that they still add up. */
#ifndef MMX_SHARES_H
#define MMX_SHARES_H
#include <stddef.h>

/* A figure as printed is bytes * multiplier / divisor. */
struct mmx_scale {
    size_t multiplier;
    size_t divisor; /* not zero */
};

static inline size_t mmx_scale_to_nearest(size_t bytes, struct mmx_scale scale) {
    return (bytes * scale.multiplier + scale.divisor / 2) / scale.divisor;
}

/* Scales each of `bytes` into `shares`, rounding up those with the largest remainders until they
 * add up to `sum`. That must be their exact sum, rounded either way. */
void mmx_shares_round(size_t *shares, const size_t *bytes, size_t count, struct mmx_scale scale,
                      size_t sum);

#endif
