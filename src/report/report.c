#include "report/report.h"
#include "base/bits.h"
#include "base/spelling.h"
#include "report/shares.h"
#include "report/snapshot.h"

enum part { REQUESTED, ROUNDING, METADATA, HOLES, CACHED, PART_COUNT, TOTAL = PART_COUNT };
enum { WORST_SIZES = 3, PER_MILLE = 1000 };

struct unit {
    char name[4];
    struct mmx_scale to_tenths;
};

/* One snapshot's parts and their total, rounded for printing. */
struct column {
    const struct mmx_totals *totals;
    bool estimated; /* how live bytes divide into requested and rounding */
    size_t tenths[PART_COUNT + 1];
    size_t per_mille[PART_COUNT + 1];
};

struct table {
    struct unit unit;
    struct column peak;
    struct column last;
};

/* A short piece of text, returned by value so that it can be an argument of mmx_text_add. */
struct cell {
    char text[40];
};

static struct mmx_text text_in(struct cell *cell) {
    return mmx_text_in(cell->text, sizeof cell->text);
}

static struct cell decimal(size_t number, unsigned decimals, bool estimated, const char *suffix) {
    struct cell cell;
    struct mmx_text text = text_in(&cell);
    if (estimated) mmx_text_add_char(&text, '~');
    mmx_text_add_decimal(&text, number, decimals);
    mmx_text_add(&text, "%s", suffix);
    return cell;
}

static struct cell grouped(size_t number) {
    struct cell cell;
    struct mmx_text text = text_in(&cell);
    mmx_text_add_grouped(&text, number);
    return cell;
}

static struct cell ratio(size_t part, size_t whole, bool estimated) {
    if (!whole) return (struct cell){"n/a"};
    return decimal(mmx_scale_to_nearest(part, (struct mmx_scale){PER_MILLE, whole}), 1, estimated,
                   "%");
}

static struct cell time_of(const struct mmx_report *report, const struct mmx_snapshot *snapshot) {
    return decimal((snapshot->clock_ms - report->start_clock_ms + 5) / 10, 2, false, " s");
}

static bool is_slot_class(const struct mmx_size_totals *size) {
    return size->least_bytes == size->most_bytes;
}

static bool is_estimate(const struct mmx_size_totals *size) {
    return is_slot_class(size) && size->blocks;
}

static void fill_column(struct column *column, const struct mmx_totals *totals,
                        struct mmx_scale to_tenths) {
    const size_t bytes[PART_COUNT] = {totals->requested, totals->rounding, totals->metadata,
                                      totals->holes, totals->cached};
    size_t sum = mmx_totals_sum(totals);
    column->totals = totals;
    column->estimated = false;
    for (size_t i = 0; i < totals->size_count; i++)
        column->estimated |= is_estimate(&totals->sizes[i]);
    column->tenths[TOTAL] = mmx_scale_to_nearest(sum, to_tenths);
    column->per_mille[TOTAL] = sum ? PER_MILLE : 0;
    mmx_shares_round(column->tenths, bytes, PART_COUNT, to_tenths, column->tenths[TOTAL]);
    mmx_shares_round(column->per_mille, bytes, PART_COUNT,
                     (struct mmx_scale){PER_MILLE, mmx_max(sum, 1)}, column->per_mille[TOTAL]);
}

static bool is_tiny(const struct mmx_totals *totals) {
    return mmx_totals_sum(totals) < MMX_MIB;
}

static void fill_table(struct table *table, struct mmx_history history) {
    table->unit = is_tiny(&history.peak->totals) ? (struct unit){"KiB", {10, MMX_KIB}}
                                                 : (struct unit){"MiB", {10, MMX_MIB}};
    fill_column(&table->peak, &history.peak->totals, table->unit.to_tenths);
    fill_column(&table->last, &history.last->totals, table->unit.to_tenths);
}

static struct cell amount(const struct column *column, enum part part) {
    return decimal(column->tenths[part], 1, column->estimated && part <= ROUNDING, "");
}

static void add_process(struct mmx_text *text, const struct mmx_report *report) {
    mmx_text_add(text, "mmx: ");
    mmx_text_add_untrusted(text, mmx_span_of(report->program));
    mmx_text_add(text, " (pid %zu), exit", report->pid);
    if (report->exit_status != MMX_STATUS_UNKNOWN)
        mmx_text_add(text, " %zu", (size_t)report->exit_status);
    mmx_text_add(text, " after %s; ", time_of(report, report->history.last).text);
}

static void add_step(struct mmx_text *text, const struct mmx_settings *settings) {
    size_t percent = settings->step.per_million;
    if (!percent) {
        mmx_text_add(text, "%zu", mmx_round_up(settings->step.bytes, settings->align_bytes));
        return;
    }
    unsigned decimals = 4;
    for (; decimals && percent % 10 == 0; decimals--) percent /= 10;
    mmx_text_add(text, "%s", decimal(percent, decimals, false, "%").text);
}

static void add_settings(struct mmx_text *text, const struct mmx_settings *settings) {
    mmx_text_add_span(text, mmx_spelling_of((int)settings->strategy, MMX_STRATEGY_NAMES));
    mmx_text_add(text, ", align %zu", settings->align_bytes);
    if (settings->strategy == MMX_STRATEGY_SEGREGATED) {
        mmx_text_add(text, ", step ");
        add_step(text, settings);
    }
    mmx_text_add_char(text, '\n');
}

static void add_headline(struct mmx_text *text, const struct table *table) {
    const struct column *peak = &table->peak;
    size_t requested = peak->totals->requested;
    mmx_text_add(text, "At peak, %s %s of data occupied %s %s of heap (overhead %s).\n",
                 amount(peak, REQUESTED).text, table->unit.name, amount(peak, TOTAL).text,
                 table->unit.name,
                 ratio(mmx_totals_sum(peak->totals) - requested, requested, peak->estimated).text);
}

static void add_part(struct mmx_text *text, const struct column *column, enum part part) {
    mmx_text_add(text, " %10s %7s", amount(column, part).text,
                 decimal(column->per_mille[part], 1, false, "%").text);
}

static void add_parts(struct mmx_text *text, const struct table *table, struct cell peak_time) {
    static const char labels[PART_COUNT + 1][28] = {
        "  requested by the program", "+ rounding and alignment", "+ housekeeping metadata",
        "+ free holes in used pages", "+ cached: free but held",  "= heap held",
    };
    struct cell heading;
    struct mmx_text heading_text = text_in(&heading);
    mmx_text_add(&heading_text, "peak (%s)", peak_time.text);
    mmx_text_add(text, "\n  %-24s %18s %18s\n", table->unit.name, heading.text, "exit");
    for (enum part part = REQUESTED; part <= TOTAL; part++) {
        mmx_text_add(text, "%-26s", labels[part]);
        add_part(text, &table->peak, part);
        add_part(text, &table->last, part);
        mmx_text_add_char(text, '\n');
    }
}

static void add_fragmentation(struct mmx_text *text, const struct column *column) {
    const struct mmx_totals *totals = column->totals;
    size_t live = totals->requested + totals->rounding;
    mmx_text_add(text, "internal %s, external %s",
                 ratio(totals->rounding, live, column->estimated).text,
                 ratio(totals->holes, live + totals->holes, false).text);
}

static void add_summary(struct mmx_text *text, const struct table *table) {
    mmx_text_add(text, "\nFragmentation at peak: ");
    add_fragmentation(text, &table->peak);
    mmx_text_add(text, ". Housekeeping %s.\nLive blocks: %s at peak, %s at exit.\n",
                 decimal(table->peak.per_mille[METADATA], 1, false, "%").text,
                 grouped(table->peak.totals->blocks).text,
                 grouped(table->last.totals->blocks).text);
}

static size_t waste_of(const struct mmx_size_totals *size) {
    return size->rounding + size->holes;
}

/* Finds the sizes that waste most, worst first, among those whose waste would not print as zero. */
static size_t find_worst(const struct mmx_size_totals *worst[WORST_SIZES + 1],
                         const struct table *table) {
    const struct mmx_totals *totals = table->peak.totals;
    size_t count = 0;
    for (size_t i = 0; i < totals->size_count; i++) {
        const struct mmx_size_totals *size = &totals->sizes[i];
        if (!mmx_scale_to_nearest(waste_of(size), table->unit.to_tenths)) continue;
        size_t rank = count;
        for (; rank && waste_of(worst[rank - 1]) < waste_of(size); rank--)
            worst[rank] = worst[rank - 1];
        worst[rank] = size;
        count = mmx_min(count + 1, WORST_SIZES);
    }
    return count;
}

static struct cell size_label(const struct mmx_size_totals *size) {
    struct cell cell;
    struct mmx_text text = text_in(&cell);
    if (is_estimate(size))
        mmx_text_add(&text, "~%zu B in ", (size->requested + size->blocks / 2) / size->blocks);
    if (is_slot_class(size))
        mmx_text_add(&text, "%zu B slots", size->most_bytes);
    else if (size->most_bytes == SIZE_MAX)
        mmx_text_add(&text, "%zu B and larger", size->least_bytes);
    else
        mmx_text_add(&text, "%zu to %zu B", size->least_bytes, size->most_bytes);
    return cell;
}

/* Threads that ran during the snapshot can leave a row larger than the whole. */
static size_t take_from(size_t *rest, size_t wanted) {
    size_t taken = mmx_min(wanted, *rest);
    *rest -= taken;
    return taken;
}

static void add_worst_sizes(struct mmx_text *text, const struct table *table) {
    const struct column *peak = &table->peak;
    const struct mmx_size_totals *worst[WORST_SIZES + 1];
    size_t others = find_worst(worst, table); /* also the index of the row for all other sizes */
    if (!others) return;

    size_t blocks[WORST_SIZES + 1];
    size_t rounding[WORST_SIZES + 1];
    size_t holes[WORST_SIZES + 1];
    blocks[others] = peak->totals->blocks;
    rounding[others] = peak->totals->rounding;
    holes[others] = peak->totals->holes;
    for (size_t row = 0; row < others; row++) {
        blocks[row] = take_from(&blocks[others], worst[row]->blocks);
        rounding[row] = take_from(&rounding[others], worst[row]->rounding);
        holes[row] = take_from(&holes[others], worst[row]->holes);
    }
    size_t rounding_tenths[WORST_SIZES + 1];
    size_t holes_tenths[WORST_SIZES + 1];
    struct mmx_scale to_tenths = table->unit.to_tenths;
    mmx_shares_round(rounding_tenths, rounding, others + 1, to_tenths, peak->tenths[ROUNDING]);
    mmx_shares_round(holes_tenths, holes, others + 1, to_tenths, peak->tenths[HOLES]);

    mmx_text_add(text, "\nMost waste at peak (%s) %19s %9s %9s\n", table->unit.name, "blocks",
                 "rounding", "holes");
    for (size_t row = 0; row <= others; row++) {
        bool estimated = row < others ? is_estimate(worst[row]) : peak->estimated;
        struct cell label =
            row < others ? size_label(worst[row]) : (struct cell){"all other sizes"};
        mmx_text_add(text, "  %-28s %13s %9s %9s\n", label.text, grouped(blocks[row]).text,
                     decimal(rounding_tenths[row], 1, estimated, "").text,
                     decimal(holes_tenths[row], 1, false, "").text);
    }
}

static void add_line(struct mmx_text *text, const struct table *table) {
    const char *unit = table->unit.name;
    mmx_text_add(text, "peak %s %s held for %s %s of data, fragmentation ",
                 amount(&table->peak, TOTAL).text, unit, amount(&table->peak, REQUESTED).text,
                 unit);
    add_fragmentation(text, &table->peak);
    mmx_text_add(text, "; %s %s held at exit\n", amount(&table->last, TOTAL).text, unit);
}

void mmx_report_add_text(struct mmx_text *text, const struct mmx_report *report) {
    struct table table;
    fill_table(&table, report->history);
    add_process(text, report);
    if (report->settings->stats == MMX_STATS_LINE) {
        add_line(text, &table);
        return;
    }
    add_settings(text, report->settings);
    add_headline(text, &table);
    add_parts(text, &table, time_of(report, report->history.peak));
    add_summary(text, &table);
    if (!is_tiny(table.peak.totals)) add_worst_sizes(text, &table);
}
