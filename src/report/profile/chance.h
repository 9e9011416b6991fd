/* chance.h - the exponential distribution with a mean of 1, without libm. Good to nine digits. */
#ifndef MMX_CHANCE_H
#define MMX_CHANCE_H
#include "base/bits.h"

/* A draw, from 64 random bits: -ln(bits / 2^64). */
static inline double mmx_exponential(uint64_t bits) {
    unsigned power = mmx_highest_bit(bits |= 1);
    double mantissa = (double)bits / (double)((uint64_t)1 << power);
    double ratio = (mantissa - 1) / (mantissa + 1), series = 0;
    for (int odd = 19; odd > 0; odd -= 2) series = series * ratio * ratio + 1.0 / odd;
    return (64 - power) * 0.6931471805599453 - 2 * ratio * series;
}

/* The chance that a draw is below `x`: 1 - e^-x. */
static inline double mmx_chance_within(double x) {
    enum { HALVINGS = 16, CERTAIN = 40 };
    if (x > CERTAIN) return 1;
    x /= 1 << HALVINGS;
    double chance = x * (1 - x / 2 * (1 - x / 3));
    for (int i = 0; i < HALVINGS; i++) chance *= 2 - chance;
    return chance;
}

#endif
