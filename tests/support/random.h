/* random.h - repeatable pseudo-random numbers. TEST_SEED=N chooses another sequence. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H
#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* Prints the seed. Each thread, or each round of a looped test, takes a `stream` of its own. */
struct random random_start(uint64_t stream);

uint64_t random_next(struct random *random);

/* From `low` to `high`, both included. */
size_t random_between(struct random *random, size_t low, size_t high);

/* From 1 to `most`, with each power of two about as likely as the next. */
size_t random_size(struct random *random, size_t most);

#endif
