#include "cli/view/text.h"
#include "cli/reports/names.h"
#include "cli/reports/restore.h"
#include "cli/terminal.h"

enum { COMMAND_COLUMNS = 60 };

struct program {
    const char *name;
    size_t sum;
    GPtrArray *reports; /* the highest peak first */
};

static void add_name(GString *text, const char *name) {
    g_autofree char *printable = cli_printable(name);
    g_autofree char *shown =
        g_utf8_substring(printable, 0, MIN(g_utf8_strlen(printable, -1), (glong)COMMAND_COLUMNS));
    g_string_append_printf(text, "  %s%s\n", shown, g_str_equal(shown, printable) ? "" : "...");
}

static void add_amount(GString *text, size_t bytes, struct mmx_unit_of_size unit) {
    g_string_append_printf(text, " %9s", mmx_tenths(bytes, unit, false).text);
}

static void add_omitted(GString *text, size_t count, size_t rows) {
    if (count > rows)
        g_string_append_printf(text, "  and %s more\n", mmx_grouped(count - rows).text);
}

static void free_program(void *program) {
    g_ptr_array_unref(((struct program *)program)->reports);
    g_free(program);
}

static int compare_sums(const void *one, const void *other) {
    const struct program *a = one, *b = other;
    return a->sum == b->sum ? strcmp(a->name, b->name) : a->sum > b->sum ? -1 : 1;
}

static void add_programs(GString *text, const json_t *ranked, size_t rows,
                         struct mmx_unit_of_size unit) {
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_program);
    foreach (report, ranked) {
        const char *name = cli_string(report, "program");
        struct program *program = g_hash_table_lookup(by_name, name);
        if (!program) {
            program = g_memdup2(&(struct program){name, 0, g_ptr_array_new()}, sizeof *program);
            g_hash_table_insert(by_name, (char *)name, program);
        }
        program->sum += cli_peak_of(report);
        g_ptr_array_add(program->reports, report);
    }
    if (g_hash_table_size(by_name) == json_array_size(ranked)) return;

    g_string_append_printf(text, "\nPeaks by program (%s)\n %9s %9s %9s %9s %9s  program\n",
                           unit.name, "processes", "sum", "largest", "median", "smallest");
    g_autoptr(GList) programs = g_list_sort(g_hash_table_get_values(by_name), compare_sums);
    size_t row = 0;
    for (const GList *at = programs; at && row++ < rows; at = at->next) {
        const struct program *program = at->data;
        size_t count = program->reports->len;
        void **reports = program->reports->pdata;
        g_string_append_printf(text, " %9s", mmx_grouped(count).text);
        add_amount(text, program->sum, unit);
        add_amount(text, cli_peak_of(reports[0]), unit);
        add_amount(text,
                   (cli_peak_of(reports[(count - 1) / 2]) + cli_peak_of(reports[count / 2])) / 2,
                   unit);
        add_amount(text, cli_peak_of(reports[count - 1]), unit);
        add_name(text, program->name);
    }
    add_omitted(text, g_hash_table_size(by_name), rows);
}

static bool differ_in(const json_t *ranked, const char *(*trait)(const json_t *)) {
    foreach (report, ranked)
        if (!g_str_equal(trait(report), trait(json_array_get(ranked, 0)))) return true;
    return false;
}

static const char *host_of(const json_t *report) {
    return cli_string(report, "host");
}

static const char *basis_of(const json_t *report) {
    return cli_string(json_object_get(report, "peak"), "basis");
}

static void add_process(GString *text, const json_t *report, struct mmx_unit_of_size unit,
                        bool with_host) {
    const json_t *peak = json_object_get(report, "peak");
    g_string_append_printf(text, " %9zu", cli_number(report, "pid"));
    add_amount(text, cli_peak_of(report), unit);
    add_amount(text, cli_part(peak, MMX_REQUESTED), unit);
    add_amount(text, cli_part(peak, MMX_HOLES), unit);
    add_amount(text, cli_number(json_object_get(report, "exit"), "total"), unit);
    g_autofree char *command = cli_brief_command_of(report);
    g_autofree char *line =
        g_strconcat(with_host ? host_of(report) : "", with_host ? ": " : "", command, NULL);
    add_name(text, line);
}

static void add_summary(GString *text, const json_t *ranked, size_t rows) {
    size_t count = json_array_size(ranked), sum = 0;
    struct mmx_unit_of_size unit = mmx_unit_for(cli_peak_of(json_array_get(ranked, 0)));
    foreach (report, ranked) sum += cli_peak_of(report);
    g_string_append_printf(text, "mmx: %s processes, whose peaks add up to %s\n",
                           mmx_grouped(count).text, cli_bytes(sum).text);
    if (differ_in(ranked, basis_of))
        g_string_append(text,
                        "Some count resident memory (MMX_STATS=full), and some held memory.\n");
    add_programs(text, ranked, rows, unit);

    g_string_append_printf(text, "\nLargest processes (%s)\n %9s %9s %9s %9s %9s  command\n",
                           unit.name, "pid", "peak", "requested", "holes", "at exit");
    bool with_host = differ_in(ranked, host_of);
    for (size_t row = 0; row < MIN(rows, count); row++)
        add_process(text, json_array_get(ranked, row), unit, with_host);
    add_omitted(text, count, rows);
    g_string_append(text,
                    "\nThe largest follows; mmx view --pid or --program chooses another.\n\n");
}

char *cli_view_text(const json_t *ranked, size_t rows) {
    const json_t *largest = json_array_get(ranked, 0);
    GString *text = g_string_new(NULL);
    if (json_array_size(ranked) > 1) add_summary(text, ranked, rows);
    g_autofree char *report = cli_report_text(largest);
    g_string_append(text, report);
    return g_string_free(text, false);
}

char *cli_view_summary(const json_t *ranked) {
    g_autofree char *whole = cli_view_text(ranked, CLI_DEFAULT_ROWS);
    g_auto(GStrv) paragraphs = g_strsplit(g_strchomp(whole), "\n\n", 0);
    GString *text = g_string_new(NULL);
    for (char **at = paragraphs; *at; at++)
        if (!g_str_has_prefix(*at, "Every size at peak") && !g_str_has_prefix(*at, "Threads, "))
            g_string_append_printf(text, "%s%s\n", text->len ? "\n" : "", *at);
    return g_string_free(text, false);
}
