/* `calls CALL SIZE...` prints the mean nanoseconds per call at each size. Blocks are made in
 * batches, so that no allocator gets by on returning one block for ever, and only their first byte
 * is written. */
#include "../common.h"
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BATCH = 64, BATCH_BYTES = 16 * MIB, BUDGET_NS = 4000000, MIN_QUERIES = 256 };

static void *blocks[MAX_BATCH];
static size_t count;

typedef void *maker(size_t size);

static void *used(char *block) {
    if (!block) {
        fputs("calls: out of memory\n", stderr);
        exit(1);
    }
    *block = 1;
    return block;
}

static inline void make_all(maker *make, size_t size) {
    for (size_t i = 0; i < count; i++) blocks[i] = used(make(size));
}

static void free_all(void) {
    for (size_t i = 0; i < count; i++) free(blocks[i]);
}

static void *zeroed(size_t size) {
    return calloc(1, size);
}

static void *line_aligned(size_t size) {
    void *block;
    return posix_memalign(&block, 64, size) ? NULL : block;
}

/* C11 asks for a multiple of the alignment. */
static void *page_aligned(size_t size) {
    return aligned_alloc(PAGE, (size + PAGE - 1) / PAGE * PAGE);
}

static int64_t timer_ns;

static double each_since(int64_t start, size_t calls) {
    return (double)(now_ns() - start - timer_ns) / (double)calls;
}

static inline double time_with_free(maker *make, size_t size) {
    int64_t start = now_ns();
    make_all(make, size);
    free_all();
    return each_since(start, count);
}

static double time_realloc(size_t from, size_t to) {
    make_all(malloc, from);
    int64_t start = now_ns();
    for (size_t i = 0; i < count; i++) blocks[i] = used(realloc(blocks[i], to));
    double ns = each_since(start, count);
    free_all();
    return ns;
}

static double time_malloc(size_t size) {
    return time_with_free(malloc, size);
}

static double time_calloc(size_t size) {
    return time_with_free(zeroed, size);
}

static double time_posix_memalign(size_t size) {
    return time_with_free(line_aligned, size);
}

static double time_aligned_alloc(size_t size) {
    return time_with_free(page_aligned, size);
}

static double time_realloc_up(size_t size) {
    return time_realloc((size + 1) / 2, size);
}

static double time_realloc_down(size_t size) {
    return time_realloc(size, (size + 1) / 2);
}

static double time_usable_size(size_t size) {
    make_all(malloc, size);
    size_t queries = 0;
    int64_t start = now_ns();
    for (; queries < MIN_QUERIES; queries += count)
        for (size_t i = 0; i < count; i++)
            if (malloc_usable_size(blocks[i]) < size) abort();
    double ns = each_since(start, queries);
    free_all();
    return ns;
}

static double mean_ns(double (*time_batch)(size_t), size_t size) {
    count = BATCH_BYTES / size;
    count = count < 1 ? 1 : count > MAX_BATCH ? MAX_BATCH : count;
    time_batch(size); /* the first takes its memory from the kernel */
    double sum = 0, batches = 0;
    int64_t end = now_ns() + BUDGET_NS;
    do {
        sum += time_batch(size);
        batches++;
    } while (now_ns() < end);
    return sum / batches;
}

static const struct {
    const char *name;
    double (*time_batch)(size_t size);
} calls[] = {
    {"malloc", time_malloc},
    {"calloc", time_calloc},
    {"realloc-up", time_realloc_up},
    {"realloc-down", time_realloc_down},
    {"posix_memalign", time_posix_memalign},
    {"aligned_alloc", time_aligned_alloc},
    {"malloc_usable_size", time_usable_size},
};

int main(int argc, char **argv) {
    timer_ns = timer_cost_ns();
    for (size_t i = 0; argc > 2 && i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(argv[1], calls[i].name) != 0) continue;
        for (char **size = argv + 2; *size; size++)
            printf("%f\n", mean_ns(calls[i].time_batch, strtoul(*size, NULL, 10)));
        return 0;
    }
    fputs("usage: calls CALL SIZE...\n", stderr);
    return 2;
}
