#include "cli/reports/restore.h"
#include "base/settings_parse.h"
#include "cli/reports/names.h"
#include "cli/reports/schema.h"
#include "cli/reports/stacks.h"
#include "cli/terminal.h"
#include "report/formats/formats.h"
#include "strategy/segregated/classes.h"

/* A later release may have values that this one lacks. Those keep their defaults, and give false.
 */
static bool restore_settings(const json_t *saved, struct mmx_settings *settings) {
    static const char *const names[] = {"strategy", "align", "step", "small_max"};
    bool are_known = true;
    *settings = mmx_settings;
    for (const char *const *name = names; name < names + G_N_ELEMENTS(names); name++) {
        g_autofree char *variable = g_ascii_strup(*name, -1);
        g_autofree char *value = cli_show_setting(json_object_get(saved, *name));
        g_autofree char *entry = g_strconcat(MMX_SETTING_PREFIX, variable, "=", value, NULL);
        char buffer[MMX_LINE_BYTES];
        struct mmx_text warning = mmx_text_in(buffer, sizeof buffer);
        struct mmx_settings_draft draft = {.settings = settings};
        are_known &= mmx_settings_parse(&draft, entry, &warning);
    }
    bool releases = json_is_number(json_object_get(saved, "release_ms"));
    settings->release_ms = releases ? cli_number(saved, "release_ms") : MMX_NEVER;
    settings->profile_bytes = cli_number(saved, "profile");
    return are_known;
}

/* They are what follows the first line's last semicolon. */
static void show_saved_settings(GString *text, const json_t *saved) {
    gssize end = (gssize)strcspn(text->str, "\n");
    gssize start = g_strrstr_len(text->str, end, "; ") + strlen("; ") - text->str;
    g_autofree char *settings =
        g_strdup_printf("%s, align %zu, step %s", cli_string(saved, "strategy"),
                        cli_number(saved, "align"), cli_string(saved, "step"));
    g_autofree char *printable = cli_printable(settings);
    g_string_insert(g_string_erase(text, start, end - start), start, printable);
}

/* The library cannot know that a live report was to be its last. */
static void show_killing(GString *text, const json_t *saved) {
    int signal = (int)MIN(cli_number(saved, "killed_by"), INT_MAX);
    g_autofree char *live = g_strdup_printf("), live report %zu", cli_number(saved, "number"));
    g_autofree char *killed =
        g_strdup_printf("), ended by signal %d (%s); last seen", signal, g_strsignal(signal));
    g_string_replace(text, live, killed, 1);
}

size_t cli_part(const json_t *figures, enum mmx_part part) {
    struct mmx_span name = mmx_part_name(part);
    return (size_t)json_number_value(json_object_getn(figures, name.start, name.length));
}

struct mmx_size_totals cli_restore_size(const json_t *size) {
    size_t most = cli_number(size, "block_size");
    return (struct mmx_size_totals){.least_bytes = cli_number(size, "min_size"),
                                    .most_bytes = most == CLI_NUMBER_MAX ? SIZE_MAX : most,
                                    .blocks = cli_number(size, "blocks"),
                                    .requested = cli_number(size, "requested"),
                                    .rounding = cli_number(size, "rounding"),
                                    .holes = cli_number(size, "holes")};
}

static struct mmx_calls calls_of(const json_t *caller) {
    const json_t *calls = json_object_get(caller, "calls");
    return (struct mmx_calls){.allocations = cli_number(calls, "allocations"),
                              .reallocations = cli_number(calls, "reallocations"),
                              .frees = cli_number(calls, "frees"),
                              .failures = cli_number(calls, "failures"),
                              .allocated_bytes = cli_number(calls, "allocated_bytes")};
}

static struct mmx_holes restore_holes(const json_t *snapshot) {
    const json_t *rows = json_object_get(snapshot, "hole_sizes");
    struct mmx_holes holes = {.are_counted = json_is_array(rows),
                              .largest_bytes = cli_number(snapshot, "largest_hole")};
    foreach (row, rows) {
        size_t number = MIN(mmx_highest_bit(cli_number(row, "min_size") | 1), MMX_HOLE_ROWS - 1);
        holes.rows[number].count += cli_number(row, "count");
        holes.rows[number].bytes += cli_number(row, "bytes");
    }
    return holes;
}

static struct mmx_snapshot *
restore_snapshot(const json_t *saved, const struct mmx_settings *settings, cli_stacks *stacks) {
    struct mmx_snapshot *snapshot = g_new0(struct mmx_snapshot, 1);
    bool is_resident = g_str_equal(cli_string(saved, "basis"), "resident");
    snapshot->clock_ms = cli_number(saved, "time_ms");
    snapshot->exact = (struct mmx_exact){
        .is_present = is_resident,
        .is_approximate = is_resident && json_is_false(json_object_get(saved, "exact")),
        .absent_bytes = cli_number(saved, "not_resident"),
        .statistics_bytes = cli_number(saved, "statistics"),
        .process = {cli_number(saved, "rss"), cli_number(saved, "anonymous_rss")},
        .calls = calls_of(saved),
        .holes = restore_holes(saved)};
    struct mmx_totals *totals = &snapshot->totals;
    totals->requested = cli_part(saved, MMX_REQUESTED);
    totals->rounding = cli_part(saved, MMX_ROUNDING);
    totals->metadata = cli_part(saved, MMX_METADATA);
    totals->holes = cli_part(saved, MMX_HOLES);
    totals->cached = cli_part(saved, MMX_CACHED);
    totals->blocks = cli_number(saved, "blocks");
    totals->is_split_estimated =
        (settings->strategy == MMX_STRATEGY_BITMAP || settings->strategy == MMX_STRATEGY_GC) &&
        !is_resident && totals->blocks;
    const json_t *sizes = json_object_get(saved, "sizes");
    foreach (size, sizes) totals->sizes[totals->size_count++] = cli_restore_size(size);
    const json_t *sites = json_object_get(saved, "sites");
    if (stacks && settings->profile_bytes) snapshot->sites = cli_restore_sites(stacks, sites);
    return snapshot;
}

static struct mmx_thread_record *restore_threads(const json_t *threads) {
    struct mmx_thread_record *records = g_new0(struct mmx_thread_record, json_array_size(threads));
    foreach (thread, threads) {
        struct mmx_thread_record *record = &records[thread_index];
        record->id = cli_number(thread, "tid");
        record->calls = calls_of(thread);
        g_strlcpy(record->name, cli_string(thread, "name"), sizeof record->name);
        if (thread_index) record[-1].next = record;
    }
    return records;
}

static struct mmx_holding restore_holding(const json_t *holding) {
    return (struct mmx_holding){cli_number(holding, "held"), cli_number(holding, "used"),
                                cli_number(holding, "objects")};
}

static struct mmx_account_line *restore_accounts(const json_t *accounts) {
    struct mmx_account_line *lines = g_new(struct mmx_account_line, json_array_size(accounts));
    foreach (account, accounts)
        lines[account_index] = (struct mmx_account_line){
            .family = mmx_span_of(cli_string(account, "family")),
            .name = cli_string(account, "name"),
            .peak = restore_holding(json_object_get(account, "peak")),
            .last = restore_holding(json_object_get(account, "exit")),
            .held_at_heap_peak = cli_number(account, "held_at_heap_peak"),
            .collections = {cli_number(account, "collections"), cli_number(account, "pause_ns"),
                            cli_number(account, "longest_pause_ns")}};
    return lines;
}

static struct mmx_lost restore_lost(const json_t *lost) {
    return (struct mmx_lost){
        {cli_number(lost, "blocks"), cli_number(lost, "bytes")},
        {cli_number(lost, "indirect_blocks"), cli_number(lost, "indirect_bytes")}};
}

static struct mmx_leaks *restore_leaks(const json_t *report, const cli_stacks *stacks) {
    const json_t *saved = json_object_get(report, "leaks");
    const char *problem = json_string_value(json_object_get(report, "leaks_unknown"));
    if (!problem && !json_is_object(saved)) return NULL;
    struct mmx_leaks *leaks = g_new0(struct mmx_leaks, 1);
    leaks->problem = problem;
    leaks->lost = restore_lost(saved);
    leaks->reachable = (struct mmx_tally){cli_number(saved, "reachable_blocks"),
                                          cli_number(saved, "reachable_bytes")};
    const json_t *sizes = json_object_get(saved, "sizes");
    const json_t *sites = stacks ? json_object_get(saved, "sites") : NULL;
    foreach (size, sizes)
        leaks->sizes.rows[leaks->sizes.count++] = (struct mmx_leak_row){
            .block_bytes = cli_number(size, "block_size"), .lost = restore_lost(size)};
    foreach (site, sites)
        leaks->sites.rows[leaks->sites.count++] = (struct mmx_leak_row){
            .stack = stacks->stacks[cli_number(site, "stack")], .lost = restore_lost(site)};
    return leaks;
}

static struct mmx_report restore_outline(const json_t *saved) {
    const json_t *children = json_object_get(saved, "children");
    const json_t *others = json_object_get(saved, "other_threads");
    const json_t *timeline = json_object_get(saved, "timeline");
    int reason = mmx_spelling_find(mmx_span_of(cli_string(saved, "reason")), MMX_REASON_NAMES);
    struct mmx_report report = {
        .origin = {.program = cli_string(saved, "program"), .pid = cli_number(saved, "pid")},
        .reason = reason == MMX_NO_MEANING ? MMX_FOR_SIGNAL : (enum mmx_reason)reason,
        .number = cli_number(saved, "number"),
        .exit_status = json_is_number(json_object_get(saved, "exit_status"))
                           ? (int)MIN(cli_number(saved, "exit_status"), INT_MAX)
                           : MMX_STATUS_UNKNOWN,
        .refused_bytes = cli_number(saved, "refused"),
        .kernel_peak_bytes = cli_number(saved, "peak_rss"),
        .ended_threads = {cli_number(others, "count"), calls_of(others)},
        .children = {.programs = cli_number(children, "programs"),
                     .largest_bytes = cli_number(children, "largest_total")}};
    g_strlcpy(report.children.largest_program, cli_string(children, "largest_program"),
              sizeof report.children.largest_program);
    foreach (point, timeline)
        report.history.most_resident_bytes =
            MAX(report.history.most_resident_bytes, cli_number(point, "rss"));
    return report;
}

/* The step is saved rounded up to the alignment. Only the advice shows whether it was set. */
static void unround_step(struct mmx_settings *settings, const json_t *saved) {
    const json_t *advice = json_array_get(json_object_get(saved, "advice"), 0);
    if (settings->step.bytes == settings->align_bytes &&
        !strstr(cli_string(advice, "settings"), "MMX_STEP"))
        settings->step.bytes = 1;
}

/* The advice looks at the size classes, which the library makes from its global settings. */
static void build_classes(const struct mmx_settings *settings) {
    struct mmx_settings own = mmx_settings;
    mmx_settings = *settings;
    mmx_classes_build();
    mmx_settings = own;
}

static GString *write_text(const struct mmx_report *report) {
    for (size_t capacity = 64 * MMX_KIB;; capacity *= 8) {
        g_autofree char *buffer = g_malloc(capacity);
        struct mmx_text text = mmx_text_in(buffer, capacity);
        mmx_write_text(&text, report);
        if (!mmx_text_is_full(&text)) return g_string_new(buffer);
    }
}

static char *text_at(enum mmx_stats_level level, const json_t *saved) {
    const json_t *at_peak = json_object_get(saved, "peak"),
                 *at_exit = json_object_get(saved, "exit");
    struct mmx_settings settings;
    bool are_known = restore_settings(json_object_get(saved, "settings"), &settings);
    settings.stats = level;
    unround_step(&settings, saved);
    build_classes(&settings);
    g_autoptr(cli_stacks) stacks = cli_restore_stacks(saved);
    g_autofree struct mmx_snapshot *peak = restore_snapshot(at_peak, &settings, stacks);
    g_autofree struct mmx_snapshot *last =
        json_equal(at_peak, at_exit) ? NULL : restore_snapshot(at_exit, &settings, stacks);
    g_autofree struct mmx_thread_record *threads =
        restore_threads(json_object_get(saved, "threads"));
    const json_t *accounts = json_object_get(saved, "accounts");
    g_autofree struct mmx_account_line *lines = restore_accounts(accounts);
    g_autofree struct mmx_leaks *leaks = restore_leaks(saved, stacks);

    struct mmx_report report = restore_outline(saved);
    report.settings = &settings;
    report.history.peak = peak;
    report.history.last = last ? last : peak;
    report.threads = threads;
    report.leaks = leaks;
    report.accounts = (struct mmx_statement){lines, json_array_size(accounts)};
    report.profile = stacks ? &stacks->profile : NULL;
    GString *text = write_text(&report);
    if (!are_known && level != MMX_STATS_LINE)
        show_saved_settings(text, json_object_get(saved, "settings"));
    if (cli_number(saved, "killed_by")) show_killing(text, saved);
    return g_string_free(text, false);
}

/* The snapshots say whether there is more to print. */
char *cli_report_text(const json_t *report) {
    return text_at(MMX_STATS_SHORT, report);
}

char *cli_report_line(const json_t *report) {
    return text_at(MMX_STATS_LINE, report);
}
