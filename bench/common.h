/* common.h - sizes, seeded random numbers and the clock, for the benchmark's C programs. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum { KIB = 1024, MIB = 1024 * KIB, PAGE = 4 * KIB };

static inline uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

/* Roughly log-uniform in [2^low, 2^high). */
static inline size_t any_size(uint64_t *state, unsigned low, unsigned high) {
    size_t floor = (size_t)1 << (low + next_random(state) % (high - low));
    return floor + (next_random(state) & (floor - 1));
}

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline int64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

/* The least that timing nothing takes. */
static inline int64_t timer_cost_ns(void) {
    int64_t least = INT64_MAX;
    for (int i = 0; i < 1000; i++) {
        int64_t start = now_ns(), cost = now_ns() - start;
        if (cost < least) least = cost;
    }
    return least;
}

#endif
