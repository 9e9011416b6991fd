/* mmx diff */
#include "cli/command.h"
#include "cli/diff/table.h"
#include "cli/message.h"
#include "cli/reports/processes.h"
#include "cli/terminal.h"

static struct cli_filter filter;
static const char *typed_moment, *typed_rows;

static void print_origin(const char *role, const char *path, const json_t *ranked) {
    const json_t *report = json_array_get(ranked, 0);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-7s %s: %s (pid %zu)", role, path, cli_string(report, "program"),
                    cli_number(report, "pid"));
    if (json_array_size(ranked) > 1)
        g_string_append_printf(line, ", the largest of %zu processes", json_array_size(ranked));
    if (!cli_has_exited(report)) g_string_append(line, ", which had not exited");
    cli_print_line("%s", line->str);
}

static int diff(char **paths) {
    const char *moment = typed_moment ? typed_moment : "peak";
    if (!g_str_equal(moment, "peak") && !g_str_equal(moment, "exit"))
        cli_fail("--at needs peak or exit, not '%s'", moment);
    size_t rows = cli_parse_rows(typed_rows);
    struct cli_pair pair = cli_load_pair(paths[0], paths + 1, filter);
    struct cli_comparison comparison = {json_array_get(pair.before, 0),
                                        json_array_get(pair.after, 0), moment,
                                        cli_find_figure(cli_figures, "total")};
    cli_warn_of_differences(comparison.before, comparison.after);
    print_origin("before", paths[0], pair.before);
    print_origin("after", paths[1], pair.after);
    cli_print_differences(stdout, &comparison, rows);
    return 0;
}

const struct cli_command cli_diff = {
    .name = "diff",
    .summary = "Show what changed between two saved reports",
    .operands = "BEFORE AFTER",
    .details = "Lists each part, size and call site that changed, the largest change first. Of a "
               "file with several processes, it takes the one with the highest peak. It warns if "
               "the commands or the settings differ.",
    .options =
        (const struct cli_option[]){
            {.name = "at",
             .value_name = "MOMENT",
             .value = &typed_moment,
             .help = "Compare sizes and call sites at peak (the default) or at exit"},
            CLI_ROWS_OPTION(typed_rows),
            CLI_PROGRAM_OPTION(filter),
            {0},
        },
    .least_operands = 2,
    .most_operands = 2,
    .main = diff,
};
