#include "cli/reports/processes.h"
#include "cli/message.h"
#include <fnmatch.h>

/* The details are most of a report's memory, and a parallel build leaves thousands of reports. */
static void drop_details(json_t *report) {
    json_object_del(report, "profile");
    json_object_del(report, "threads");
    json_array_clear(json_object_get(report, "timeline"));
    for (int i = 0; i < 2; i++) {
        json_t *snapshot = json_object_get(report, i ? "peak" : "exit");
        json_object_del(snapshot, "heap_map");
        json_object_del(snapshot, "sites");
    }
}

void cli_gather(json_t *report, void *context) {
    struct cli_gathering *gathering = context;
    const char *program = cli_string(report, "program");
    if ((gathering->pid && gathering->pid != cli_number(report, "pid")) ||
        (gathering->program && fnmatch(gathering->program, program, 0) != 0))
        return;
    g_autofree char *identity =
        g_strdup_printf("%zu %zu %s/%s", cli_number(report, "pid"),
                        cli_number(report, "start_unix_ms"), cli_string(report, "host"), program);
    json_t *earlier = g_hash_table_lookup(gathering->latest, identity);
    /* A shell lists dump.10.json before dump.9.json. */
    if (earlier && cli_number(earlier, "number") > cli_number(report, "number")) return;

    json_t *largest = gathering->largest;
    if (largest == earlier || !largest || cli_peak_of(report) > cli_peak_of(largest)) {
        if (largest) drop_details(largest);
        gathering->largest = report;
    } else {
        drop_details(report);
    }
    g_hash_table_insert(gathering->latest, g_steal_pointer(&identity), json_incref(report));
}

static int compare_ranks(const void *one, const void *other, void *largest) {
    if (cli_peak_of(one) != cli_peak_of(other))
        return cli_peak_of(one) > cli_peak_of(other) ? -1 : 1;
    if (one == largest || other == largest) return one == largest ? -1 : 1;
    return cli_number(one, "pid") < cli_number(other, "pid") ? -1 : 1;
}

static void release(void *report) {
    json_decref(report);
}

struct cli_gathering cli_start_gathering(char *const *paths, struct cli_filter filter) {
    struct cli_gathering gathering = {
        .paths = paths,
        .program = filter.program,
        .latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release)};
    if (filter.pid && !g_ascii_string_to_unsigned(filter.pid, 10, 1, INT_MAX, &gathering.pid, NULL))
        cli_fail("--pid needs a process id, not '%s'", filter.pid);
    return gathering;
}

/* Returns NULL, or the first problem. */
static void *gather_files(void *gathering) {
    char *problem = NULL;
    for (char *const *path = ((struct cli_gathering *)gathering)->paths; *path && !problem; path++)
        problem = cli_read_reports(*path, cli_gather, gathering);
    return problem;
}

json_t *cli_rank_processes(struct cli_gathering *gathering) {
    g_autoptr(GList) sorted = g_list_sort_with_data(g_hash_table_get_values(gathering->latest),
                                                    compare_ranks, gathering->largest);
    json_t *ranked = json_array();
    for (const GList *at = sorted; at; at = at->next) json_array_append(ranked, at->data);
    g_hash_table_unref(gathering->latest);
    return ranked;
}

static json_t *finish_gathering(struct cli_gathering *gathering, const char *problem) {
    if (problem) cli_fail("%s", problem);
    if (!gathering->largest)
        cli_fail("%s%s: no process matches; mmx view lists them", gathering->paths[0],
                 gathering->paths[1] ? " and the other files" : "");
    return cli_rank_processes(gathering);
}

json_t *cli_load_processes(char *const *paths, struct cli_filter filter) {
    struct cli_gathering gathering = cli_start_gathering(paths, filter);
    return finish_gathering(&gathering, gather_files(&gathering));
}

/* Parsing is nearly all of the time that a comparison takes, so the two sides overlap. */
struct cli_pair cli_load_pair(const char *before_path, char *const *after_paths,
                              struct cli_filter filter) {
    if (g_str_equal(before_path, "-") && g_strv_contains((const char *const *)after_paths, "-"))
        cli_fail("the standard input can be only one of the two reports");
    char *before_paths[] = {(char *)before_path, NULL};
    struct cli_gathering before = cli_start_gathering(before_paths, filter);
    struct cli_gathering after = cli_start_gathering(after_paths, filter);
    GThread *reader = g_thread_new("reader", gather_files, &before);
    const char *problem = gather_files(&after);
    struct cli_pair pair = {.before = finish_gathering(&before, g_thread_join(reader))};
    pair.after = finish_gathering(&after, problem);
    return pair;
}

size_t cli_parse_rows(const char *typed) {
    guint64 rows = CLI_DEFAULT_ROWS;
    if (!g_strcmp0(typed, "all")) return SIZE_MAX;
    if (typed && !g_ascii_string_to_unsigned(typed, 10, 1, SIZE_MAX, &rows, NULL))
        cli_fail("--top needs a number from 1, or all, not '%s'", typed);
    return rows;
}
