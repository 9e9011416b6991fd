/* mmx check */
#include "cli/check/budget.h"
#include "cli/command.h"
#include "cli/diff/changes.h"
#include "cli/message.h"
#include "cli/reports/processes.h"
#include "cli/terminal.h"
#include <math.h>

/* Indents a line under its verdict. */
#define DETAIL "         "

enum { FAILURES_NAMED = 3 };

/* Each is also the exit status. */
enum verdict { PASS, OVER, UNKNOWN = CLI_EXIT_TROUBLE };

static struct cli_filter filter;
static const char *baseline_path;
static GPtrArray *typed_limits, *typed_growths;
static bool allows_unfinished;

static double figure_of(const struct cli_budget *budget, const json_t *report) {
    return cli_figure_in(budget->figure, json_object_get(report, budget->moment));
}

/* One that lacks the figure is the worst. Percentages are high in every tiny process, so they are
 * taken from the largest. */
static const json_t *worst_process(const struct cli_budget *budget, const json_t *ranked) {
    const json_t *worst = json_array_get(ranked, 0);
    if (budget->figure->unit == CLI_PER_CENT) return worst;
    foreach (report, ranked)
        if (isnan(figure_of(budget, report)) ||
            figure_of(budget, report) > figure_of(budget, worst))
            worst = report;
    return worst;
}

/* A process that was cut short, and with which the figure might have gone on to grow; or NULL.
 * The command itself counts however small it is, since it might have started more. */
static const json_t *unfinished_process(const json_t *worst, const json_t *ranked) {
    if (allows_unfinished) return NULL;
    if (!cli_has_exited(worst)) return worst;
    foreach (report, ranked)
        if (!cli_has_exited(report) &&
            (report == json_array_get(ranked, 0) || cli_number(report, "killed_by")))
            return report;
    return NULL;
}

static void print_cause(const struct cli_comparison *comparison, const char *kind,
                        GPtrArray *(*find_changes)(const struct cli_comparison *)) {
    g_autoptr(GPtrArray) changes = find_changes(comparison);
    enum cli_unit unit = comparison->figure->unit == CLI_COUNT ? CLI_COUNT : CLI_BYTES;
    for (size_t i = 0; i < changes->len; i++) {
        const struct cli_change *change = changes->pdata[i];
        double growth = change->after - change->before;
        if (growth < 0 || (comparison->before && cli_may_be_chance(change))) continue;
        if (comparison->before)
            return cli_print_line(DETAIL "%s that grew most: %s, %s", kind, change->label,
                                  cli_show_change(unit, growth).text);
        return cli_print_line(DETAIL "largest %s: %s, %s", kind, change->label,
                              cli_show_figure(unit, growth).text);
    }
}

static void print_causes(const struct cli_comparison *comparison) {
    unsigned parts = comparison->figure->parts;
    if (parts & (parts - 1)) print_cause(comparison, "part", cli_changes_by_part);
    print_cause(comparison, "size", cli_changes_by_size);
    print_cause(comparison, "call site", cli_changes_by_site);
}

static enum verdict print_verdict(const struct cli_budget *budget, enum verdict verdict) {
    static const char *const words[] = {[PASS] = "pass", [OVER] = "OVER", [UNKNOWN] = "UNKNOWN"};
    static const enum cli_style styles[] = {CLI_GOOD, CLI_BAD, CLI_CAUTION};
    printf("%s%-8s%s %s.%s", cli_style(stdout, styles[verdict]), words[verdict],
           cli_style(stdout, CLI_PLAIN), budget->moment, budget->figure->name);
    return verdict;
}

/* Why the figure cannot be judged, or NULL. */
static const char *find_obstacle(const struct cli_budget *budget, const json_t *baseline,
                                 const json_t *before, const json_t *after) {
    if (cli_is_on_leaks(budget) && isnan(figure_of(budget, after)))
        return *cli_string(after, "leaks_unknown")
                   ? "a process could not be scanned; mmx view says why"
                   : "it takes --leaks on, or MMX_LEAKS=on, and every process must exit";
    if (isnan(figure_of(budget, after)))
        return budget->figure->unit == CLI_PER_CENT ? "no block was live then"
                                                    : "only MMX_STATS=full and mmx run record it";
    if (!before) return NULL;
    if (isnan(figure_of(budget, before))) return "the baseline does not have it";
    if (unfinished_process(before, baseline))
        return "the baseline's process was killed, or still ran; --allow-unfinished accepts that";
    if (!cli_have_same_basis(before, after))
        return "only one of the report and the baseline is at the level MMX_STATS=full";
    return NULL;
}

static void print_figures(const struct cli_budget *budget, double value, double baseline) {
    enum cli_unit unit = budget->figure->unit;
    double limit = cli_budget_limit(budget, baseline);
    printf(" is %s", cli_show_figure(unit, value).text);
    if (budget->is_on_growth) printf(", was %s", cli_show_figure(unit, baseline).text);
    printf(", limit %s", cli_show_figure(unit, limit).text);
    if (value > limit) printf(" (%s)", cli_show_change(unit, value - limit).text);
    putchar('\n');
}

static enum verdict judge(const struct cli_budget *budget, const json_t *baseline,
                          const json_t *ranked) {
    const json_t *before = budget->is_on_growth ? worst_process(budget, baseline) : NULL;
    const json_t *after = worst_process(budget, ranked);
    const char *obstacle = find_obstacle(budget, baseline, before, after);
    if (obstacle) {
        print_verdict(budget, UNKNOWN);
        printf(": %s\n", obstacle);
        return UNKNOWN;
    }
    double value = figure_of(budget, after), old = before ? figure_of(budget, before) : 0;
    const json_t *witness = unfinished_process(after, ranked);
    enum verdict verdict = value > cli_budget_limit(budget, old) ? OVER : witness ? UNKNOWN : PASS;
    print_verdict(budget, verdict);
    print_figures(budget, value, old);
    if (verdict == UNKNOWN)
        cli_print_line(DETAIL
                       "%s (pid %zu) was killed, or still ran; --allow-unfinished accepts that",
                       cli_string(witness, "program"), cli_number(witness, "pid"));
    if (verdict != OVER) return verdict;
    if (json_array_size(ranked) > 1)
        cli_print_line(DETAIL "process: %s (pid %zu), the worst of %zu",
                       cli_string(after, "program"), cli_number(after, "pid"),
                       json_array_size(ranked));
    print_causes(&(struct cli_comparison){before, after, budget->moment, budget->figure});
    return OVER;
}

static void parse_budgets(GArray *budgets, const GPtrArray *typed, bool is_on_growth) {
    for (size_t i = 0; i < typed->len; i++) {
        struct cli_budget budget;
        const char *text = typed->pdata[i];
        g_autofree char *problem = cli_parse_budget(text, is_on_growth, &budget);
        if (problem) cli_fail("--%s %s: %s", is_on_growth ? "max-growth" : "max", text, problem);
        g_array_append_val(budgets, budget);
    }
}

/* A run that failed early may be within its budget for that reason alone. */
static void warn_of_failures(const json_t *ranked, const char *where) {
    size_t count = 0;
    foreach (report, ranked)
        if (cli_number(report, "exit_status") && count++ < FAILURES_NAMED)
            cli_warn("%s%s (pid %zu) exited with status %zu", where, cli_string(report, "program"),
                     cli_number(report, "pid"), cli_number(report, "exit_status"));
    if (count > FAILURES_NAMED)
        cli_warn("%s%zu processes in all exited with a status other than 0", where, count);
}

static int check(char **paths) {
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct cli_budget));
    parse_budgets(budgets, typed_limits, false);
    parse_budgets(budgets, typed_growths, true);
    if (!budgets->len) cli_fail("there is nothing to check; give --max or --max-growth");
    if (typed_growths->len && !baseline_path) cli_fail("--max-growth needs --baseline");
    if (!typed_growths->len && baseline_path) cli_fail("--baseline needs --max-growth");

    struct cli_pair pair = baseline_path
                               ? cli_load_pair(baseline_path, paths, filter)
                               : (struct cli_pair){NULL, cli_load_processes(paths, filter)};
    if (pair.before) {
        cli_warn_of_differences(json_array_get(pair.before, 0), json_array_get(pair.after, 0));
        warn_of_failures(pair.before, "in the baseline, ");
    }
    warn_of_failures(pair.after, "");
    enum verdict overall = PASS;
    for (size_t i = 0; i < budgets->len; i++) {
        enum verdict verdict =
            judge(&g_array_index(budgets, struct cli_budget, i), pair.before, pair.after);
        if (overall != OVER && verdict != PASS) overall = verdict;
    }
    return (int)overall;
}

const struct cli_command cli_check = {
    .name = "check",
    .summary = "Hold saved reports to a memory budget",
    .operands = "REPORT...",
    .details =
        "A FIGURE is peak. or exit. followed by a size (total, requested, rounding, metadata, "
        "holes, cached, rss), a percentage (overhead, internal, external) or a count (blocks, "
        "allocations, reallocations, frees, failures); or leaks.bytes or leaks.blocks, after "
        "mmx run --leaks on. Of several processes, the worst counts. "
        "The exit status is 0 for a pass, 1 if a figure is over its budget, and 2 if mmx cannot "
        "tell.",
    .options =
        (const struct cli_option[]){
            {.name = "max",
             .value_name = "FIGURE=LIMIT",
             .values = &typed_limits,
             .help = "A limit, as in peak.total=512M or peak.external=15%; may be repeated"},
            {.name = "max-growth",
             .value_name = "FIGURE=LIMIT",
             .values = &typed_growths,
             .help = "A limit on growth from the baseline, as in peak.total=5% or "
                     "exit.requested=64K; may be repeated"},
            {.name = "baseline",
             .value_name = "FILE",
             .value = &baseline_path,
             .help = "The report that growth is measured from"},
            {.name = "allow-unfinished",
             .flag = &allows_unfinished,
             .help = "Let a process pass that was killed, or had not yet exited"},
            CLI_PROGRAM_OPTION(filter),
            {0},
        },
    .least_operands = 1,
    .main = check,
};
