/* libFuzzer target: any file is either refused with a message that names it, or can be shown and
 * compared, in text that drives no terminal and a page that has no markup but its own. */
#include "cli/check/budget.h"
#include "cli/diff/table.h"
#include "cli/view/page.h"
#include "cli/view/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) abort();
}

static void require_printable(const char *text) {
    require(g_utf8_validate(text, -1, NULL));
    for (; *text; text = g_utf8_next_char(text))
        require(*text == '\n' || !g_unichar_iscntrl(g_utf8_get_char(text)));
}

static size_t count_tags(const char *page) {
    size_t count = 0;
    for (; (page = strchr(page, '<')); page++) count++;
    return count;
}

static void keep(json_t *report, void *reports) {
    json_array_append(reports, report);
}

static void show(const json_t *reports) {
    g_autofree char *text = cli_view_summary(reports);
    require_printable(text);
    g_autofree char *page = cli_view_page(reports);
    require(count_tags(page) == count_tags((const char *)cli_page_template));

    g_autofree char *table = NULL;
    size_t length;
    FILE *out = open_memstream(&table, &length);
    struct cli_comparison comparison = {json_array_get(reports, json_array_size(reports) - 1),
                                        json_array_get(reports, 0), "peak", cli_figures};
    cli_print_differences(out, &comparison, 1);
    fclose(out);
    require_printable(table);
}

/* The first string of the input also serves as a typed budget and as a function's name. */
static void parse_words(const char *words) {
    for (int is_on_growth = 0; is_on_growth < 2; is_on_growth++) {
        struct cli_budget budget;
        g_autofree char *problem = cli_parse_budget(words, is_on_growth, &budget);
        require(problem || cli_budget_limit(&budget, 1) >= 0);
    }
    g_autofree char *name = cli_short_name(words);
    require(strlen(name) <= strlen(words));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *words = g_strndup((const char *)data, MIN(size, 100));
    if (words) parse_words(words);

    json_auto_t *reports = json_array();
    FILE *file = fmemopen((void *)data, size, "r");
    g_autofree char *problem = cli_scan_reports(file, "input", keep, reports);
    fclose(file);
    require(problem ? g_str_has_prefix(problem, "input:") : json_array_size(reports) > 0);
    if (json_array_size(reports)) show(reports);
    return 0;
}
