#include "report/formats/listings.h"
#include "base/bits.h"
#include "report/profile/blame.h"

enum { WORST_SIZES = 3, TOP_SITES = 5, SITE_DEPTH = 3, TOP_LEAKS = 10 };

static size_t waste_of(const struct mmx_size_totals *size) {
    return size->rounding + size->holes;
}

/* Finds the sizes that waste most, worst first, among those whose waste would not print as zero. */
static size_t find_worst(const struct mmx_size_totals *worst[WORST_SIZES + 1],
                         const struct mmx_totals *totals, struct mmx_scale to_tenths) {
    size_t count = 0;
    for (size_t i = 0; i < totals->size_count; i++) {
        const struct mmx_size_totals *size = &totals->sizes[i];
        if (!mmx_scale_to_nearest(waste_of(size), to_tenths)) continue;
        size_t rank = count;
        for (; rank && waste_of(worst[rank - 1]) < waste_of(size); rank--)
            worst[rank] = worst[rank - 1];
        worst[rank] = size;
        count = mmx_min(count + 1, WORST_SIZES);
    }
    return count;
}

/* Threads that ran during the snapshot can leave a row larger than the whole. */
static size_t take_from(size_t *rest, size_t wanted) {
    size_t taken = mmx_min(wanted, *rest);
    *rest -= taken;
    return taken;
}

static void add_frames(struct mmx_text *text, const struct mmx_profile *profile,
                       const struct mmx_culprit *culprit) {
    if (!culprit->depth) mmx_text_add(text, "(unknown)");
    for (size_t i = 0; i < culprit->depth; i++) {
        char buffer[MMX_LINE_BYTES];
        struct mmx_text name = mmx_text_in(buffer, sizeof buffer);
        mmx_place_add_name(&name, &profile->places[culprit->frames[i]]);
        if (i) mmx_text_add(text, " < ");
        mmx_text_add_untrusted(text, mmx_span_of(buffer));
    }
}

static void add_top_site(struct mmx_text *text, const struct mmx_report *report,
                         const struct mmx_size_totals *size) {
    struct mmx_culprit culprit;
    mmx_blame_prepare(report->profile, report->history.peak);
    if (!mmx_find_culprits(report->profile, report->history.peak, (struct mmx_inquiry){size, 1, 1},
                           &culprit))
        return;
    mmx_text_add(text, " %6s ", mmx_decimal(culprit.per_cent, 0, true, "%").text);
    add_frames(text, report->profile, &culprit);
}

void mmx_list_worst_sizes(struct mmx_text *text, const struct mmx_report *report,
                          const struct mmx_printed_peak *printed) {
    const struct mmx_totals *totals = &report->history.peak->totals;
    bool is_exact = report->history.peak->exact.is_present;
    struct mmx_scale to_tenths = printed->unit.to_tenths;
    const struct mmx_size_totals *worst[WORST_SIZES + 1];
    size_t others = find_worst(worst, totals, to_tenths); /* also the row for all other sizes */
    if (!others) return;

    size_t blocks[WORST_SIZES + 1], rounding[WORST_SIZES + 1], holes[WORST_SIZES + 1];
    blocks[others] = totals->blocks;
    rounding[others] = totals->rounding;
    holes[others] = totals->holes;
    for (size_t row = 0; row < others; row++) {
        blocks[row] = take_from(&blocks[others], worst[row]->blocks);
        rounding[row] = take_from(&rounding[others], worst[row]->rounding);
        holes[row] = take_from(&holes[others], worst[row]->holes);
    }
    size_t rounding_tenths[WORST_SIZES + 1], holes_tenths[WORST_SIZES + 1];
    mmx_shares_round(rounding_tenths, rounding, others + 1, to_tenths, printed->rounding_tenths);
    mmx_shares_round(holes_tenths, holes, others + 1, to_tenths, printed->holes_tenths);

    mmx_text_add(text, "\nMost waste at peak (%s) %19s %9s %9s%s\n", printed->unit.name, "blocks",
                 "rounding", "holes", mmx_report_has_samples(report) ? "   top site" : "");
    for (size_t row = 0; row <= others; row++) {
        bool estimated = printed->is_rounding_estimated &&
                         (row == others || (mmx_is_slot_class(worst[row]) && worst[row]->blocks));
        struct mmx_cell label = row < others ? mmx_size_label(worst[row], is_exact)
                                             : (struct mmx_cell){"all other sizes"};
        mmx_text_add(text, "  %-28s %13s %9s %9s", label.text, mmx_grouped(blocks[row]).text,
                     mmx_decimal(rounding_tenths[row], 1, estimated, "").text,
                     mmx_decimal(holes_tenths[row], 1, false, "").text);
        if (mmx_report_has_samples(report) && row < others) add_top_site(text, report, worst[row]);
        mmx_text_add_char(text, '\n');
    }
}

void mmx_list_sites(struct mmx_text *text, const struct mmx_report *report,
                    const struct mmx_snapshot *snapshot, const char *moment) {
    struct mmx_culprit culprits[TOP_SITES];
    mmx_blame_prepare(report->profile, snapshot);
    size_t count = mmx_find_culprits(report->profile, snapshot,
                                     (struct mmx_inquiry){NULL, SITE_DEPTH, TOP_SITES}, culprits);
    if (!count) return mmx_text_add(text, "\nNo sampled block was live %s.\n", moment);

    struct mmx_unit_of_size unit = mmx_unit_for(mmx_snapshot_total(snapshot));
    bool estimated = report->settings->profile_bytes > 1;
    mmx_text_add(text, "\nLargest call sites %s (%s)\n %10s %9s %9s  function < its callers\n",
                 moment, unit.name, "requested", "rounding", "holes");
    for (const struct mmx_culprit *culprit = culprits; culprit < culprits + count; culprit++) {
        mmx_text_add(text, " %10s %9s %9s  ",
                     mmx_tenths(culprit->blame.requested, unit, estimated).text,
                     mmx_tenths(culprit->blame.rounding, unit, estimated).text,
                     mmx_tenths(culprit->blame.holes, unit, true).text);
        add_frames(text, report->profile, culprit);
        mmx_text_add_char(text, '\n');
    }
}

static void add_tally(struct mmx_text *text, struct mmx_tally tally) {
    mmx_text_add(text, "%s B in %s block%s", mmx_grouped(tally.bytes).text,
                 mmx_grouped(tally.blocks).text, tally.blocks == 1 ? "" : "s");
}

void mmx_add_leaks_in_brief(struct mmx_text *text, const struct mmx_leaks *leaks) {
    if (leaks->problem) {
        mmx_text_add(text, "leaks unknown, since ");
        return mmx_text_add_untrusted(text, mmx_span_of(leaks->problem));
    }
    if (!leaks->lost.all.blocks) return mmx_text_add(text, "nothing lost");
    mmx_text_add(text, "lost ");
    add_tally(text, leaks->lost.all);
}

/* Ends with the gap before the row's label, and takes the row from what is left. */
static void add_leak_row(struct mmx_text *text, struct mmx_tally row, struct mmx_tally *left) {
    mmx_text_add(text, " %14s %12s  ", mmx_grouped(take_from(&left->bytes, row.bytes)).text,
                 mmx_grouped(take_from(&left->blocks, row.blocks)).text);
}

static void list_leak_sizes(struct mmx_text *text, const struct mmx_leaks *leaks) {
    struct mmx_tally left = leaks->lost.all;
    mmx_text_add(text, " %14s %12s  block size\n", "lost bytes", "blocks");
    for (size_t i = 0; i < mmx_min(leaks->sizes.count, TOP_LEAKS); i++) {
        add_leak_row(text, leaks->sizes.rows[i].lost.all, &left);
        mmx_text_add(text, "%s B\n", mmx_grouped(leaks->sizes.rows[i].block_bytes).text);
    }
    if (!left.blocks) return;
    add_leak_row(text, left, &left);
    mmx_text_add(text, "all other sizes\n");
}

static void list_leak_sites(struct mmx_text *text, const struct mmx_report *report) {
    struct mmx_culprit culprits[TOP_LEAKS];
    struct mmx_tally left = report->leaks->lost.all;
    size_t count = mmx_find_leakers(report->profile, &report->leaks->sites,
                                    (struct mmx_inquiry){NULL, SITE_DEPTH, TOP_LEAKS}, culprits);
    mmx_text_add(text, " %14s %12s  function < its callers\n", "lost bytes", "blocks");
    for (const struct mmx_culprit *culprit = culprits; culprit < culprits + count; culprit++) {
        add_leak_row(text, (struct mmx_tally){culprit->blame.blocks, culprit->blame.requested},
                     &left);
        add_frames(text, report->profile, culprit);
        mmx_text_add_char(text, '\n');
    }
    if (!left.blocks) return;
    add_leak_row(text, left, &left);
    mmx_text_add(text, report->settings->profile_bytes > 1 ? "other sites, or not sampled\n"
                                                           : "other sites\n");
}

void mmx_list_leaks(struct mmx_text *text, const struct mmx_report *report, const char *moment) {
    const struct mmx_leaks *leaks = report->leaks;
    mmx_text_add(text, "\nScan %s: ", moment);
    mmx_add_leaks_in_brief(text, leaks);
    if (!leaks->problem) {
        mmx_text_add(text, "; still reachable, ");
        add_tally(text, leaks->reachable);
    }
    mmx_text_add(text, ".\n");
    if (leaks->lost.indirect.blocks) {
        mmx_text_add(text, "Other lost blocks point to ");
        add_tally(text, leaks->lost.indirect);
        mmx_text_add(text, " of those lost.\n");
    }
    if (!leaks->lost.all.blocks) return;
    list_leak_sizes(text, leaks);
    if (report->profile && leaks->sites.count)
        list_leak_sites(text, report);
    else
        mmx_text_add(text,
                     "MMX_PROFILE=all or MMX_STRATEGY=debug shows where they were allocated.\n");
}

void mmx_list_holes(struct mmx_text *text, const struct mmx_snapshot *peak) {
    const struct mmx_holes *holes = &peak->exact.holes;
    if (!holes->are_counted) return;
    if (!holes->largest_bytes) return mmx_text_add(text, "\nNo holes between blocks at peak.\n");
    mmx_text_add(text, "\nHoles between blocks at peak; the largest is %s%s B.\n%23s %12s %14s\n",
                 peak->exact.is_approximate ? "~" : "", mmx_grouped(holes->largest_bytes).text,
                 "size (B)", "holes", "bytes");
    for (size_t i = 0; i < MMX_HOLE_ROWS; i++) {
        struct mmx_hole_row row = holes->rows[i];
        if (row.count)
            mmx_text_add(text, "%11s - %9s %12s %14s\n", mmx_grouped((size_t)1 << i).text,
                         mmx_grouped(((size_t)2 << i) - 1).text, mmx_grouped(row.count).text,
                         mmx_grouped(row.bytes).text);
    }
}

void mmx_list_all_sizes(struct mmx_text *text, const struct mmx_snapshot *peak) {
    const struct mmx_totals *totals = &peak->totals;
    struct mmx_unit_of_size kib = mmx_unit_for(0);
    mmx_text_add(text, "\n%-28s %11s %11s %10s %10s %8s\n", "Every size at peak (KiB)", "blocks",
                 "requested", "rounding", "holes", "external");
    for (const struct mmx_size_totals *size = totals->sizes;
         size < totals->sizes + totals->size_count; size++)
        mmx_text_add(text, "  %-26s %11s %11s %10s %10s %8s\n", mmx_size_label(size, true).text,
                     mmx_grouped(size->blocks).text, mmx_tenths(size->requested, kib, false).text,
                     mmx_tenths(size->rounding, kib, false).text,
                     mmx_tenths(size->holes, kib, false).text,
                     mmx_ratio(size->holes, size->requested + waste_of(size), false).text);
}

static void add_thread(struct mmx_text *text, const char *label, struct mmx_calls calls) {
    mmx_text_add(text, "  %-24s %13s %13s %13s %12s\n", label, mmx_grouped(calls.allocations).text,
                 mmx_grouped(calls.reallocations).text, mmx_grouped(calls.frees).text,
                 mmx_amount(calls.allocated_bytes, false).text);
}

void mmx_list_threads(struct mmx_text *text, const struct mmx_report *report) {
    mmx_text_add(text, "\n%-26s %13s %13s %13s %12s\n", "Threads, newest first", "allocations",
                 "reallocations", "frees", "asked for");
    char buffer[96];
    for (const struct mmx_thread_record *thread = report->threads; thread; thread = thread->next) {
        if (!thread->id) continue;
        struct mmx_text label = mmx_text_in(buffer, sizeof buffer);
        mmx_text_add(&label, "%zu ", thread->id);
        mmx_text_add_untrusted(&label, mmx_span_of(thread->name));
        add_thread(text, buffer, mmx_calls_of(thread));
    }
    if (!report->ended_threads.count) return;
    struct mmx_text label = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&label, "%s more that ended", mmx_grouped(report->ended_threads.count).text);
    add_thread(text, buffer, report->ended_threads.calls);
}
