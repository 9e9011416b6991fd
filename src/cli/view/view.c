/* mmx view */
#include "cli/command.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/reports/processes.h"
#include "cli/symbols.h"
#include "cli/view/page.h"
#include "cli/view/text.h"

static struct cli_filter filter;
static const char *output_path, *typed_rows;
static bool as_page;

static int view(char **paths) {
    const char *path = output_path ? output_path : "-";
    size_t rows = cli_parse_rows(typed_rows);
    cli_require_writable(path, paths);
    const json_t *ranked = cli_load_processes(paths, filter);
    cli_add_symbols(json_array_get(ranked, 0));
    g_autofree char *output =
        as_page || cli_names_page(path) ? cli_view_page(ranked) : cli_view_text(ranked, rows);
    cli_write_file(path, output, strlen(output));
    return 0;
}

const struct cli_command cli_view = {
    .name = "view",
    .summary = "Show saved reports as text, or as an HTML page",
    .operands = "REPORT...",
    .details = "The page has a timeline, maps of the heap, sizes and a flame graph, and needs no "
               "network. Several processes are summarised and ranked, and the largest is shown in "
               "full. A REPORT of - is the standard input.",
    .options =
        (const struct cli_option[]){
            {.name = "output",
             .letter = 'o',
             .value_name = "FILE",
             .value = &output_path,
             .help = "Write to this file: a page if its name ends in .html, or else text"},
            {.name = "html",
             .flag = &as_page,
             .help = "Write the page, whatever the output's name"},
            {.name = "pid", .value_name = "PID", .value = &filter.pid, .help = "Only this process"},
            CLI_PROGRAM_OPTION(filter),
            CLI_ROWS_OPTION(typed_rows),
            {0},
        },
    .least_operands = 1,
    .main = view,
};
