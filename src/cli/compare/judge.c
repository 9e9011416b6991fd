#include "cli/compare/comparison.h"
#include "cli/terminal.h"
#include <stdlib.h>

/* Ranges that come this close are a tie too: RSS can repeat to the page, yet shift with the
 * environment. */
#define TIE_MARGIN 1.01

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Sorts the values. */
static struct cli_range range_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return (struct cli_range){(values[(count - 1) / 2] + values[count / 2]) / 2, values[0],
                              values[count - 1]};
}

static void summarise(struct cli_result *result, const char *digest, bool takes_best_time) {
    size_t count = result->runs->len;
    if (!count) return;
    g_autofree double *seconds = g_new(double, count);
    g_autofree double *rss_bytes = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        const struct cli_trial *trial = &g_array_index(result->runs, struct cli_trial, i);
        seconds[i] = trial->seconds;
        rss_bytes[i] = trial->rss_bytes;
        result->changes_output |= g_strcmp0(trial->digest, digest) != 0;
    }
    result->seconds = range_of(seconds, count);
    result->rss_bytes = range_of(rss_bytes, count);
    if (takes_best_time) result->seconds.typical = result->seconds.least;
}

enum measure { TIME, MEMORY };

static const struct cli_range *range_in(const struct cli_result *result, enum measure measure) {
    return measure == TIME ? &result->seconds : &result->rss_bytes;
}

static enum cli_standing *standing_in(struct cli_result *result, enum measure measure) {
    return measure == TIME ? &result->speed : &result->size;
}

static bool ties(const struct cli_result *result, const struct cli_result *best,
                 enum measure measure) {
    return range_in(result, measure)->least <= range_in(best, measure)->most * TIE_MARGIN;
}

/* The sound result with the least of `measure`; if `leader` is given, among those that tie with it
 * in the other measure. */
static struct cli_result *least(const struct cli_comparison *comparison, enum measure measure,
                                const struct cli_result *leader) {
    struct cli_result *best = NULL;
    for (struct cli_result *result = comparison->results;
         result < comparison->results + comparison->count; result++) {
        if (!cli_is_sound(result) || (leader && !ties(result, leader, !measure))) continue;
        if (!best || range_in(result, measure)->typical < range_in(best, measure)->typical)
            best = result;
    }
    return best;
}

/* Marks who leads in `measure`, and returns the one to use. A tie goes to the other measure, and a
 * tie in both to the earlier candidate, so that noise recommends no change. */
static const struct cli_result *choose(struct cli_comparison *comparison, enum measure measure) {
    struct cli_result *leader = least(comparison, measure, NULL);
    if (!leader) return NULL;
    const struct cli_result *all_rounder = least(comparison, !measure, leader), *chosen = NULL;
    *standing_in(leader, measure) = CLI_AHEAD;
    for (struct cli_result *result = comparison->results;
         result < comparison->results + comparison->count; result++) {
        if (!cli_is_sound(result) || !ties(result, leader, measure)) continue;
        if (result != leader)
            *standing_in(leader, measure) = *standing_in(result, measure) = CLI_TIED;
        if (!chosen && ties(result, all_rounder, !measure)) chosen = result;
    }
    return chosen;
}

void cli_judge(struct cli_comparison *comparison) {
    struct cli_result *results = comparison->results;
    const char *digest = g_array_index(results[0].runs, struct cli_trial, 0).digest;
    for (size_t i = 0; i < comparison->count; i++)
        summarise(&results[i], digest, comparison->method.takes_best_time);
    comparison->output_varies = results[0].changes_output;
    for (size_t i = 0; comparison->output_varies && i < comparison->count; i++)
        results[i].changes_output = false;
    comparison->fastest = choose(comparison, TIME);
    comparison->smallest = choose(comparison, MEMORY);
}

char *cli_line_to_paste(const struct cli_comparison *comparison, const struct cli_result *result) {
    g_autofree char *prefix = cli_candidate_prefix(result->candidate);
    g_autofree char *command = cli_shell_words(comparison->command);
    return g_strconcat(prefix, command, NULL);
}
