/* Prometheus's text format, for a collector that reads files. */
#include "base/clock.h"
#include "report/formats/formats.h"
#include "report/formats/quoting.h"

struct writer {
    struct mmx_text *text;
    const struct mmx_origin *origin;
    const char *metric;
};

static void begin_metric(struct writer *writer, const char *name, const char *type,
                         const char *help) {
    writer->metric = name;
    mmx_text_add(writer->text, "# HELP mmx_%s %s\n# TYPE mmx_%s %s\n", name, help, name, type);
}

/* A collector refuses two files that hold the same series, so each names its process. */
static void begin_series(const struct writer *writer) {
    mmx_text_add(writer->text, "mmx_%s{program=", writer->metric);
    mmx_add_label_value(writer->text, mmx_span_of(writer->origin->program));
    mmx_text_add(writer->text, ",pid=\"%zu\"", writer->origin->pid);
}

static void add_label(const struct writer *writer, const char *name, struct mmx_span value) {
    mmx_text_add(writer->text, ",%s=", name);
    mmx_add_label_value(writer->text, value);
}

static void add_series(const struct writer *writer, const char *label, struct mmx_span label_value,
                       size_t value) {
    begin_series(writer);
    if (label) add_label(writer, label, label_value);
    mmx_text_add(writer->text, "} %zu\n", value);
}

static void add_gauge(struct writer *writer, const char *name, const char *help, size_t value) {
    begin_metric(writer, name, "gauge", help);
    add_series(writer, NULL, (struct mmx_span){0}, value);
}

static void add_parts(struct writer *writer, const char *name, const char *help,
                      const struct mmx_snapshot *snapshot) {
    struct mmx_parts parts = mmx_parts_of(&snapshot->totals);
    begin_metric(writer, name, "gauge", help);
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++)
        add_series(writer, "part", mmx_part_name(part), parts.bytes[part]);
}

static void add_info(struct writer *writer, const struct mmx_settings *settings) {
    begin_metric(writer, "info", "gauge", "The library's version and main settings.");
    begin_series(writer);
    add_label(writer, "version", mmx_span_of(PACKAGE_VERSION));
    add_label(writer, "strategy", mmx_spelling_of((int)settings->strategy, MMX_STRATEGY_NAMES));
    add_label(writer, "stats", mmx_spelling_of((int)settings->stats, MMX_STATS_NAMES));
    mmx_text_add(writer->text, "} 1\n");
}

static void add_exact(struct writer *writer, const struct mmx_exact *exact) {
    add_gauge(writer, "not_resident_bytes", "Bytes requested but untouched or swapped out.",
              exact->absent_bytes);
    if (exact->process.resident_bytes)
        add_gauge(writer, "process_resident_bytes", "The RSS of the whole process.",
                  exact->process.resident_bytes);
    begin_metric(writer, "calls_total", "counter", "Calls to the allocator, by kind.");
    add_series(writer, "kind", mmx_span_of("allocation"), exact->calls.allocations);
    add_series(writer, "kind", mmx_span_of("reallocation"), exact->calls.reallocations);
    add_series(writer, "kind", mmx_span_of("free"), exact->calls.frees);
    add_series(writer, "kind", mmx_span_of("failure"), exact->calls.failures);
    begin_metric(writer, "allocated_bytes_total", "counter", "Bytes requested so far.");
    add_series(writer, NULL, (struct mmx_span){0}, exact->calls.allocated_bytes);
}

/* Names that differ only in what a label cannot hold must still be separate series. */
static void begin_account(const struct writer *writer, const struct mmx_account_line *line,
                          size_t index) {
    begin_series(writer);
    add_label(writer, "family", line->family);
    add_label(writer, "name", mmx_span_of(line->name));
    if (!mmx_is_fit_for_label(mmx_span_of(line->name)))
        mmx_text_add(writer->text, ",index=\"%zu\"", index);
    mmx_text_add(writer->text, "} ");
}

/* The figure lies at `offset` in each line. */
static void add_account_series(const struct writer *writer, const struct mmx_statement *statement,
                               size_t offset, unsigned decimals) {
    bool is_of_collectors = offset >= offsetof(struct mmx_account_line, collections);
    for (const struct mmx_account_line *line = statement->lines;
         line < statement->lines + statement->count; line++) {
        if (is_of_collectors && !line->collections.count) continue;
        begin_account(writer, line, (size_t)(line - statement->lines));
        mmx_text_add_decimal(writer->text, *(const size_t *)((const char *)line + offset),
                             decimals);
        mmx_text_add_char(writer->text, '\n');
    }
}

#define ADD_FIGURE(figure, decimals, name, type, help)                                             \
    (begin_metric(writer, "account_" name, type, help),                                            \
     add_account_series(writer, statement, offsetof(struct mmx_account_line, figure), decimals))

static void add_accounts(struct writer *writer, const struct mmx_statement *statement) {
    ADD_FIGURE(last.held_bytes, 0, "held_bytes", "gauge", "What a pool or other owner holds.");
    ADD_FIGURE(last.used_bytes, 0, "used_bytes", "gauge", "The part of that which is in use.");
    ADD_FIGURE(last.objects, 0, "objects", "gauge", "Its live objects.");
    ADD_FIGURE(peak.held_bytes, 0, "peak_held_bytes", "gauge", "The most that it has held.");
    ADD_FIGURE(peak.used_bytes, 0, "peak_used_bytes", "gauge", "The most that it has had in use.");
    ADD_FIGURE(peak.objects, 0, "peak_objects", "gauge", "The most objects that it has had.");
    ADD_FIGURE(collections.count, 0, "collections_total", "counter", "A collector's collections.");
    ADD_FIGURE(collections.pause_ns, 9, "pause_seconds_total", "counter", "Their pauses.");
    ADD_FIGURE(collections.longest_pause_ns, 9, "longest_pause_seconds", "gauge",
               "The longest of them.");
}

void mmx_write_prometheus(struct mmx_text *text, const struct mmx_report *report) {
    struct writer writer = {text, &report->origin, NULL};
    const struct mmx_snapshot *last = report->history.last;
    add_info(&writer, report->settings);
    add_gauge(&writer, "running", "1, or 0 in the report at exit.", report->reason != MMX_FOR_EXIT);
    add_gauge(&writer, "report_timestamp_seconds", "When this report was made.",
              mmx_clock_unix_ms() / 1000);
    add_parts(&writer, "heap_bytes", "The heap now. The parts add up to its size.", last);
    add_parts(&writer, "heap_peak_bytes", "The heap when it was largest.", report->history.peak);
    add_gauge(&writer, "live_blocks", "Blocks allocated and not freed.", last->totals.blocks);
    if (report->settings->limit_bytes != MMX_NEVER) {
        add_gauge(&writer, "limit_bytes", "MMX_LIMIT.", report->settings->limit_bytes);
        add_gauge(&writer, "limit_reached", "1 once MMX_LIMIT has refused a request.",
                  report->refused_bytes != 0);
    }
    if (last->exact.is_present) add_exact(&writer, &last->exact);
    if (report->accounts.count) add_accounts(&writer, &report->accounts);
}
