/* moving [ROUNDS [SCALE [WORKLOAD...]]] - the moving heap beside libgc. Each run is a process of
 * its own, the collectors take turns, and each figure is the median of the rounds. */
#include "../common.h"
#define GC_THREADS
#include <gc.h>
#include <mmx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct node {
    struct node *left, *right;
    uint64_t value;
};

static uint64_t sum_of_tree(const struct node *node) { // NOLINT(misc-no-recursion)
    return node ? 1 + node->value + sum_of_tree(node->left) + sum_of_tree(node->right) : 0;
}

static inline void *checked(void *result) {
    if (!result) abort();
    return result;
}

static inline void *dropped(void **root) {
    void *object = *root;
    *root = NULL;
    return object;
}

#define NAME(name) libgc_##name
#define NEW_NODE() checked(GC_MALLOC(sizeof(struct node)))
#define NEW_STRING(bytes) checked(GC_MALLOC_ATOMIC(bytes))
#define NEW_TABLE(length) checked(GC_MALLOC((length) * sizeof(void *)))
#define STORE(field, value) ((field) = (value))
#define ROOT(name, object) void *name = (object) // NOLINT(bugprone-macro-parentheses)
#define GET(name) (name)
#define SET(name, object) ((name) = (object))
#define DROP(name) dropped(&(name))
#include "moving_workloads.h"

static struct mmx_heap *heap;
static const struct mmx_heap_type *node_type, *string_type, *table_type;

#define NAME(name) moving_##name
#define NEW_NODE() checked(mmx_heap_alloc(heap, node_type))
#define NEW_STRING(bytes) checked(mmx_heap_alloc_array(heap, string_type, bytes))
#define NEW_TABLE(length) checked(mmx_heap_alloc_array(heap, table_type, length))
#define STORE(field, value) mmx_heap_store(heap, &(field), value)
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ROOT(name, object) struct mmx_heap_handle *name = checked(mmx_heap_hold(heap, object))
#define GET(name) ((name)->object)
#define SET(name, value) ((name)->object = (value))
#define DROP(name) mmx_heap_release(heap, name)
#include "moving_workloads.h" // NOLINT(readability-duplicate-include)

static const struct workload {
    const char *name;
    uint64_t (*on_libgc)(size_t scale), (*on_moving)(size_t scale);
} workloads[] = {
    {"trees", libgc_trees, moving_trees},       {"live", libgc_live, moving_live},
    {"strings", libgc_strings, moving_strings}, {"array", libgc_array, moving_array},
    {"queue", libgc_queue, moving_queue},       {"map", libgc_map, moving_map},
    {"records", libgc_records, moving_records},
};

enum collector { MOVING, LIBGC, LIBGC_PARALLEL, COLLECTORS };
enum figure { TIME_MS, RSS_MIB, PAUSE_MS, FIGURES };
enum { MAX_ROUNDS = 99 };

/* Shared with the child. */
static struct outcome {
    double figures[FIGURES];
    uint64_t checksum;
} * outcome;

static void note_pause(double pause_ns) {
    if (pause_ns / 1e6 > outcome->figures[PAUSE_MS]) outcome->figures[PAUSE_MS] = pause_ns / 1e6;
}

static void on_libgc_event(GC_EventType event) {
    static int64_t start_ns;
    if (event == GC_EVENT_START) start_ns = now_ns();
    if (event == GC_EVENT_END) note_pause((double)(now_ns() - start_ns));
}

static uint64_t run_on_libgc(const struct workload *workload, size_t scale, bool is_parallel) {
    if (!is_parallel) GC_set_markers_count(1);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    if (is_parallel) GC_start_mark_threads();
    GC_set_on_collection_event(on_libgc_event);
    return workload->on_libgc(scale);
}

static const struct mmx_heap_type *define(struct mmx_heap_layout layout) {
    return checked((void *)mmx_heap_define(heap, &layout));
}

static uint64_t run_on_moving(const struct workload *workload, size_t scale) {
    static const size_t pointers[] = {offsetof(struct node, left), offsetof(struct node, right)};
    heap = checked(mmx_heap_create(NULL));
    node_type = define((struct mmx_heap_layout){
        .size = sizeof(struct node), .pointers = pointers, .pointer_count = 2});
    string_type = define((struct mmx_heap_layout){.elements = MMX_HEAP_BYTES});
    table_type = define((struct mmx_heap_layout){.elements = MMX_HEAP_POINTERS});
    uint64_t checksum = workload->on_moving(scale);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    note_pause((double)stats.young.longest_ns);
    note_pause((double)stats.full.longest_ns);
    return checksum;
}

static struct outcome run(const struct workload *workload, size_t scale, enum collector collector) {
    *outcome = (struct outcome){0};
    pid_t child = fork();
    if (!child) {
        int64_t start_ns = now_ns();
        outcome->checksum = collector == MOVING
                                ? run_on_moving(workload, scale)
                                : run_on_libgc(workload, scale, collector == LIBGC_PARALLEL);
        outcome->figures[TIME_MS] = (double)(now_ns() - start_ns) / 1e6;
        _exit(0);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status) {
        fprintf(stderr, "moving: a run of %s failed\n", workload->name);
        exit(1);
    }
    outcome->figures[RSS_MIB] = (double)usage.ru_maxrss / KIB;
    return *outcome;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_row(const struct workload *workload, size_t rounds, size_t scale) {
    double samples[FIGURES][COLLECTORS][MAX_ROUNDS] = {0};
    uint64_t checksum = 0;
    for (size_t round = 0; round < rounds; round++)
        for (int collector = 0; collector < COLLECTORS; collector++) {
            struct outcome result = run(workload, scale, collector);
            if (collector != MOVING && result.checksum != checksum) {
                fprintf(stderr, "moving: the collectors disagree on %s\n", workload->name);
                exit(1);
            }
            checksum = result.checksum;
            for (int i = 0; i < FIGURES; i++) samples[i][collector][round] = result.figures[i];
        }
    printf("| %s |", workload->name);
    for (int i = 0; i < FIGURES; i++)
        for (int collector = 0; collector < COLLECTORS; collector++) {
            qsort(samples[i][collector], rounds, sizeof(double), compare);
            double median = samples[i][collector][rounds / 2];
            printf(" %.*f %s", (median < 10) + (median < 1), median,
                   collector + 1 < COLLECTORS ? "/" : "|");
        }
    printf(" %.1fx / %.1fx |\n",
           samples[TIME_MS][LIBGC][rounds / 2] / samples[TIME_MS][MOVING][rounds / 2],
           samples[TIME_MS][LIBGC_PARALLEL][rounds / 2] / samples[TIME_MS][MOVING][rounds / 2]);
    fflush(stdout);
}

int main(int argc, char **argv) {
    size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 5;
    size_t scale = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    if (!rounds || rounds > MAX_ROUNDS || !scale || scale > 100) {
        fputs("usage: moving [ROUNDS (1 to 99) [SCALE (1 to 100) [WORKLOAD...]]]\n", stderr);
        return 2;
    }
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED) abort();
    puts("Each cell: moving heap / libgc / libgc with parallel marking.\n\n"
         "| Workload | Time, ms | Peak RSS, MiB | Longest pause, ms | Speed-up |\n"
         "|---|---|---|---|---|");
    fflush(stdout);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        bool is_chosen = argc <= 3;
        for (int j = 3; j < argc; j++) is_chosen |= !strcmp(argv[j], workloads[i].name);
        if (is_chosen) print_row(&workloads[i], rounds, scale);
    }
    return 0;
}
