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

static void print_figures(FILE *out, struct cli_comparison comparison, const char *moment) {
    const json_t *before = json_object_get(comparison.before, moment);
    const json_t *after = json_object_get(comparison.after, moment);
    comparison.moment = moment;
    comparison.figure = cli_figures;
    print_heading(out, "figures", moment);
    print_row(out, CLI_BYTES, "", "total", cli_figure_in(cli_figures, before),
              cli_figure_in(cli_figures, after));
    g_autoptr(GPtrArray) parts = cli_changes_by_part(&comparison);
    for (size_t i = 0; i < parts->len; i++) {
        const struct cli_change *part = parts->pdata[i];
        print_row(out, CLI_BYTES, "  ", part->label, part->before, part->after);
    }
    for (const struct cli_figure *figure = cli_find_figure("rss"); figure->name; figure++) {
        double old = cli_figure_in(figure, before), new = cli_figure_in(figure, after);
        /* Fragmentation matters at the peak, and calls are complete at exit. */
        bool is_at_peak = g_str_equal(moment, "peak");
        bool belongs = figure->unit == CLI_PER_CENT         ? is_at_peak
                       : figure > cli_find_figure("blocks") ? !is_at_peak
                                                            : true;
        if (belongs && !isnan(old) && !isnan(new) && old != new)
            print_row(out, figure->unit, "", figure->name, old, new);
    }
}

static void print_list(FILE *out, const struct cli_comparison *comparison, const char *heading,
                       const GPtrArray *changes, size_t rows) {
    if (!changes->len) return;
    print_heading(out, heading, comparison->moment);
    struct cli_change others = {0};
    for (size_t i = 0; i < changes->len; i++) {
        const struct cli_change *change = changes->pdata[i];
        if (i < rows) {
            print_row(out, CLI_BYTES, "", change->label, change->before, change->after);
        } else {
            others.before += change->before;
            others.after += change->after;
        }
    }
    if (changes->len <= rows) return;
    g_autofree char *label =
        g_strdup_printf("%s more that changed", mmx_grouped(changes->len - rows).text);
    print_row(out, CLI_BYTES, "", label, others.before, others.after);
}

void cli_print_differences(FILE *out, const struct cli_comparison *comparison, size_t rows) {
    print_figures(out, *comparison, "peak");
    print_figures(out, *comparison, "exit");
    g_autoptr(GPtrArray) sizes = cli_changes_by_size(comparison);
    print_list(out, comparison, "sizes", sizes, rows);
    g_autoptr(GPtrArray) sites = cli_changes_by_site(comparison);
    print_list(out, comparison, "call sites (estimates)", sites, rows);
}
