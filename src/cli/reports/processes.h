/* processes.h - makes many reports into a ranking of processes. */
#ifndef MMX_CLI_PROCESSES_H
#define MMX_CLI_PROCESSES_H
#include "cli/reports/reports.h"

/* As the user typed them; NULL for any. */
struct cli_filter {
    const char *pid;
    const char *program; /* a shell pattern */
};

/* clang-format off */
#define CLI_PROGRAM_OPTION(filter)                                                                 \
    {.name = "program", .value_name = "PATTERN", .value = &(filter).program,                       \
     .help = "Only the processes whose program's name matches, as in 'cc1*'"}
#define CLI_ROWS_OPTION(typed)                                                                     \
    {.name = "top", .value_name = "N", .value = &(typed),                                          \
     .help = "The length of each list: a number, or all; the default is 10"}
/* clang-format on */

enum { CLI_DEFAULT_ROWS = 10 };
/* `typed` may be NULL. Fails with a message. */
size_t cli_parse_rows(const char *typed);

/* Returns a new array with the last report of each process in the files, the highest peak first.
 * Only that first one keeps its timeline, heap maps, threads and call sites. `paths` ends with
 * NULL. Fails with a message if a file is bad or no process is left. */
json_t *cli_load_processes(char *const *paths, struct cli_filter filter);

/* Its steps, for reports that are in no file; `paths` may then be NULL. */
struct cli_gathering {
    char *const *paths;
    guint64 pid; /* 0 for any */
    const char *program;
    GHashTable *latest; /* a report, by what tells its process from all others */
    json_t *largest;
};
struct cli_gathering cli_start_gathering(char *const *paths, struct cli_filter filter);
cli_report_visitor cli_gather;
json_t *cli_rank_processes(struct cli_gathering *gathering);

struct cli_pair {
    json_t *before, *after;
};
struct cli_pair cli_load_pair(const char *before_path, char *const *after_paths,
                              struct cli_filter filter);

static inline size_t cli_peak_of(const json_t *report) {
    return cli_number(json_object_get(report, "peak"), "total");
}

static inline bool cli_has_exited(const json_t *report) {
    return g_str_equal(cli_string(report, "reason"), "exit");
}

#endif
