/* `latency HEAP_MIB` times every call while a heap grows, churns, is freed and then idles. For each
 * phase it prints p50, p99.99, the worst, the worst with preemption left in (all in nanoseconds),
 * and the resident KiB at its end. A last phase times nothing, to show the machine's own noise. */
#include "../common.h"
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIN_SIZE = 16, IDLE_NS = 2000000000, IDLE_SLOTS = 64 };
/* A call this slow may have been preempted. Asking the kernel costs too much to do for each. */
enum { SUSPECT_NS = 5000, CALLS_PER_CHECKPOINT = 256 };
/* The histogram keeps the top six bits of a duration. */
enum { STEPS = 64, BUCKETS = 48 * STEPS };

static struct {
    int64_t calls, worst_ns, worst_raw_ns;
    int64_t histogram[BUCKETS];
} phase;
static int64_t timer_ns;
static uint64_t seed = 1;

/* How long this thread has been kept off its processor since the last checkpoint. If it went to
 * sleep, the wait was its own doing and none of it is excused. */
static int64_t checkpoint(void) {
    static int64_t last_absent_ns, last_sleeps;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    int64_t running_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), absent_ns = now_ns() - running_ns;
    int64_t preempted_ns = usage.ru_nvcsw == last_sleeps ? absent_ns - last_absent_ns : 0;
    last_absent_ns = absent_ns;
    last_sleeps = usage.ru_nvcsw;
    return preempted_ns > 0 ? preempted_ns : 0;
}

static void record_since(int64_t start) {
    int64_t ns = now_ns() - start - timer_ns;
    if (ns > phase.worst_raw_ns) phase.worst_raw_ns = ns;
    if (ns > SUSPECT_NS) ns -= checkpoint();
    if (ns < 0) ns = 0;
    if (ns > phase.worst_ns) phase.worst_ns = ns;
    int shift = 0;
    while (ns >> shift >= STEPS) shift++;
    phase.histogram[shift * STEPS + (ns >> shift)]++;
    if (++phase.calls % CALLS_PER_CHECKPOINT == 0) checkpoint();
}

static int64_t percentile_ns(double share) {
    int64_t above = (int64_t)((1 - share) * (double)phase.calls);
    int bucket = BUCKETS - 1;
    while (bucket && (above -= phase.histogram[bucket]) >= 0) bucket--;
    return (int64_t)(bucket % STEPS) << bucket / STEPS;
}

static _Noreturn void fail(const char *what) {
    perror(what);
    exit(1);
}

static long resident_kib(void) {
    char line[128];
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || !fgets(line, sizeof line, statm)) fail("/proc/self/statm");
    fclose(statm);
    return strtol(strchr(line, ' '), NULL, 10) * (getpagesize() / KIB);
}

static void end_phase(void) {
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %ld\n", percentile_ns(0.5),
           percentile_ns(0.9999), phase.worst_ns, phase.worst_raw_ns, resident_kib());
    memset(&phase, 0, sizeof phase);
    checkpoint();
}

/* Small, medium and large blocks each make up a good part of the bytes. */
static size_t next_size(void) {
    uint32_t draw = next_random(&seed);
    if (draw % 8192 == 0) return any_size(&seed, 16, 22);
    return draw % 64 == 0 ? any_size(&seed, 9, 16) : any_size(&seed, 4, 9);
}

/* Writes to every page, outside the timing, so that there is memory to give back. */
static char *make(size_t size) {
    int64_t start = now_ns();
    char *block = malloc(size);
    record_since(start);
    if (!block) fail("malloc");
    for (size_t at = 0; at < size; at += PAGE) block[at] = 1;
    if (size > 16 * PAGE) checkpoint();
    return block;
}

static void drop(char *block) {
    int64_t start = now_ns();
    free(block);
    record_since(start);
}

static void replace(char **slots, size_t count, size_t steps) {
    while (steps--) {
        char **slot = &slots[next_random(&seed) % count];
        drop(*slot);
        *slot = make(next_size());
    }
}

static void drop_in_random_order(char **slots, size_t count) {
    while (count) {
        char **slot = &slots[next_random(&seed) % count];
        drop(*slot);
        *slot = slots[--count];
    }
}

/* A trickle of calls, since an allocator with no thread of its own purges during one. */
static void idle(void) {
    static char *slots[IDLE_SLOTS];
    for (int64_t end = now_ns() + IDLE_NS; now_ns() < end;) {
        usleep(1000);
        checkpoint();
        replace(slots, IDLE_SLOTS, IDLE_SLOTS);
    }
}

int main(int argc, char **argv) {
    size_t heap_bytes = argc == 2 ? strtoul(argv[1], NULL, 10) * MIB : 0, count = 0;
    if (!heap_bytes) {
        fputs("usage: latency HEAP_MIB\n", stderr);
        return 2;
    }
    char **slots = mmap(NULL, heap_bytes / MIN_SIZE * sizeof *slots, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED) fail("mmap");
    timer_ns = timer_cost_ns();
    checkpoint();

    for (size_t bytes = 0; bytes < heap_bytes; count++) {
        size_t size = next_size();
        slots[count] = make(size);
        bytes += size;
    }
    end_phase();
    replace(slots, count, count);
    end_phase();
    drop_in_random_order(slots, count);
    end_phase();
    idle();
    end_phase();
    for (size_t i = 0; i < 2 * count; i++) record_since(now_ns());
    end_phase();
    return 0;
}
