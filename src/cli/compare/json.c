/* The members are listed in docs/command.md. */
#include "cli/compare/comparison.h"
#include "cli/output.h"
#include <jansson.h>

enum { FORMAT_VERSION = 1, SIGNIFICANT_DIGITS = 12 };

static json_t *text(const char *string) {
    g_autofree char *valid = string ? g_utf8_make_valid(string, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *texts(char *const *strings, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, text(strings[i]));
    return array;
}

static json_t *whole(double number) {
    return json_integer((json_int_t)number);
}

static json_t *figure(struct cli_range range, enum cli_standing standing, json_t *number(double)) {
    static const char *const standings[] = {
        [CLI_BEHIND] = "behind", [CLI_TIED] = "tied", [CLI_AHEAD] = "best"};
    return json_pack("{so so so ss}", "value", number(range.typical), "min", number(range.least),
                     "max", number(range.most), "standing", standings[standing]);
}

static json_t *parts_of(const struct cli_result *result) {
    json_t *parts = json_object();
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++) {
        struct mmx_span name = mmx_part_name(part);
        json_object_setn_new(parts, name.start, name.length,
                             json_integer((json_int_t)result->parts.bytes[part]));
    }
    return parts;
}

static json_t *runs_of(const struct cli_result *result) {
    json_t *runs = json_array();
    for (guint i = 0; i < result->runs->len; i++) {
        const struct cli_trial *trial = &g_array_index(result->runs, struct cli_trial, i);
        json_array_append_new(runs,
                              json_pack("{sf so so}", "seconds", trial->seconds, "peak_rss",
                                        whole(trial->rss_bytes), "output", text(trial->kept_path)));
    }
    return runs;
}

static json_t *candidate_of(const struct cli_comparison *comparison,
                            const struct cli_result *result) {
    const struct cli_candidate *candidate = result->candidate;
    g_autofree char *line = cli_line_to_paste(comparison, result);
    json_t *object = json_pack(
        "{so so so so so so sb so}", "name", text(candidate->name), "library",
        text(candidate->library), "variables",
        texts((char **)candidate->variables->pdata, candidate->variables->len), "line", text(line),
        "failure", text(result->failure), "last_words", text(result->last_words), "changes_output",
        result->changes_output, "runs", runs_of(result));
    if (result->failure) return object;
    json_object_set_new(object, "seconds", figure(result->seconds, result->speed, json_real));
    json_object_set_new(object, "peak_rss", figure(result->rss_bytes, result->size, whole));
    if (result->has_parts) json_object_set_new(object, "parts", parts_of(result));
    return object;
}

static json_t *name_of(const struct cli_result *result) {
    return text(result ? result->candidate->name : NULL);
}

void cli_save_comparison(const struct cli_comparison *comparison, const char *path) {
    const struct cli_method *method = &comparison->method;
    json_t *candidates = json_array();
    for (size_t i = 0; i < comparison->count; i++)
        json_array_append_new(candidates, candidate_of(comparison, &comparison->results[i]));
    json_auto_t *all =
        json_pack("{si so s{si si ss sf sb} sb so so so}", "comparison", FORMAT_VERSION, "command",
                  texts(comparison->command, g_strv_length(comparison->command)), "method", "runs",
                  method->rounds, "repeat", method->runs_in_a_row, "time",
                  method->takes_best_time ? "best" : "median", "pause", method->pause_seconds,
                  "no_huge_pages", method->denies_huge_pages, "output_varies",
                  comparison->output_varies, "for_speed", name_of(comparison->fastest),
                  "for_memory", name_of(comparison->smallest), "candidates", candidates);
    g_autofree char *dump =
        json_dumps(all, JSON_INDENT(1) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    g_autofree char *lines = g_strconcat(dump, "\n", NULL);
    cli_write_file(path, lines, strlen(lines));
}
