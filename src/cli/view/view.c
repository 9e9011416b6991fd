/* mmx view */
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reports/processes.h"
#include "cli/view/text.h"

static struct cli_filter filter;
static const char *output_path, *typed_rows;

static int view(char **paths) {
    const char *path = output_path ? output_path : "-";
    size_t rows = cli_parse_rows(typed_rows);
    cli_require_writable(path);
    const json_t *ranked = cli_load_processes(paths, filter);
    g_autofree char *output = cli_view_text(ranked, rows);
    cli_write_file(path, output, strlen(output));
    return 0;
}

const struct cli_command cli_view = {
    .name = "view",
    .summary = "Show saved reports",
    .operands = "REPORT...",
    .details = "Several processes are summarised and ranked, and the largest is shown in full.",
    .options =
        (const struct cli_option[]){
            {.name = "output",
             .letter = 'o',
             .value_name = "FILE",
             .value = &output_path,
             .help = "Write to this file"},
            {.name = "pid", .value_name = "PID", .value = &filter.pid, .help = "Only this process"},
            CLI_PROGRAM_OPTION(filter),
            CLI_ROWS_OPTION(typed_rows),
            {0},
        },
    .least_operands = 1,
    .main = view,
};
