/* Under MMX_LIMIT=64M every size of block can fill at least 52 MiB, so caches are given up first,
 * those of sleeping threads too. Then come NULL and ENOMEM, with RSS near the limit and nothing
 * harmed, and after freeing the program goes on. */
#include "field/restart.h"
#include "field/workload.h"

enum { LIMIT = 64 * MIB, ENOUGH = 52 * MIB };

static void job(void) {
    use_every_size(6 * MIB);
}

static void check_refusals(void) {
    void *out;
    char *block = memset(grab(8 * MIB), 0x5a, 8 * MIB);
    errno = 0;
    check(!realloc(sink(block), LIMIT + MIB) && errno == ENOMEM, "realloc is refused");
    check(all_equal(block, 0x5a, 8 * MIB), "a refused realloc keeps the block");
    check(!sink(calloc(1, LIMIT - 4 * MIB)), "calloc is refused");
    check(posix_memalign(&out, MIB, LIMIT - 4 * MIB) == ENOMEM, "posix_memalign is refused");
    free(block);
}

static int limited(void) {
    static const long sizes[][2] = {
        {100, KIB}, {MIB, 2 * MIB}, {2 * KIB, 60 * KIB}, {48, 48}, {ENOUGH, ENOUGH}};
    struct sleepers pool;
    long base = rss_bytes();
    start_sleepers(&pool, 16, job);
    for (long i = 0; i < COUNT(sizes); i++) {
        void *blocks;
        long got = fill(&blocks, 2L * LIMIT, sizes[i][0], sizes[i][1]);
        if (got < ENOUGH || got > LIMIT)
            FAIL("got %ld MiB in blocks of up to %ld bytes", got / MIB, sizes[i][1]);
        free_chain(blocks);
    }
    check(peak_rss_bytes() - base <= LIMIT + 6 * MIB, "RSS stays near the limit");
    check_refusals();
    dismiss_sleepers(&pool);
    return checks_verdict();
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return limited();
    check(restart("limited", "MMX_LIMIT=64M", NULL) == 0, "by default");
    check(restart("limited", "MMX_LIMIT=64M", "MMX_RELEASE_MS=never") == 0,
          "with no release by time");
    return checks_verdict();
}
