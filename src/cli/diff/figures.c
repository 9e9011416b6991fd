#include "cli/diff/figures.h"
#include "cli/reports/restore.h"
#include <math.h>

enum {
    REQUESTED = 1 << MMX_REQUESTED,
    ROUNDING = 1 << MMX_ROUNDING,
    METADATA = 1 << MMX_METADATA,
    HOLES = 1 << MMX_HOLES,
    CACHED = 1 << MMX_CACHED,
    ALL = (1 << MMX_PART_COUNT) - 1,
};

const struct cli_figure cli_figures[] = {
    {"total", CLI_BYTES, ALL, 0},
    {"requested", CLI_BYTES, REQUESTED, 0},
    {"rounding", CLI_BYTES, ROUNDING, 0},
    {"metadata", CLI_BYTES, METADATA, 0},
    {"holes", CLI_BYTES, HOLES, 0},
    {"cached", CLI_BYTES, CACHED, 0},
    {"rss", CLI_BYTES, ALL, 0},
    {"overhead", CLI_PER_CENT, ALL - REQUESTED, REQUESTED},
    {"internal", CLI_PER_CENT, ROUNDING, REQUESTED + ROUNDING},
    {"external", CLI_PER_CENT, HOLES, REQUESTED + ROUNDING + HOLES},
    {"blocks", CLI_COUNT, 0, 0},
    {"allocations", CLI_COUNT, 0, 0},
    {"reallocations", CLI_COUNT, 0, 0},
    {"frees", CLI_COUNT, 0, 0},
    {"failures", CLI_COUNT, 0, 0},
    {0},
};

const struct cli_figure cli_leak_figures[] = {
    {"bytes", CLI_BYTES, 0, 0},
    {"blocks", CLI_COUNT, 0, 0},
    {0},
};

const struct cli_figure *cli_find_figure(const struct cli_figure *figures, const char *name) {
    for (const struct cli_figure *figure = figures; figure->name; figure++)
        if (g_str_equal(figure->name, name)) return figure;
    return NULL;
}

size_t cli_sum_of_parts(unsigned parts, const json_t *snapshot) {
    size_t sum = 0;
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++)
        if (parts >> part & 1) sum += cli_part(snapshot, part);
    return sum;
}

double cli_figure_in(const struct cli_figure *figure, const json_t *snapshot) {
    if (figure->unit == CLI_PER_CENT) {
        double whole = (double)cli_sum_of_parts(figure->whole, snapshot);
        return whole ? 100 * (double)cli_sum_of_parts(figure->parts, snapshot) / whole : NAN;
    }
    bool counts_calls = figure->unit == CLI_COUNT && !g_str_equal(figure->name, "blocks");
    const json_t *value =
        json_object_get(counts_calls ? json_object_get(snapshot, "calls") : snapshot, figure->name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static G_GNUC_PRINTF(1, 2) struct mmx_cell cell_of(const char *format, ...) {
    struct mmx_cell cell;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(cell.text, sizeof cell.text, format, arguments);
    va_end(arguments);
    return cell;
}

struct mmx_cell cli_show_figure(enum cli_unit unit, double value) {
    if (unit == CLI_PER_CENT) return cell_of("%.1f%%", value);
    size_t whole = (size_t)MIN(value, 0x1p60);
    return unit == CLI_BYTES ? cli_bytes(whole) : mmx_grouped(whole);
}

struct mmx_cell cli_show_change(enum cli_unit unit, double change) {
    if (!change) return cell_of("0");
    if (unit == CLI_PER_CENT) return cell_of("%+.1f pt", change);
    return cell_of("%c%s", change < 0 ? '-' : '+', cli_show_figure(unit, ABS(change)).text);
}

struct mmx_cell cli_show_growth(double before, double after) {
    if (before == after) return (struct mmx_cell){""};
    if (!before || !after) return cell_of("%s", after ? "new" : "gone");
    double times = after / before;
    return times >= 10 ? cell_of("%.0fx", times) : cell_of("%+.1f%%", 100 * (times - 1));
}
