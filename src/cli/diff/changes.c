#include "cli/diff/changes.h"
#include "cli/message.h"
#include "cli/reports/restore.h"
#include "cli/reports/stacks.h"

enum { SITE_DEPTH = 3 };

/* One of the two reports, as it is entered in a table of changes by label. */
struct side {
    const struct cli_figure *figure;
    const json_t *report, *snapshot;
    bool is_after;
    GHashTable *changes;
};

static struct cli_change *enter(const struct side *side, const char *label, size_t amount) {
    struct cli_change *change = g_hash_table_lookup(side->changes, label);
    if (!change) {
        change = g_memdup2(&(struct cli_change){.label = g_strdup(label)}, sizeof *change);
        g_hash_table_insert(side->changes, change->label, change);
    }
    *(side->is_after ? &change->after : &change->before) += (double)amount;
    return change;
}

/* `row` is a size or a site, which have no housekeeping or cache. */
static size_t amount_in(const struct side *side, const json_t *row) {
    unsigned own_parts = 1 << MMX_REQUESTED | 1 << MMX_ROUNDING | 1 << MMX_HOLES;
    return side->figure->parts ? cli_sum_of_parts(side->figure->parts & own_parts, row)
                               : cli_number(row, side->figure->name);
}

static void enter_parts(const struct side *side) {
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++)
        if (side->figure->parts >> part & 1)
            enter(side, cli_figures[1 + part].name, cli_part(side->snapshot, part));
}

static void enter_sizes(const struct side *side) {
    const json_t *sizes = json_object_get(side->snapshot, "sizes");
    foreach (saved, sizes) {
        struct mmx_size_totals size = cli_restore_size(saved);
        size.requested = 0; /* or the label would have the mean request, which may differ */
        bool is_class = json_object_get(saved, "min_size"); /* leaks have exact sizes */
        enter(side, (is_class ? mmx_size_label(&size, true) : cli_bytes(size.most_bytes)).text,
              amount_in(side, saved));
    }
}

/* Each of n blocks is sampled with a chance of samples / n, so the count is binomial. */
static double variance_of(const json_t *site, double amount) {
    double samples = (double)cli_number(site, "samples"),
           blocks = (double)cli_number(site, "blocks");
    return samples && samples < blocks ? amount * amount * (1 / samples - 1 / blocks) : 0;
}

/* By functions alone, since lines move from one build to the next. */
static void enter_sites(const struct side *side) {
    g_autoptr(cli_stacks) stacks = cli_restore_stacks(side->report);
    if (!stacks) return;
    g_autoptr(GString) label = g_string_new(NULL);
    const json_t *sites = json_object_get(side->snapshot, "sites");
    foreach (site, sites) {
        const struct mmx_stack *stack = stacks->stacks[cli_number(site, "stack")];
        size_t first = cli_count_wrappers(stacks, stack);
        g_string_assign(label, stack->depth ? "" : "(unknown)");
        for (size_t i = first; i < MIN(stack->depth, first + SITE_DEPTH); i++) {
            if (i > first) g_string_append(label, " < ");
            g_string_append(label, stacks->places[stack->frames[i]].name);
        }
        size_t amount = amount_in(side, site);
        enter(side, label->str, amount)->variance += variance_of(site, (double)amount);
    }
}

static void free_change(void *change) {
    g_free(((struct cli_change *)change)->label);
    g_free(change);
}

static int compare_changes(const void *one, const void *other) {
    const struct cli_change *a = *(void *const *)one, *b = *(void *const *)other;
    double of_a = ABS(a->after - a->before), of_b = ABS(b->after - b->before);
    return of_a == of_b ? strcmp(a->label, b->label) : of_a > of_b ? -1 : 1;
}

static GPtrArray *changes_by(const struct cli_comparison *comparison,
                             void (*enter_side)(const struct side *)) {
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    for (int is_after = 0; is_after < 2; is_after++) {
        const json_t *report = is_after ? comparison->after : comparison->before;
        enter_side(&(struct side){comparison->figure, report,
                                  json_object_get(report, comparison->moment), is_after, by_label});
    }
    GPtrArray *changes = g_ptr_array_new_with_free_func(free_change);
    g_autoptr(GList) all = g_hash_table_get_values(by_label);
    for (const GList *at = all; at; at = at->next) {
        struct cli_change *change = at->data;
        change->before == change->after ? free_change(change) : g_ptr_array_add(changes, change);
    }
    g_ptr_array_sort(changes, compare_changes);
    return changes;
}

GPtrArray *cli_changes_by_part(const struct cli_comparison *comparison) {
    return changes_by(comparison, enter_parts);
}

GPtrArray *cli_changes_by_size(const struct cli_comparison *comparison) {
    return changes_by(comparison, enter_sizes);
}

static bool has_profile(const json_t *report) {
    return json_is_object(json_object_get(report, "profile"));
}

GPtrArray *cli_changes_by_site(const struct cli_comparison *comparison) {
    if (!has_profile(comparison->after) || (comparison->before && !has_profile(comparison->before)))
        return g_ptr_array_new();
    return changes_by(comparison, enter_sites);
}

bool cli_have_same_basis(const json_t *before, const json_t *after) {
    return g_str_equal(cli_string(json_object_get(before, "peak"), "basis"),
                       cli_string(json_object_get(after, "peak"), "basis"));
}

static void warn_of_settings(const json_t *before, const json_t *after) {
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)after, name, value) {
        if (!json_object_get(before, name)) continue; /* from another release */
        g_autofree char *old = cli_show_setting(json_object_get(before, name));
        g_autofree char *new = cli_show_setting(value);
        g_autofree char *variable = g_ascii_strup(name, -1);
        if (!g_str_equal(old, new))
            cli_warn("the settings differ: MMX_%.40s was %.40s and is %.40s", variable, old, new);
    }
}

static bool has_names(const json_t *report) {
    const json_t *frames = json_object_get(json_object_get(report, "profile"), "frames");
    foreach (frame, frames)
        if (*cli_string(frame, "name") || *cli_string(frame, "file")) return true;
    return false;
}

void cli_warn_of_differences(const json_t *before, const json_t *after) {
    g_autofree char *old = cli_command_of(before);
    g_autofree char *new = cli_command_of(after);
    if (!g_str_equal(old, new)) cli_warn("the commands differ: %.200s, and then %.200s", old, new);
    warn_of_settings(json_object_get(before, "settings"), json_object_get(after, "settings"));
    if (!cli_have_same_basis(before, after))
        cli_warn("one report counts resident memory (MMX_STATS=full) and the other held memory");
    if (has_profile(before) && has_profile(after) && has_names(before) != has_names(after))
        cli_warn("only one report has the symbols that mmx run adds, so call sites may not match");
}
