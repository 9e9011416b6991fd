#include "cli/run/leaks.h"
#include "cli/message.h"
#include "cli/reports/names.h"
#include "cli/reports/processes.h"

static bool may_leak(const json_t *report) {
    return cli_number(json_object_get(report, "leaks"), "blocks") ||
           *cli_string(report, "leaks_unknown");
}

bool cli_any_may_leak(const json_t *ranked) {
    foreach (report, ranked)
        if (may_leak(report)) return true;
    return false;
}

static void warn_of(const json_t *report) {
    const json_t *leaks = json_object_get(report, "leaks");
    const char *program = cli_string(report, "program");
    size_t pid = cli_number(report, "pid"), blocks = cli_number(leaks, "blocks");
    if (!blocks)
        return cli_warn("%s (pid %zu): leaks unknown, since %s", program, pid,
                        cli_string(report, "leaks_unknown"));
    cli_warn("%s (pid %zu) lost %s in %s block%s", program, pid,
             cli_bytes(cli_number(leaks, "bytes")).text, mmx_grouped(blocks).text,
             blocks == 1 ? "" : "s");
}

void cli_warn_of_leaks(const json_t *ranked, const json_t *shown) {
    size_t count = 0;
    foreach (report, ranked)
        if (report != shown && may_leak(report) && count++ < CLI_DEFAULT_ROWS) warn_of(report);
    if (count > CLI_DEFAULT_ROWS) cli_warn("and %zu more processes", count - CLI_DEFAULT_ROWS);
    if (count && json_array_size(ranked) > 1)
        cli_warn("--procs NAME watches one program alone, and shows its leaks");
}
