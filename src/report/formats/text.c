/* The report for people, in plain ASCII. */
#include "base/bits.h"
#include "report/formats/formats.h"
#include "report/formats/listings.h"

enum { TOTAL = MMX_PART_COUNT, PER_MILLE = 1000 };

/* One snapshot's parts and their total, rounded for printing. */
struct column {
    const struct mmx_snapshot *snapshot;
    bool is_split_estimated; /* how live bytes divide into requested and rounding */
    bool is_all_estimated;
    size_t tenths[MMX_PART_COUNT + 1];
    size_t per_mille[MMX_PART_COUNT + 1];
};

struct table {
    struct mmx_unit_of_size unit;
    bool is_exact;
    const char *basis;       /* of the figures */
    const char *last_moment; /* as in "5 blocks at exit" */
    struct column peak;
    struct column last;
};

static struct mmx_cell time_of(const struct mmx_report *report,
                               const struct mmx_snapshot *snapshot) {
    return mmx_decimal((mmx_report_ms_to(report, snapshot->clock_ms) + 5) / 10, 2, false, " s");
}

static void fill_column(struct column *column, const struct mmx_snapshot *snapshot,
                        struct mmx_scale to_tenths) {
    const struct mmx_totals *totals = &snapshot->totals;
    struct mmx_parts parts = mmx_parts_of(totals);
    size_t sum = mmx_totals_sum(totals);
    column->snapshot = snapshot;
    column->is_split_estimated = column->is_all_estimated = snapshot->exact.is_approximate;
    column->is_split_estimated |= totals->is_split_estimated;
    for (size_t i = 0; !snapshot->exact.is_present && i < totals->size_count; i++)
        column->is_split_estimated |=
            mmx_is_slot_class(&totals->sizes[i]) && totals->sizes[i].blocks;
    column->tenths[TOTAL] = mmx_scale_to_nearest(sum, to_tenths);
    column->per_mille[TOTAL] = sum ? PER_MILLE : 0;
    mmx_shares_round(column->tenths, parts.bytes, MMX_PART_COUNT, to_tenths, column->tenths[TOTAL]);
    mmx_shares_round(column->per_mille, parts.bytes, MMX_PART_COUNT,
                     (struct mmx_scale){PER_MILLE, mmx_max(sum, 1)}, column->per_mille[TOTAL]);
}

static void fill_table(struct table *table, const struct mmx_report *report) {
    const struct mmx_history *history = &report->history;
    table->unit = mmx_unit_for(mmx_snapshot_total(history->peak));
    table->is_exact = history->peak->exact.is_present && history->last->exact.is_present;
    table->basis = table->is_exact ? "resident" : "held";
    table->last_moment = report->reason == MMX_FOR_EXIT ? "at exit" : "now";
    fill_column(&table->peak, history->peak, table->unit.to_tenths);
    fill_column(&table->last, history->last, table->unit.to_tenths);
}

static struct mmx_cell amount(const struct column *column, size_t part) {
    bool estimated = part <= MMX_ROUNDING ? column->is_split_estimated : column->is_all_estimated;
    return mmx_decimal(column->tenths[part], 1, estimated, "");
}

static void add_process(struct mmx_text *text, const struct mmx_report *report) {
    mmx_text_add(text, "mmx: ");
    mmx_text_add_untrusted(text, mmx_span_of(report->origin.program));
    mmx_text_add(text, " (pid %zu), ", report->origin.pid);
    if (report->reason == MMX_FOR_LIMIT)
        mmx_text_add(text, "MMX_LIMIT refused %s B", mmx_grouped(report->refused_bytes).text);
    else if (report->reason != MMX_FOR_EXIT)
        mmx_text_add(text, "live report %zu", report->number);
    else if (report->exit_status == MMX_STATUS_UNKNOWN)
        mmx_text_add(text, "exit");
    else
        mmx_text_add(text, "exit %zu", (size_t)report->exit_status);
    mmx_text_add(text, " after %s; ", time_of(report, report->history.last).text);
}

static void add_settings(struct mmx_text *text, const struct mmx_settings *settings) {
    mmx_text_add_span(text, mmx_spelling_of((int)settings->strategy, MMX_STRATEGY_NAMES));
    mmx_text_add(text, ", align %zu", settings->align_bytes);
    if (settings->strategy == MMX_STRATEGY_SEGREGATED)
        mmx_text_add(text, ", step %s", mmx_step_cell(settings).text);
    mmx_text_add_char(text, '\n');
}

static void add_headline(struct mmx_text *text, const struct table *table) {
    const struct column *peak = &table->peak;
    size_t requested = peak->snapshot->totals.requested;
    size_t overhead = mmx_snapshot_total(peak->snapshot) - requested;
    mmx_text_add(text, "At peak, %s %s of data occupied %s %s of heap (overhead %s).\n",
                 amount(peak, MMX_REQUESTED).text, table->unit.name, amount(peak, TOTAL).text,
                 table->unit.name, mmx_ratio(overhead, requested, peak->is_split_estimated).text);
}

/* The `full` level has longer labels. */
static void add_label(struct mmx_text *text, const struct table *table, const char *label,
                      const char *ending) {
    size_t end = text->length + (table->is_exact ? 30 : 26);
    mmx_text_add(text, "%s%s", label, ending);
    while (text->length < end && !mmx_text_is_full(text)) mmx_text_add_char(text, ' ');
}

static void add_part(struct mmx_text *text, const struct column *column, size_t part) {
    mmx_text_add(text, " %10s %7s", amount(column, part).text,
                 mmx_decimal(column->per_mille[part], 1, false, "%").text);
}

static void add_parts(struct mmx_text *text, const struct table *table,
                      const struct mmx_report *report) {
    static const char labels[MMX_PART_COUNT + 1][28] = {
        "  requested by the program", "+ rounding and alignment", "+ housekeeping metadata",
        "+ free holes in used pages", "+ cached: free but ",      "= heap ",
    };
    struct mmx_cell heading;
    struct mmx_text heading_text = mmx_text_in_cell(&heading);
    mmx_text_add(&heading_text, "peak (%s)", time_of(report, report->history.peak).text);
    mmx_text_add_char(text, '\n');
    add_label(text, table, "  ", table->unit.name);
    mmx_text_add(text, " %18s %18s\n", heading.text,
                 report->reason == MMX_FOR_EXIT ? "exit" : "now");
    for (size_t part = 0; part <= TOTAL; part++) {
        add_label(text, table, labels[part], part >= MMX_CACHED ? table->basis : "");
        add_part(text, &table->peak, part);
        add_part(text, &table->last, part);
        mmx_text_add_char(text, '\n');
    }
}

static void add_row(struct mmx_text *text, const struct table *table, const char *label,
                    size_t peak_tenths, size_t last_tenths) {
    add_label(text, table, label, "");
    mmx_text_add(text, " %10s %18s\n", mmx_decimal(peak_tenths, 1, false, "").text,
                 mmx_decimal(last_tenths, 1, false, "").text);
}

static size_t tenths_outside_heap(const struct table *table, const struct column *column) {
    size_t resident =
        mmx_scale_to_nearest(column->snapshot->exact.process.resident_bytes, table->unit.to_tenths);
    return resident - mmx_min(column->tenths[TOTAL], resident);
}

static void add_process_rows(struct mmx_text *text, const struct table *table) {
    const struct mmx_exact *peak = &table->peak.snapshot->exact;
    const struct mmx_exact *last = &table->last.snapshot->exact;
    if (peak->process.resident_bytes && last->process.resident_bytes) {
        size_t at_peak = tenths_outside_heap(table, &table->peak);
        size_t at_last = tenths_outside_heap(table, &table->last);
        add_row(text, table, "+ code, stacks, other mappings", at_peak, at_last);
        add_row(text, table, "= process RSS", table->peak.tenths[TOTAL] + at_peak,
                table->last.tenths[TOTAL] + at_last);
    }
    size_t at_peak = mmx_scale_to_nearest(peak->absent_bytes, table->unit.to_tenths);
    size_t at_last = mmx_scale_to_nearest(last->absent_bytes, table->unit.to_tenths);
    if (at_peak || at_last) add_row(text, table, "  requested but not resident", at_peak, at_last);
}

static void add_fragmentation(struct mmx_text *text, const struct column *column) {
    const struct mmx_totals *totals = &column->snapshot->totals;
    size_t live = totals->requested + totals->rounding;
    mmx_text_add(text, "internal %s, external %s",
                 mmx_ratio(totals->rounding, live, column->is_split_estimated).text,
                 mmx_ratio(totals->holes, live + totals->holes, column->is_all_estimated).text);
}

static void add_summary(struct mmx_text *text, const struct table *table) {
    mmx_text_add(text, "\nFragmentation at peak: ");
    add_fragmentation(text, &table->peak);
    mmx_text_add(text, ". Housekeeping %s.\nLive blocks: %s at peak, %s %s.\n",
                 mmx_decimal(table->peak.per_mille[MMX_METADATA], 1, false, "%").text,
                 mmx_grouped(table->peak.snapshot->totals.blocks).text,
                 mmx_grouped(table->last.snapshot->totals.blocks).text, table->last_moment);
}

static void add_exact_summary(struct mmx_text *text, const struct mmx_report *report) {
    const struct mmx_snapshot *peak = report->history.peak;
    const struct mmx_calls *calls = &report->history.last->exact.calls;
    mmx_text_add(text, "Calls: %s allocations, %s reallocations, %s frees, %s failed.\n",
                 mmx_grouped(calls->allocations).text, mmx_grouped(calls->reallocations).text,
                 mmx_grouped(calls->frees).text, mmx_grouped(calls->failures).text);
    if (peak->totals.blocks)
        mmx_text_add(text,
                     "Housekeeping at peak: %s B a live block; %s of it is for this report.\n",
                     mmx_decimal(mmx_scale_to_nearest(peak->totals.metadata,
                                                      (struct mmx_scale){10, peak->totals.blocks}),
                                 1, false, "")
                         .text,
                     mmx_amount(peak->exact.statistics_bytes, false).text);
    size_t seen = mmx_max(peak->exact.process.resident_bytes,
                          report->history.last->exact.process.resident_bytes);
    if (report->kernel_peak_bytes > seen + mmx_max(seen / 20, MMX_MIB))
        mmx_text_add(text, "The kernel saw the process's RSS reach %s at another moment.\n",
                     mmx_amount(report->kernel_peak_bytes, false).text);
}

/* A program that merely calls on a small helper is no wrapper. */
static bool has_child_that_matters(const struct mmx_report *report) {
    return report->children.largest_bytes > mmx_snapshot_total(report->history.peak) / 2;
}

static void add_largest_child(struct mmx_text *text, const struct mmx_children *children) {
    mmx_text_add(text, "largest child ");
    mmx_text_add_untrusted(text, mmx_span_of(children->largest_program));
    mmx_text_add(text, ", %s", mmx_amount(children->largest_bytes, true).text);
}

/* The name goes into a pattern that may be pasted into a shell, so odd bytes become wildcards. */
static void add_pattern_for(struct mmx_text *text, const char *name) {
    char buffer[MMX_PATTERN_BYTES];
    struct mmx_text pattern = mmx_text_in(buffer, sizeof buffer);
    bool is_plain = true;
    for (; *name; name++) {
        char letter = (char)(*name | ' ');
        bool is_safe =
            (letter >= 'a' && letter <= 'z') || (*name >= '+' && *name <= ':') || *name == '_';
        mmx_text_add_char(&pattern, (char)(is_safe ? *name : '?'));
        is_plain &= is_safe;
    }
    mmx_text_add(text, is_plain ? "%s" : "'%s'", buffer);
}

static void add_children(struct mmx_text *text, const struct mmx_children *children) {
    if (children->programs)
        mmx_text_add(text, "\nChildren ran %s program%s; ", mmx_grouped(children->programs).text,
                     children->programs == 1 ? "" : "s");
    else
        mmx_text_add(text, "\nThis process forked; ");
    add_largest_child(text, children);
    mmx_text_add(text, ": see MMX_PROCS=");
    add_pattern_for(text, children->largest_program);
    mmx_text_add_char(text, '\n');
}

static void add_line(struct mmx_text *text, const struct table *table,
                     const struct mmx_report *report) {
    const char *unit = table->unit.name;
    mmx_text_add(text, "peak %s %s %s for %s %s of data, fragmentation ",
                 amount(&table->peak, TOTAL).text, unit, table->basis,
                 amount(&table->peak, MMX_REQUESTED).text, unit);
    add_fragmentation(text, &table->peak);
    mmx_text_add(text, "; %s %s %s %s", amount(&table->last, TOTAL).text, unit, table->basis,
                 table->last_moment);
    if (report->leaks) {
        mmx_text_add(text, "; ");
        mmx_add_leaks_in_brief(text, report->leaks);
    }
    if (has_child_that_matters(report)) {
        mmx_text_add(text, "; ");
        add_largest_child(text, &report->children);
    }
    mmx_text_add_char(text, '\n');
}

static void add_advice(struct mmx_text *text, const struct mmx_report *report) {
    struct mmx_advice advice = mmx_advise(report);
    if (advice.kind == MMX_ADVICE_NONE) return;
    mmx_text_add_char(text, '\n');
    mmx_add_advice(text, report, &advice);
    mmx_text_add_char(text, '\n');
}

void mmx_write_text(struct mmx_text *text, const struct mmx_report *report) {
    const struct mmx_snapshot *peak = report->history.peak;
    struct table table;
    fill_table(&table, report);
    add_process(text, report);
    if (report->settings->stats == MMX_STATS_LINE) return add_line(text, &table, report);

    add_settings(text, report->settings);
    add_headline(text, &table);
    add_parts(text, &table, report);
    if (table.is_exact) add_process_rows(text, &table);
    add_summary(text, &table);
    if (table.is_exact) add_exact_summary(text, report);
    if (mmx_snapshot_total(peak) >= MMX_MIB && mmx_report_knows_sizes(report))
        mmx_list_worst_sizes(text, report,
                             &(struct mmx_printed_peak){table.unit, table.peak.tenths[MMX_ROUNDING],
                                                        table.peak.tenths[MMX_HOLES],
                                                        table.peak.is_split_estimated});
    add_advice(text, report);
    mmx_list_accounts(text, report, table.last_moment);
    if (report->leaks) mmx_list_leaks(text, report, table.last_moment);
    if (mmx_report_has_samples(report)) mmx_list_sites(text, report, peak, "at peak");
    if (mmx_report_has_samples(report) && report->history.last != peak)
        mmx_list_sites(text, report, report->history.last, table.last_moment);
    if (table.is_exact) mmx_list_holes(text, peak);
    if (table.is_exact) mmx_list_all_sizes(text, peak);
    if (table.is_exact) mmx_list_threads(text, report);
    if (has_child_that_matters(report)) add_children(text, &report->children);
}
