#include "report/formats/prose.h"
#include "base/bits.h"

struct mmx_unit_of_size mmx_unit_for(size_t bytes) {
    return bytes < MMX_MIB ? (struct mmx_unit_of_size){"KiB", {10, MMX_KIB}}
                           : (struct mmx_unit_of_size){"MiB", {10, MMX_MIB}};
}

struct mmx_cell mmx_decimal(size_t number, unsigned decimals, bool estimated, const char *suffix) {
    struct mmx_cell cell;
    struct mmx_text text = mmx_text_in_cell(&cell);
    if (estimated) mmx_text_add_char(&text, '~');
    mmx_text_add_decimal(&text, number, decimals);
    mmx_text_add(&text, "%s", suffix);
    return cell;
}

struct mmx_cell mmx_grouped(size_t number) {
    struct mmx_cell cell;
    struct mmx_text text = mmx_text_in_cell(&cell);
    mmx_text_add_grouped(&text, number);
    return cell;
}

struct mmx_cell mmx_ratio(size_t part, size_t whole, bool estimated) {
    if (!whole) return (struct mmx_cell){"n/a"};
    return mmx_decimal(mmx_scale_to_nearest(part, (struct mmx_scale){1000, whole}), 1, estimated,
                       "%");
}

struct mmx_cell mmx_tenths(size_t bytes, struct mmx_unit_of_size unit, bool estimated) {
    return mmx_decimal(mmx_scale_to_nearest(bytes, unit.to_tenths), 1, estimated, "");
}

struct mmx_cell mmx_amount(size_t bytes, bool estimated) {
    struct mmx_unit_of_size unit = mmx_unit_for(bytes);
    struct mmx_cell cell;
    struct mmx_text text = mmx_text_in_cell(&cell);
    mmx_text_add(&text, "%s %s", mmx_tenths(bytes, unit, estimated).text, unit.name);
    return cell;
}

struct mmx_cell mmx_step_cell(const struct mmx_settings *settings) {
    size_t percent = settings->step.per_million;
    if (!percent)
        return mmx_decimal(mmx_round_up(settings->step.bytes, settings->align_bytes), 0, false, "");
    unsigned decimals = 4;
    for (; decimals && percent % 10 == 0; decimals--) percent /= 10;
    return mmx_decimal(percent, decimals, false, "%");
}

struct mmx_cell mmx_size_label(const struct mmx_size_totals *size, bool is_exact) {
    struct mmx_cell cell;
    struct mmx_text text = mmx_text_in_cell(&cell);
    if (mmx_is_slot_class(size) && size->requested) {
        size_t mean = (size_t)(mmx_mean_request(size) + 0.5);
        bool is_whole = is_exact && mean * size->blocks == size->requested;
        mmx_text_add(&text, "%s%zu B in ", is_whole ? "" : "~", mean);
    }
    if (mmx_is_slot_class(size))
        mmx_text_add(&text, "%zu B slots", size->most_bytes);
    else if (!size->least_bytes && size->most_bytes == SIZE_MAX)
        mmx_text_add(&text, "blocks of any size");
    else if (!size->least_bytes) /* whatever is in no class, and is not large */
        mmx_text_add(&text, "fitted blocks up to %zu KiB", size->most_bytes / MMX_KIB);
    else if (size->most_bytes == SIZE_MAX)
        mmx_text_add(&text, "blocks over %zu KiB", (size->least_bytes - 1) / MMX_KIB);
    else if (size->least_bytes > MMX_MIB)
        mmx_text_add(&text, "%s to %s",
                     mmx_tenths(size->least_bytes, mmx_unit_for(MMX_MIB), false).text,
                     mmx_amount(size->most_bytes, false).text);
    else
        mmx_text_add(&text, "%zu to %zu B", size->least_bytes, size->most_bytes);
    return cell;
}

static void add_bypass(struct mmx_text *text, const struct mmx_report *report, size_t bytes) {
    mmx_text_add(text, "Most memory bypasses malloc: about %s is in stacks, data or mappings.",
                 mmx_amount(bytes, false).text);
    if (mmx_after_prefix(report->origin.program, "python"))
        mmx_text_add(text, "\nPYTHONMALLOC=malloc brings Python's own objects into this report.");
}

static void add_waste(struct mmx_text *text, const struct mmx_report *report,
                      const struct mmx_advice *advice) {
    bool is_exact = report->history.peak->exact.is_present;
    bool is_holes = advice->kind == MMX_ADVICE_HOLES;
    mmx_text_add(text, "The largest waste is %s", is_holes ? "holes" : "rounding");
    if (advice->size)
        mmx_text_add(text, ", led by %s %s %s",
                     mmx_amount(is_holes ? advice->size->holes : advice->size->rounding,
                                !is_holes && !is_exact)
                         .text,
                     is_holes ? "between survivors of" : "on",
                     mmx_size_label(advice->size, is_exact).text);
    else if (is_holes)
        mmx_text_add(text, " between surviving blocks");
    if (!is_holes)
        mmx_text_add(text, ".\nNo safe setting cuts it; fewer blocks, or sizes that fit, would.");
    else if (report->settings->strategy == MMX_STRATEGY_BUMP)
        mmx_text_add(text, ".\nThe bump strategy never fills a hole; the default one does.");
    else
        mmx_text_add(text, ".\nCopy them together after freeing the rest, or allocate them apart.");
    if (!mmx_report_knows_sizes(report))
        mmx_text_add(text, "\nMMX_STATS=full shows their sizes.");
    else if (!report->profile)
        mmx_text_add(text, "\nMMX_PROFILE=on shows who allocates them.");
}

void mmx_add_advice(struct mmx_text *text, const struct mmx_report *report,
                    const struct mmx_advice *advice) {
    struct mmx_cell saving = mmx_amount(advice->saving_bytes, false);
    if (advice->kind == MMX_ADVICE_BYPASS)
        add_bypass(text, report, advice->bytes);
    else if (advice->kind == MMX_ADVICE_CACHED)
        mmx_text_add(text, "Try %s: up to %s less cached memory (it may cost time).",
                     advice->settings, saving.text);
    else if (*advice->settings)
        mmx_text_add(text, "Try %s: about %s less rounding (holes may grow).", advice->settings,
                     saving.text);
    else
        add_waste(text, report, advice);
}
