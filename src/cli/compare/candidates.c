#include "cli/compare/candidates.h"
#include "cli/compare/takeover.h"
#include "cli/message.h"
#include "cli/preload.h"
#include "cli/settings.h"
#include "cli/terminal.h"

enum { CANDIDATES_MAX = 256 };

/* Some programs are linked with another malloc, so glibc's too has to be a preload. */
static const struct {
    const char *name, *library;
    bool is_tried_unasked;
} known[] = {
    {"system", NULL, true},
    {"glibc", "libc.so.6", false},
    {"jemalloc", "libjemalloc.so.2", true},
    {"tcmalloc", "libtcmalloc_minimal.so.4", true},
    {"mimalloc", "libmimalloc.so.2", true},
};

/* Ways to cut holes, cached memory, untouched pages and half-empty classes. */
static const struct {
    enum mmx_setting setting;
    const char *value;
} usual_changes[] = {
    {MMX_SETTING_STRATEGY, "best-fit"}, {MMX_SETTING_SMALL_MAX, "0"}, {MMX_SETTING_RELEASE_MS, "0"},
    {MMX_SETTING_HUGEPAGES, "off"},     {MMX_SETTING_STEP, "12.5%"},
};

static struct cli_candidate make(const char *name, const char *library) {
    return (struct cli_candidate){g_strdup(name), g_strdup(library), g_ptr_array_new(), false};
}

/* The loader looks for a bare name; but a file of that name here is more likely what is meant. */
static struct cli_candidate of_library(const char *name, const char *word, const char *libmmx) {
    if (g_str_equal(word, "mmx")) return make(name, cli_find_library(libmmx));
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(word, known[i].name)) return make(name, known[i].library);
    if (!*word) cli_fail("the name of a library is empty");
    bool is_path = strchr(word, '/') || g_file_test(word, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = is_path ? cli_preloadable_path(word) : NULL;
    return make(name, path ? path : word);
}

static void add(GArray *candidates, struct cli_candidate candidate) {
    if (candidates->len == CANDIDATES_MAX) cli_fail("more than %d candidates", CANDIDATES_MAX);
    for (guint i = 0; i < candidates->len; i++)
        if (g_str_equal(candidate.name, g_array_index(candidates, struct cli_candidate, i).name))
            cli_fail("two candidates are named %s", candidate.name);
    g_auto(GStrv) environment = cli_candidate_environment(&candidate);
    g_autofree char *caution = NULL;
    cli_check_settings(environment, &caution);
    if (caution) cli_warn("%s", caution);
    g_array_append_val(candidates, candidate);
}

/* The items of comma-separated lists. */
static char **items_of(const GPtrArray *lists) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (guint i = 0; i < lists->len; i++) {
        g_auto(GStrv) items = g_strsplit(lists->pdata[i], ",", -1);
        for (char **item = items; *item; item++)
            if (!*g_strstrip(*item)) cli_fail("'%s' has an empty item", (char *)lists->pdata[i]);
        g_strv_builder_addv(all, (const char **)items);
    }
    return g_strv_builder_end(all);
}

static struct cli_candidate varied(const struct cli_candidate *base, enum mmx_setting setting,
                                   const char *value) {
    struct cli_candidate candidate = *base;
    candidate.name = g_strdup_printf("%s %s=%s", base->name, cli_setting_option(setting), value);
    candidate.variables = g_ptr_array_copy(base->variables, NULL, NULL);
    g_ptr_array_add(candidate.variables, cli_setting_entry(setting, value));
    return candidate;
}

/* Counts through the combinations like an odometer, whose last wheel turns fastest. */
static void add_combinations(GArray *candidates, const struct cli_candidate *plain) {
    char **values[MMX_SETTING_COUNT];
    size_t at[MMX_SETTING_COUNT] = {0};
    for (int i = 0; i < MMX_SETTING_COUNT; i++)
        values[i] = cli_setting_values(i) ? items_of(cli_setting_values(i)) : NULL;
    for (int wheel = 0; wheel >= 0;) {
        struct cli_candidate candidate = *plain;
        for (int i = 0; i < MMX_SETTING_COUNT; i++)
            if (values[i]) candidate = varied(&candidate, i, values[i][at[i]]);
        add(candidates, candidate);
        for (wheel = MMX_SETTING_COUNT - 1; wheel >= 0; at[wheel--] = 0)
            if (values[wheel] && values[wheel][++at[wheel]]) break;
    }
    for (int i = 0; i < MMX_SETTING_COUNT; i++) g_strfreev(values[i]);
}

static void add_libmmx(GArray *candidates, const char *libmmx, bool with_usual_changes) {
    struct cli_candidate plain = of_library("mmx", "mmx", libmmx);
    plain.has_parts = true;
    g_ptr_array_add(plain.variables, cli_setting_entry(MMX_SETTING_STATS, "off"));
    add_combinations(candidates, &plain);
    for (size_t i = 0; with_usual_changes && i < G_N_ELEMENTS(usual_changes); i++)
        add(candidates, varied(&plain, usual_changes[i].setting, usual_changes[i].value));
}

static void add_named(GArray *candidates, const char *definition, const char *libmmx) {
    g_auto(GStrv) halves = g_strsplit(definition, "=", 2);
    if (!*halves[0] || !halves[1] || !*halves[1])
        cli_fail("'%s' is not of the form NAME=LIBRARY[,VARIABLE=VALUE...]", definition);
    g_auto(GStrv) items = g_strsplit(halves[1], ",", -1);
    struct cli_candidate candidate = of_library(halves[0], items[0], libmmx);
    GPtrArray *variables = candidate.variables;
    for (char **item = items + 1; *item; item++) {
        if (**item != '=' && strchr(*item, '=')) {
            g_ptr_array_add(variables, g_strdup(*item));
            continue;
        }
        if (!variables->len) cli_fail("in '%s', '%s' is not VARIABLE=VALUE", definition, *item);
        /* The value has commas of its own, as jemalloc's MALLOC_CONF does. */
        g_autofree char *start = g_ptr_array_steal_index(variables, variables->len - 1);
        g_ptr_array_add(variables, g_strconcat(start, ",", *item, NULL));
    }
    add(candidates, candidate);
}

static void add_installed(GArray *candidates) {
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!known[i].is_tried_unasked) continue;
        struct cli_candidate candidate = make(known[i].name, known[i].library);
        g_autofree char *problem = cli_takeover_problem(&candidate);
        if (!problem) add(candidates, candidate);
    }
}

static void add_listed(GArray *candidates, const struct cli_wishes *wishes) {
    g_auto(GStrv) words = items_of(wishes->with);
    for (char **word = words; *word; word++)
        if (!g_str_equal(*word, "mmx")) /* which follows in any case */
            add(candidates, of_library(*word, *word, wishes->libmmx));
}

GArray *cli_choose_candidates(const struct cli_wishes *wishes) {
    bool has_settings = false;
    for (int i = 0; i < MMX_SETTING_COUNT; i++) has_settings |= cli_setting_values(i) != NULL;
    bool is_unguided = !has_settings && !wishes->with->len && !wishes->named->len;

    GArray *candidates = g_array_new(false, false, sizeof(struct cli_candidate));
    if (is_unguided)
        add_installed(candidates);
    else if (wishes->with->len)
        add_listed(candidates, wishes);
    else if (has_settings)
        add(candidates, make("system", NULL));
    if (has_settings || wishes->with->len || is_unguided)
        add_libmmx(candidates, wishes->libmmx, is_unguided);
    for (guint i = 0; i < wishes->named->len; i++)
        add_named(candidates, wishes->named->pdata[i], wishes->libmmx);

    for (guint i = 0; i < candidates->len; i++) {
        const struct cli_candidate *candidate = &g_array_index(candidates, struct cli_candidate, i);
        g_autofree char *problem = cli_takeover_problem(candidate);
        if (problem) cli_fail("%s %s", candidate->library, problem);
    }
    return candidates;
}

char **cli_candidate_environment(const struct cli_candidate *candidate) {
    char **environment = cli_environment_with(candidate->library);
    for (guint i = 0; i < candidate->variables->len; i++)
        cli_environment_put(&environment, candidate->variables->pdata[i], true);
    return environment;
}

static void add_assignment(GString *prefix, const char *entry) {
    const char *value = strchr(entry, '=') + 1;
    g_autofree char *quoted = cli_shell_words((char *[]){(char *)value, NULL});
    g_string_append_printf(prefix, "%.*s%s ", (int)(value - entry), entry, quoted);
}

char *cli_candidate_prefix(const struct cli_candidate *candidate) {
    GString *prefix = g_string_new(NULL);
    if (candidate->library) {
        g_autofree char *preload = g_strconcat("LD_PRELOAD=", candidate->library, NULL);
        add_assignment(prefix, preload);
    }
    for (guint i = 0; i < candidate->variables->len; i++)
        add_assignment(prefix, candidate->variables->pdata[i]);
    return g_string_free(prefix, false);
}
