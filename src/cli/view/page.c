/* Gives the scripts in page/ their data. Only members that the schema has checked go in. */
#include "cli/view/page.h"
#include "cli/reports/names.h"
#include "cli/reports/restore.h"
#include "cli/reports/stacks.h"
#include "cli/terminal.h"

#define DATA_MARK "@DATA@"

static json_t *shown(const char *text) {
    g_autofree char *printable = cli_printable(text);
    return json_string(printable);
}

static json_t *shown_command(const json_t *report) {
    g_autofree char *command = cli_command_of(report);
    return shown(command);
}

static json_t *number(size_t value) {
    return json_integer((json_int_t)value);
}

/* `names` ends with NULL. */
static json_t *numbers_of(const json_t *object, const char *const *names) {
    json_t *copy = json_object();
    for (; *names; names++) json_object_set_new(copy, *names, number(cli_number(object, *names)));
    return copy;
}

static json_t *point_data(const json_t *point) {
    return numbers_of(point, (const char *[]){"time_ms", "requested", "rounding", "metadata",
                                              "holes", "cached", "total", "rss", NULL});
}

static json_t *snapshot_data(const json_t *snapshot) {
    json_t *data = point_data(snapshot), *rows = json_array();
    const json_t *sizes = json_object_get(snapshot, "sizes");
    bool is_exact = g_str_equal(cli_string(snapshot, "basis"), "resident");
    foreach (saved, sizes) {
        struct mmx_size_totals size = cli_restore_size(saved);
        json_t *row = numbers_of(saved, (const char *[]){"block_size", "blocks", "requested",
                                                         "rounding", "holes", NULL});
        json_object_set_new(row, "label", shown(mmx_size_label(&size, is_exact).text));
        json_array_append_new(rows, row);
    }
    json_object_set_new(data, "sizes", rows);
    json_object_set(data, "heap_map", json_object_get(snapshot, "heap_map"));
    return data;
}

static json_t *sites_data(const json_t *sites) {
    static const char *const columns[] = {"stack", "blocks", "requested", "rounding", "holes"};
    json_t *rows = json_array();
    foreach (site, sites) {
        json_t *row = json_array();
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            json_array_append_new(row, number(cli_number(site, columns[i])));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *profile_data(const json_t *report) {
    g_autoptr(cli_stacks) stacks = cli_restore_stacks(report);
    /* Without samples, the stacks are only those of leaks. */
    if (!stacks || !cli_number(json_object_get(report, "settings"), "profile")) return json_null();
    json_t *names = json_array(), *labels = json_array();
    json_t *lists = json_array(), *wrappers = json_array();
    for (size_t i = 0; i < stacks->profile.frame_count; i++) {
        json_array_append_new(names, shown(stacks->places[i].name));
        json_array_append_new(labels, shown(stacks->places[i].label));
    }
    for (size_t i = 0; i < stacks->count; i++) {
        const struct mmx_stack *stack = stacks->stacks[i];
        json_t *frames = json_array();
        for (size_t at = 0; at < stack->depth; at++)
            json_array_append_new(frames, number(stack->frames[at]));
        json_array_append_new(lists, frames);
        json_array_append_new(wrappers, number(cli_count_wrappers(stacks, stack)));
    }
    return json_pack(
        "{so so so so so so so so}", "names", names, "labels", labels, "stacks", lists, "wrappers",
        wrappers, "distance", number(cli_number(json_object_get(report, "settings"), "profile")),
        "peak", sites_data(json_object_get(json_object_get(report, "peak"), "sites")), "exit",
        sites_data(json_object_get(json_object_get(report, "exit"), "sites")), "allocated",
        sites_data(json_object_get(json_object_get(report, "profile"), "allocated")));
}

static json_t *accounts_data(const json_t *accounts) {
    static const char *const figures[] = {"held", "used", "objects", NULL};
    json_t *rows = json_array();
    foreach (account, accounts) {
        json_t *row = numbers_of(account, (const char *[]){"held_at_heap_peak", "collections",
                                                           "pause_ns", "longest_pause_ns", NULL});
        json_object_set_new(row, "family", shown(cli_string(account, "family")));
        json_object_set_new(row, "name", shown(cli_string(account, "name")));
        json_object_set_new(row, "peak", numbers_of(json_object_get(account, "peak"), figures));
        json_object_set_new(row, "exit", numbers_of(json_object_get(account, "exit"), figures));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* `stacks` is NULL for the rows of sizes. */
static json_t *leak_rows(const json_t *rows, cli_stacks *stacks) {
    json_t *data = json_array();
    foreach (row, rows) {
        json_t *item = numbers_of(row, (const char *[]){"blocks", "bytes", "indirect_bytes", NULL});
        g_autoptr(GString) label = g_string_new(NULL);
        const struct mmx_stack *stack = stacks ? stacks->stacks[cli_number(row, "stack")] : NULL;
        for (size_t at = stack ? cli_count_wrappers(stacks, stack) : 0; stack && at < stack->depth;
             at++)
            g_string_append_printf(label, "%s%s", label->len ? " < " : "",
                                   stacks->places[stack->frames[at]].label);
        json_object_set_new(item, "site", shown(label->str));
        json_object_set_new(item, "block_size", number(cli_number(row, "block_size")));
        json_array_append_new(data, item);
    }
    return data;
}

static json_t *leaks_data(const json_t *report) {
    const json_t *leaks = json_object_get(report, "leaks");
    if (!json_is_object(leaks)) return json_null();
    g_autoptr(cli_stacks) stacks = cli_restore_stacks(report);
    json_t *data = numbers_of(
        leaks, (const char *[]){"blocks", "bytes", "reachable_blocks", "reachable_bytes", NULL});
    json_object_set_new(data, "sizes", leak_rows(json_object_get(leaks, "sizes"), NULL));
    json_object_set_new(data, "sites",
                        leak_rows(stacks ? json_object_get(leaks, "sites") : NULL, stacks));
    return data;
}

static json_t *process_data(const json_t *report) {
    json_t *data = point_data(json_object_get(report, "peak"));
    json_object_set_new(data, "pid", number(cli_number(report, "pid")));
    json_object_set_new(data, "last", number(cli_number(json_object_get(report, "exit"), "total")));
    json_object_set_new(data, "host", shown(cli_string(report, "host")));
    g_autofree char *command = cli_brief_command_of(report);
    json_object_set_new(data, "command", shown(command));
    return data;
}

/* The first line of the text says who ran, how it ended, and with which settings. */
static json_t *origin_data(const json_t *report, const char *text) {
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    g_autofree char *origin =
        g_strdup_printf("%s; on %s", line + strlen("mmx: "), cli_string(report, "host"));
    return shown(origin);
}

static json_t *advice_data(const json_t *report) {
    const json_t *advice = json_array_get(json_object_get(report, "advice"), 0);
    g_autofree char *text = g_strdup(cli_string(advice, "text"));
    return shown(g_strdelimit(text, "\n", ' '));
}

static json_t *page_data(const json_t *ranked) {
    const json_t *report = json_array_get(ranked, 0), *peak = json_object_get(report, "peak");
    const json_t *timeline = json_object_get(report, "timeline");
    json_t *data = json_object(), *processes = json_array(), *points = json_array();
    foreach (process, ranked) json_array_append_new(processes, process_data(process));
    foreach (point, timeline) json_array_append_new(points, point_data(point));
    g_autofree char *text = cli_report_text(report);

    json_object_set_new(data, "processes", processes);
    json_object_set_new(data, "program", shown(cli_string(report, "program")));
    json_object_set_new(data, "command", shown_command(report));
    json_object_set_new(data, "origin", origin_data(report, text));
    json_object_set_new(data, "has_exited", json_boolean(cli_has_exited(report)));
    json_object_set_new(data, "basis", shown(cli_string(peak, "basis")));
    json_object_set(data, "is_exact", json_object_get(peak, "exact"));
    json_object_set_new(data, "advice", advice_data(report));
    json_object_set_new(data, "text", json_string(text));
    json_object_set_new(data, "peak", snapshot_data(peak));
    json_object_set_new(data, "exit", snapshot_data(json_object_get(report, "exit")));
    json_object_set_new(data, "timeline", points);
    json_object_set_new(data, "accounts", accounts_data(json_object_get(report, "accounts")));
    json_object_set_new(data, "leaks", leaks_data(report));
    json_object_set_new(data, "profile", profile_data(report));
    return data;
}

/* JSON has '<' only within strings. Without it, nothing can end the element or start a comment. */
static int add_escaped(const char *bytes, size_t length, void *page) {
    for (size_t i = 0; i < length; i++)
        bytes[i] == '<' ? g_string_append(page, "\\u003c") : g_string_append_c(page, bytes[i]);
    return 0;
}

char *cli_view_page(const json_t *ranked) {
    const char *template = (const char *)cli_page_template, *mark = strstr(template, DATA_MARK);
    GString *page = g_string_new_len(template, mark - template);
    json_auto_t *data = page_data(ranked);
    json_dump_callback(data, add_escaped, page, JSON_COMPACT);
    g_string_append(page, mark + strlen(DATA_MARK));
    return g_string_free(page, false);
}
