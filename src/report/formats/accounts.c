/* The text report's table of pools, regions and the other named owners. */
#include "base/bits.h"
#include "report/formats/listings.h"

enum { SHORT_ROWS = 12, FULL_ROWS = 50, NS_PER_US = 1000 };

static bool precedes(const struct mmx_account_line *one, const struct mmx_account_line *other) {
    return one->peak.held_bytes == other->peak.held_bytes
               ? one < other
               : one->peak.held_bytes > other->peak.held_bytes;
}

/* The largest first; NULL starts and ends the walk. */
static const struct mmx_account_line *next_line(const struct mmx_statement *statement,
                                                const struct mmx_account_line *previous) {
    const struct mmx_account_line *next = NULL;
    for (size_t i = 0; i < statement->count; i++) {
        const struct mmx_account_line *line = &statement->lines[i];
        if ((!previous || precedes(previous, line)) && (!next || precedes(line, next))) next = line;
    }
    return next;
}

static void add_title(struct mmx_text *text, const struct mmx_account_line *line) {
    mmx_text_add_untrusted(text, line->family);
    if (!*line->name) return;
    mmx_text_add_char(text, ' ');
    mmx_text_add_untrusted(text, mmx_span_of(line->name));
}

static void add_holding(struct mmx_text *text, const struct mmx_holding *holding,
                        struct mmx_unit_of_size unit) {
    mmx_text_add(text, " %7s %7s %10s", mmx_tenths(holding->held_bytes, unit, false).text,
                 mmx_tenths(holding->used_bytes, unit, false).text,
                 mmx_grouped(holding->objects).text);
}

static struct mmx_cell pause_cell(size_t pause_ns) {
    return mmx_decimal(pause_ns / NS_PER_US, 3, false, " ms");
}

static void add_collections(struct mmx_text *text, const struct mmx_account_line *line) {
    const struct mmx_collections *collections = &line->collections;
    add_title(text, line);
    mmx_text_add(text, ": %s collection%s paused for %s in all, at most %s.\n",
                 mmx_grouped(collections->count).text, collections->count == 1 ? "" : "s",
                 pause_cell(collections->pause_ns).text,
                 pause_cell(collections->longest_pause_ns).text);
}

void mmx_list_accounts(struct mmx_text *text, const struct mmx_report *report, const char *moment) {
    const struct mmx_statement *statement = &report->accounts;
    const struct mmx_account_line *line = next_line(statement, NULL);
    if (!line) return;
    struct mmx_unit_of_size unit = mmx_unit_for(line->peak.held_bytes);
    mmx_text_add(text, "\nBy name (%s) %13s %26s  at heap's\n", unit.name, "own peak", moment);
    for (int half = 0; half < 2; half++)
        mmx_text_add(text, " %7s %7s %10s", "held", "in use", "objects");
    mmx_text_add(text, " peak, held  family and name\n");
    size_t most_rows = report->history.peak->exact.is_present ? FULL_ROWS : SHORT_ROWS;
    for (size_t row = 0; line && row < most_rows; row++, line = next_line(statement, line)) {
        add_holding(text, &line->peak, unit);
        add_holding(text, &line->last, unit);
        mmx_text_add(text, " %10s  ", mmx_tenths(line->held_at_heap_peak, unit, false).text);
        add_title(text, line);
        mmx_text_add_char(text, '\n');
    }
    if (line)
        mmx_text_add(text, "  and %s more, which JSON lists\n",
                     mmx_grouped(statement->count - most_rows).text);
    for (size_t i = 0, rows = 0; i < statement->count && rows < most_rows; i++) {
        if (!statement->lines[i].collections.count) continue;
        add_collections(text, &statement->lines[i]);
        rows++;
    }
}
