/* A large heap is freed in random order, so that no tract empties until the end, and one block in
 * 128 survives. Beyond the survivors' own pages, the cache plus 16 MiB may be resident straight
 * after the frees, and 24 MiB after settle(). Tried with small blocks and with medium ones. */
#include "field/case.h"
#include <sys/wait.h>

enum { TOTAL = 256 * MIB };
static const struct {
    const char *name;
    long low, high;
} kinds[] = {{"small", 500, 1000}, {"medium", 2 * KIB, 40 * KIB}};
static struct block {
    char *start;
    long size;
} blocks[TOTAL / 500 + 1];

static int scatter(long kind) {
    memset(blocks, 0, sizeof blocks);
    long base = rss_bytes(), count = 0, pinned = 0;
    for (long total = 0; total < TOTAL; count++) {
        long size = pick(kinds[kind].low, kinds[kind].high), place = pick(0, count);
        blocks[count] = blocks[place];
        blocks[place] = (struct block){memset(grab(size), 0x5a, size), size};
        total += size;
    }
    long survivors = count / 128;
    for (long i = survivors; i < count; i++) free(blocks[i].start);
    long at_once = rss_bytes() - base;
    settle();
    long later = rss_bytes() - base;
    for (long i = 0; i < survivors; i++) {
        if (!all_equal(blocks[i].start, 0x5a, blocks[i].size)) FAIL("a survivor lost its contents");
        pinned += (blocks[i].size / page_bytes() + 2) * page_bytes();
    }
    return verdict(at_once <= pinned + CACHE_BYTES + 16 * MIB && later <= pinned + 24 * MIB,
                   "%s: %ld MiB resident at once (limit %ld), %ld after idling (limit %ld)",
                   kinds[kind].name, at_once / MIB, (pinned + CACHE_BYTES) / MIB + 16, later / MIB,
                   pinned / MIB + 24);
}

int main(void) {
    /* Side by side, since each spends most of its time idling. */
    int status = 0;
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) _exit(scatter(0));
    int failed = scatter(1);
    require(waitpid(pid, &status, 0) == pid, "waitpid");
    check(status == 0, kinds[0].name);
    check(!failed, kinds[1].name);
    return checks_verdict();
}
