/* budget.h - a limit on a figure, typed as in "peak.total=512M". */
#ifndef MMX_CLI_BUDGET_H
#define MMX_CLI_BUDGET_H
#include "cli/diff/figures.h"

struct cli_budget {
    const char *moment; /* "peak", "exit" or "leaks" */
    const struct cli_figure *figure;
    bool is_on_growth;
    bool is_relative; /* `amount` is a percentage of the baseline */
    double amount;
};

static inline bool cli_is_on_leaks(const struct cli_budget *budget) {
    return g_str_equal(budget->moment, "leaks");
}

/* NULL, or what is wrong with it, for g_free. */
char *cli_parse_budget(const char *typed, bool is_on_growth, struct cli_budget *budget);

/* The most that the figure may be. */
double cli_budget_limit(const struct cli_budget *budget, double baseline);

#endif
