#include "cli/diff/table.h"
#include "cli/terminal.h"
#include <math.h>

/* The label is last, since a call site can be of any length. */
static void print_heading(FILE *out, const char *heading, const char *moment) {
    fprintf(out, "\n%s%13s %13s %13s %8s  %s at %s%s\n", cli_style(out, CLI_BOLD), "before",
            "after", "change", "", heading, moment, cli_style(out, CLI_PLAIN));
}

static void print_row(FILE *out, enum cli_unit unit, const char *indent, const char *label,
                      double before, double after) {
    g_autofree char *printable = cli_printable(label);
    enum cli_style style = after > before ? CLI_BAD : after < before ? CLI_GOOD : CLI_DIM;
    fprintf(out, "%13s %13s %s%13s %8s%s  %s%s\n", cli_show_figure(unit, before).text,
            cli_show_figure(unit, after).text, cli_style(out, style),
            cli_show_change(unit, after - before).text,
            unit == CLI_PER_CENT ? "" : cli_show_growth(before, after).text,
            cli_style(out, CLI_PLAIN), indent, printable);
}

static void print_figures(FILE *out, const struct cli_comparison *whole, const char *moment,
                          const char *const *names) {
    struct cli_comparison comparison = {whole->before, whole->after, moment,
                                        cli_find_figure(cli_figures, "total")};
    const json_t *before = json_object_get(whole->before, moment);
    const json_t *after = json_object_get(whole->after, moment);
    print_heading(out, "figures", moment);
    print_row(out, CLI_BYTES, "", "total", cli_figure_in(comparison.figure, before),
              cli_figure_in(comparison.figure, after));
    g_autoptr(GPtrArray) parts = cli_changes_by_part(&comparison);
    for (size_t i = 0; i < parts->len; i++) {
        const struct cli_change *part = parts->pdata[i];
        print_row(out, CLI_BYTES, "  ", part->label, part->before, part->after);
    }
    for (; *names; names++) {
        const struct cli_figure *figure = cli_find_figure(cli_figures, *names);
        double old = cli_figure_in(figure, before), new = cli_figure_in(figure, after);
        /* False if either is missing, and for a percentage that would show no change. */
        if (fabs(new - old) >= 0.05) print_row(out, figure->unit, "", figure->name, old, new);
    }
}

/* Changes that share one row. */
struct group {
    const char *description;
    size_t count;
    double before, after;
};

static void add_to_group(struct group *group, const struct cli_change *change) {
    group->count++;
    group->before += change->before;
    group->after += change->after;
}

static void print_group(FILE *out, const struct group *group) {
    g_autofree char *label =
        g_strdup_printf("(%s %s)", mmx_grouped(group->count).text, group->description);
    if (group->count) print_row(out, CLI_BYTES, "", label, group->before, group->after);
}

static void print_list(FILE *out, const struct cli_comparison *comparison, const char *heading,
                       const GPtrArray *changes, size_t rows) {
    if (!changes->len) return;
    print_heading(out, heading, comparison->moment);
    struct group others = {.description = "more that changed"};
    struct group chance = {.description = "within the error of sampling"};
    for (size_t i = 0, shown = 0; i < changes->len; i++) {
        const struct cli_change *change = changes->pdata[i];
        if (cli_may_be_chance(change))
            add_to_group(&chance, change);
        else if (shown++ >= rows)
            add_to_group(&others, change);
        else
            print_row(out, CLI_BYTES, "", change->label, change->before, change->after);
    }
    print_group(out, &others);
    print_group(out, &chance);
}

void cli_print_differences(FILE *out, const struct cli_comparison *comparison, size_t rows) {
    print_figures(out, comparison, "peak",
                  (const char *[]){"rss", "overhead", "internal", "external", "blocks", NULL});
    print_figures(out, comparison, "exit",
                  (const char *[]){"rss", "blocks", "allocations", "reallocations", "frees",
                                   "failures", NULL});
    g_autoptr(GPtrArray) sizes = cli_changes_by_size(comparison);
    print_list(out, comparison, "sizes", sizes, rows);
    g_autoptr(GPtrArray) sites = cli_changes_by_site(comparison);
    print_list(out, comparison, "call sites (estimates)", sites, rows);
}
