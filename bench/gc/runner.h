/* runner.h - times a collector beside libgc. Each run is a process of its own, the collectors take
 * turns, and each figure is the median of the rounds. The arguments of a program that uses it are
 * [ROUNDS [SCALE [WORKLOAD...]]]. */
#ifndef BENCH_GC_RUNNER_H
#define BENCH_GC_RUNNER_H
#include "../common.h"
#define GC_THREADS
#include <gc.h>
#include <stdbool.h>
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

struct workload {
    const char *name;
    uint64_t (*run)(size_t scale);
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
#include "workloads.h"

struct subject {
    const char *name;
    const struct workload *workloads;
    /* Sets the collector up, runs the workload, calls note_pause, and returns the checksum. */
    uint64_t (*run)(const struct workload *workload, size_t scale);
};

enum collector { SUBJECT, LIBGC, LIBGC_PARALLEL, COLLECTORS };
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
    return workload->run(scale);
}

static struct outcome run(const struct subject *subject, size_t index, size_t scale,
                          enum collector collector) {
    const struct workload *workload = &libgc_workloads[index];
    *outcome = (struct outcome){0};
    pid_t child = fork();
    if (!child) {
        int64_t start_ns = now_ns();
        outcome->checksum = collector == SUBJECT
                                ? subject->run(&subject->workloads[index], scale)
                                : run_on_libgc(workload, scale, collector == LIBGC_PARALLEL);
        outcome->figures[TIME_MS] = (double)(now_ns() - start_ns) / 1e6;
        _exit(0);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status) {
        fprintf(stderr, "a run of %s failed\n", workload->name);
        exit(1);
    }
    outcome->figures[RSS_MIB] = (double)usage.ru_maxrss / KIB;
    return *outcome;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_row(const struct subject *subject, size_t index, size_t rounds, size_t scale) {
    const struct workload *workload = &libgc_workloads[index];
    double samples[FIGURES][COLLECTORS][MAX_ROUNDS] = {0};
    uint64_t checksum = 0;
    for (size_t round = 0; round < rounds; round++)
        for (int collector = 0; collector < COLLECTORS; collector++) {
            struct outcome result = run(subject, index, scale, collector);
            if (collector != SUBJECT && result.checksum != checksum) {
                fprintf(stderr, "the collectors disagree on %s\n", workload->name);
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
           samples[TIME_MS][LIBGC][rounds / 2] / samples[TIME_MS][SUBJECT][rounds / 2],
           samples[TIME_MS][LIBGC_PARALLEL][rounds / 2] / samples[TIME_MS][SUBJECT][rounds / 2]);
    fflush(stdout);
}

static int compare_with_libgc(const struct subject *subject, int argc, char **argv) {
    size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 5;
    size_t scale = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    if (!rounds || rounds > MAX_ROUNDS || !scale || scale > 100) {
        fputs("arguments: [ROUNDS (1 to 99) [SCALE (1 to 100) [WORKLOAD...]]]\n", stderr);
        return 2;
    }
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED) abort();
    printf("Each cell: %s / libgc / libgc with parallel marking.\n\n"
           "| Workload | Time, ms | Peak RSS, MiB | Longest pause, ms | Speed-up |\n"
           "|---|---|---|---|---|\n",
           subject->name);
    fflush(stdout);
    for (size_t i = 0; i < sizeof libgc_workloads / sizeof *libgc_workloads; i++) {
        bool is_chosen = argc <= 3;
        for (int j = 3; j < argc; j++) is_chosen |= !strcmp(argv[j], libgc_workloads[i].name);
        if (is_chosen) print_row(subject, i, rounds, scale);
    }
    return 0;
}

#endif
