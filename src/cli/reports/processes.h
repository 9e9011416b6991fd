/* processes.h - makes many reports into a ranking of processes. */
#ifndef MMX_CLI_PROCESSES_H
#define MMX_CLI_PROCESSES_H
#include "cli/reports/reports.h"

/* Starts as all zero, but for the two filters. */
struct mmx_processes {
    size_t only_pid;          /* 0 for any */
    const char *only_program; /* a shell pattern; NULL for any */

    size_t report_count; /* before the filters */
    json_t *by_identity;
    /* Only this one keeps its timeline, heap maps, threads and call sites. */
    json_t *largest;
};

/* A visitor, whose context is a struct mmx_processes. Keeps the last report of each process. */
void mmx_processes_add(json_t *report, void *processes);

/* Ends the gathering. Returns a new array of reports, the highest peak first; it may be empty. */
json_t *mmx_processes_rank(struct mmx_processes *processes);

#endif
