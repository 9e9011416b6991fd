/* changes.h - how a figure differs between two reports, by part, by size or by call site. */
#ifndef MMX_CLI_CHANGES_H
#define MMX_CLI_CHANGES_H
#include "cli/diff/figures.h"

struct cli_change {
    char *label; /* not yet printable */
    double before, after;
    double variance; /* of the difference, if the two are estimated from samples */
};

/* Whether sampling alone could well have made it. */
static inline bool cli_may_be_chance(const struct cli_change *change) {
    double difference = change->after - change->before;
    return difference * difference < 3 * 3 * change->variance;
}

struct cli_comparison {
    const json_t *before, *after; /* reports; `before` may be NULL, for nothing */
    const char *moment;           /* "peak", "exit" or "leaks" */
    const struct cli_figure *figure;
};

/* Each returns a new array of the changes that are not zero, the largest first, up or down. They
 * are in the bytes of the figure's parts, or in the figure itself if it has none. */
GPtrArray *cli_changes_by_part(const struct cli_comparison *comparison);
GPtrArray *cli_changes_by_size(const struct cli_comparison *comparison);
/* Empty unless each report has a profile. */
GPtrArray *cli_changes_by_site(const struct cli_comparison *comparison);

/* Warns of whatever else differs that could explain a change. */
void cli_warn_of_differences(const json_t *before, const json_t *after);

/* Whether both count resident memory, or both held memory. */
bool cli_have_same_basis(const json_t *before, const json_t *after);

#endif
