/* stress COUNT operations | stress COUNT seconds
 *
 * Threads come and go, pass blocks to each other, sleep, trim and fork. Every byte of every block
 * is checked, and at the end the allocator's books must show that none is left. TEST_SEED fixes
 * each lane's choices, but not how the lanes interleave. */
#include "base/compiler.h"
#include "stress/gauges.h"
#include "stress/lane.h"
#include "stress/subject.h"
#include <stdio.h>

enum { LANES = 12, PROGRESS_LINES = 20 };

static struct lane lanes[LANES];

static size_t total(enum tally what) {
    size_t sum = 0;
    for (size_t i = 0; i < LANES; i++) sum += mmx_peek(lanes[i].tallies[what]);
    return sum;
}

static void print_progress(double start, const char *note) {
    dprintf(STDOUT_FILENO, "%7.0f %14zu %9.1f %9.1f  %s\n", seconds_now() - start,
            total(OPERATIONS), (double)total(LIVE_BYTES) / MMX_MIB, rss_bytes() / MMX_MIB, note);
}

/* Trims end halfway, since they would hide memory that does not go back by itself. */
static void watch(double start, double seconds) {
    for (int line = 1; line <= PROGRESS_LINES; line++) {
        while (seconds_now() < start + seconds * line / PROGRESS_LINES) usleep(10000);
        print_progress(start, mmx_peek(lanes_may_trim) ? "with trims" : "");
        mmx_poke(lanes_may_trim, line < PROGRESS_LINES / 2);
    }
    mmx_poke(lanes_must_stop, true);
}

int main(int argc, char **argv) {
    char *end = NULL;
    long count = argc == 3 ? strtol(argv[1], &end, 10) : 0;
    bool is_timed = count > 0 && strcmp(argv[2], "seconds") == 0;
    if (count <= 0 || *end || (!is_timed && strcmp(argv[2], "operations") != 0)) {
        fputs("usage: stress COUNT operations | stress COUNT seconds\n", stderr);
        return 2;
    }

    subject_start();
    double start = seconds_now();
    for (size_t i = 0; i < LANES; i++)
        lane_start(&lanes[i], i, is_timed ? SIZE_MAX : (size_t)count / LANES);
    dprintf(STDOUT_FILENO, "seconds     operations  live MiB   RSS MiB\n");
    if (is_timed) watch(start, (double)count);
    lanes_finish(lanes, LANES);
    subject_trim();
    print_progress(start, "all freed, and trimmed");

    size_t left = subject_live_bytes();
    if (left > subject_foreign_bytes) stress_fail("the books show %zu bytes still live", left);
    printf("%zu operations, %zu threads, %zu blocks traded, %zu naps, %zu trims, %zu forks\n",
           total(OPERATIONS), total(THREADS), total(TRADES), total(NAPS), total(TRIMS),
           total(FORKS));
    return 0;
}
