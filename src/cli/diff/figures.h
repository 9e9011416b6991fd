/* figures.h - the figures of a snapshot that can be compared, or given a budget. */
#ifndef MMX_CLI_FIGURES_H
#define MMX_CLI_FIGURES_H
#include "cli/reports/names.h"

enum cli_unit { CLI_BYTES, CLI_COUNT, CLI_PER_CENT };

struct cli_figure {
    const char *name; /* the snapshot's member, unless it is a percentage */
    enum cli_unit unit;
    /* Sets of 1 << enum mmx_part: those that it is made of, and for a percentage, what of. */
    unsigned parts, whole;
};

/* The total comes first, then the five parts. Ends with one that has no name. */
extern const struct cli_figure cli_figures[];
/* Those of a report's `leaks`, which can stand in for a snapshot. */
extern const struct cli_figure cli_leak_figures[];

/* NULL if there is none. */
const struct cli_figure *cli_find_figure(const struct cli_figure *figures, const char *name);

/* Of a snapshot, a size or a site. NAN if that does not have the figure. */
double cli_figure_in(const struct cli_figure *figure, const json_t *snapshot);
size_t cli_sum_of_parts(unsigned parts, const json_t *snapshot);

struct mmx_cell cli_show_figure(enum cli_unit unit, double value);
/* With its sign; between percentages, in points. */
struct mmx_cell cli_show_change(enum cli_unit unit, double change);
/* As a percentage of `before`; "new" if that is 0. */
struct mmx_cell cli_show_growth(double before, double after);

#endif
