#include "cli/compare/comparison.h"
#include "cli/terminal.h"

static const char *style(enum cli_style which) {
    return cli_style(stdout, which);
}

static double in_mib(double bytes) {
    return bytes / MMX_MIB;
}

struct layout {
    int name_width, time_decimals, time_width;
    bool has_parts;
};

static struct layout lay_out(const struct cli_comparison *comparison) {
    struct layout layout = {0};
    double longest = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct cli_result *result = &comparison->results[i];
        g_autofree char *name = cli_printable(result->candidate->name);
        layout.name_width = MAX(layout.name_width, (int)strlen(name));
        layout.has_parts |= result->has_parts;
        longest = MAX(longest, result->seconds.most);
    }
    double usual = comparison->results[0].seconds.typical;
    layout.time_decimals = usual < 0.1 ? 4 : usual < 10 ? 3 : 1;
    layout.time_width = snprintf(NULL, 0, "%.*f", layout.time_decimals, longest);
    return layout;
}

static void print_heading(const struct cli_comparison *comparison, const struct layout *layout) {
    const struct cli_method *method = &comparison->method;
    g_autofree char *words = cli_shell_words(comparison->command);
    g_autofree char *command = cli_printable(words);
    unsigned runs = method->rounds * method->runs_in_a_row;
    printf("%s\n%s seconds of %u run%s (and range), median peak RSS%s in MiB\n\n", command,
           method->takes_best_time ? "Best" : "Median", runs, runs == 1 ? "" : "s",
           layout->has_parts ? " and the heap's parts" : "");
    printf("%s%*s  %*s %*s %8s ", style(CLI_BOLD), layout->name_width, "", layout->time_width,
           "time", 2 * layout->time_width + 4, "", "RSS");
    for (enum mmx_part part = 0; layout->has_parts && part < MMX_PART_COUNT; part++) {
        struct mmx_span name = mmx_part_name(part);
        printf(" %*.*s", MAX((int)name.length, 6), (int)name.length, name.start);
    }
    printf("%s\n", style(CLI_PLAIN));
}

static void print_figure(int width, int decimals, double figure, enum cli_standing standing) {
    static const char marks[] = {[CLI_BEHIND] = ' ', [CLI_TIED] = '=', [CLI_AHEAD] = '*'};
    printf("%s%*.*f%c%s", standing ? style(CLI_GOOD) : "", width, decimals, figure, marks[standing],
           standing ? style(CLI_PLAIN) : "");
}

static void print_row(const struct cli_result *result, const struct layout *layout) {
    g_autofree char *name = cli_printable(result->candidate->name);
    printf("%-*s  ", layout->name_width, name);
    if (result->failure) {
        printf("%sFAILED: %s%s\n", style(CLI_BAD), result->failure, style(CLI_PLAIN));
        return;
    }
    int width = layout->time_width, decimals = layout->time_decimals;
    print_figure(width, decimals, result->seconds.typical, result->speed);
    printf(" (%*.*f-%*.*f) ", width, decimals, result->seconds.least, width, decimals,
           result->seconds.most);
    print_figure(8, 1, in_mib(result->rss_bytes.typical), result->size);
    for (enum mmx_part part = 0; result->has_parts && part < MMX_PART_COUNT; part++)
        printf(" %*.1f", MAX((int)mmx_part_name(part).length, 6),
               in_mib((double)result->parts.bytes[part]));
    if (result->changes_output) printf(" %sOUTPUT DIFFERS%s", style(CLI_BAD), style(CLI_PLAIN));
    putchar('\n');
}

static void print_notes(const struct cli_comparison *comparison) {
    const char *reference = comparison->results[0].candidate->name;
    bool has_changes = false;
    puts("\n* best   = tied for best: the ranges overlap");
    for (size_t i = 0; i < comparison->count; i++) {
        const struct cli_result *result = &comparison->results[i];
        has_changes |= result->changes_output;
        if (result->failure && *result->last_words)
            cli_print_line("Under %s it said: %s", result->candidate->name, result->last_words);
    }
    if (has_changes)
        cli_print_line("Output is compared with that under %s; --keep-output FOLDER saves it.",
                       reference);
    if (comparison->output_varies)
        cli_print_line("The output varies even under %s, so it was not compared.", reference);
    if (comparison->method.rounds * comparison->method.runs_in_a_row < 3)
        puts("So few runs cannot tell a difference in time from noise.");
}

static char *describe_change(struct cli_range now, struct cli_range before, const char *what) {
    if (now.least <= before.most && before.least <= now.most)
        return g_strdup_printf("the same %s", what);
    double change = 100 * (now.typical / before.typical - 1);
    return g_strdup_printf("%.*f%% %s %s", ABS(change) < 1, ABS(change),
                           change < 0 ? "less" : "more", what);
}

static void print_choice(const struct cli_comparison *comparison, const char *title,
                         const struct cli_result *result) {
    const struct cli_result *reference = comparison->results;
    putchar('\n');
    if (result == reference || reference->failure) {
        cli_print_line("%s: %s", title, result->candidate->name);
    } else {
        g_autofree char *time = describe_change(result->seconds, reference->seconds, "time");
        g_autofree char *size = describe_change(result->rss_bytes, reference->rss_bytes, "memory");
        cli_print_line("%s: %s, with %s and %s against %s", title, result->candidate->name, time,
                       size, reference->candidate->name);
    }
    g_autofree char *line = cli_line_to_paste(comparison, result);
    cli_print_line("  %s", line);
}

void cli_print_comparison(const struct cli_comparison *comparison) {
    struct layout layout = lay_out(comparison);
    print_heading(comparison, &layout);
    for (size_t i = 0; i < comparison->count; i++) print_row(&comparison->results[i], &layout);
    print_notes(comparison);
    if (!comparison->fastest) return;
    if (comparison->fastest == comparison->smallest)
        return print_choice(comparison, "For both speed and memory", comparison->fastest);
    print_choice(comparison, "For speed", comparison->fastest);
    print_choice(comparison, "For memory", comparison->smallest);
}
