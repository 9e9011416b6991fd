#include "support/random.h"
#include "base/bits.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct random random_start(uint64_t stream) {
    const char *chosen = getenv("TEST_SEED");
    uint64_t seed = chosen && *chosen ? strtoull(chosen, NULL, 0) : 1;
    dprintf(fileno(stdout), "TEST_SEED=%" PRIu64 ", stream %" PRIu64 "\n", seed, stream);

    struct random scrambler = {seed};
    return (struct random){random_next(&scrambler) ^ stream};
}

/* SplitMix64: neighbouring states give unrelated numbers. */
uint64_t random_next(struct random *random) {
    uint64_t word = random->state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

size_t random_between(struct random *random, size_t low, size_t high) {
    return low + random_next(random) % (high - low + 1);
}

size_t random_size(struct random *random, size_t most) {
    size_t low = (size_t)1 << random_between(random, 0, mmx_highest_bit(most));
    return random_between(random, low, mmx_min(2 * low - 1, most));
}
