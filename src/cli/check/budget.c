#include "cli/check/budget.h"
#include "base/spelling.h"
#include <math.h>

static char *list_figures(const char *typed) {
    GString *message = g_string_new(NULL);
    g_string_printf(message,
                    "there is no figure '%s'; write peak. or exit. and then one of:", typed);
    for (const struct cli_figure *figure = cli_figures; figure->name; figure++)
        g_string_append_printf(message, " %s", figure->name);
    g_string_append(message, "; or leaks.bytes or leaks.blocks");
    return g_string_free(message, false);
}

static bool parse_amount(const char *typed, struct cli_budget *budget) {
    struct mmx_quantity quantity;
    if (!*typed || !mmx_quantity_split(mmx_span_of(typed), &quantity) || quantity.whole == SIZE_MAX)
        return false;
    budget->amount = (double)quantity.whole + (double)quantity.millionths / 1e6;
    enum cli_unit unit = budget->figure->unit;
    if (quantity.unit.length == 1 && *quantity.unit.start == '%') {
        budget->is_relative = unit != CLI_PER_CENT;
        return budget->is_on_growth || unit == CLI_PER_CENT;
    }
    if (!quantity.unit.length) return unit != CLI_PER_CENT && !quantity.has_point;
    int power =
        mmx_spelling_find(quantity.unit, "b k|kb|ki|kib m|mb|mi|mib g|gb|gi|gib t|tb|ti|tib");
    if (unit != CLI_BYTES || power == MMX_NO_MEANING) return false;
    budget->amount = (double)mmx_quantity_scale(&quantity, (size_t)1 << 10 * power);
    return true;
}

char *cli_parse_budget(const char *typed, bool is_on_growth, struct cli_budget *budget) {
    static const char *const examples[] = {[CLI_BYTES] = "a size such as 512M",
                                           [CLI_COUNT] = "a whole number",
                                           [CLI_PER_CENT] = "a percentage such as 15%"};
    const char *equals = strchr(typed, '=');
    if (!equals) return g_strdup("expected FIGURE=LIMIT, as in peak.total=512M");
    g_autofree char *name = g_strndup(typed, (size_t)(equals - typed));
    *budget = (struct cli_budget){.is_on_growth = is_on_growth};
    if (g_str_has_prefix(name, "peak.")) budget->moment = "peak";
    if (g_str_has_prefix(name, "exit.")) budget->moment = "exit";
    if (g_str_has_prefix(name, "leaks.")) budget->moment = "leaks";
    if (budget->moment)
        budget->figure = cli_find_figure(cli_is_on_leaks(budget) ? cli_leak_figures : cli_figures,
                                         name + strlen(budget->moment) + 1);
    if (!budget->figure) return list_figures(name);
    if (parse_amount(equals + 1, budget)) return NULL;
    enum cli_unit unit = budget->figure->unit;
    return g_strdup_printf("%s needs %s%s", name, examples[unit],
                           is_on_growth && unit != CLI_PER_CENT ? ", or a percentage" : "");
}

double cli_budget_limit(const struct cli_budget *budget, double baseline) {
    if (!budget->is_on_growth) return budget->amount;
    return baseline +
           (budget->is_relative ? floor(baseline * budget->amount / 100) : budget->amount);
}
