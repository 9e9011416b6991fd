#include "cli/reports/schema.h"
#include "cli/reports/reports.h"
#include "cli/reports/restore.h"

enum { NEWEST_FORMAT = 1, MAP_MAX_CELLS = 1 << 20, MAX_STACK_DEPTH = 1024 };

enum type { NUMBER, STRING, FLAG, OBJECT, LIST };
enum presence { REQUIRED, OPTIONAL };

struct rule {
    const char *name;
    enum type type;
    enum presence presence;
    const struct rule *inner; /* an object's members up to one with no name, or a list's element */
    size_t most;              /* elements of a list; 0 for any number */
};

/* clang-format off */
#define NEEDS(member, kind) {.name = (member), .type = (kind)}
#define MAY_HAVE(member, kind) {.name = (member), .type = (kind), .presence = OPTIONAL}
#define MEMBERS(...) (const struct rule[]){__VA_ARGS__, {0}}
#define RECORD(...) &(const struct rule){.type = OBJECT, .inner = MEMBERS(__VA_ARGS__)}
#define POINT                                                                                      \
    NEEDS("time_ms", NUMBER), NEEDS("requested", NUMBER), NEEDS("rounding", NUMBER),               \
    NEEDS("metadata", NUMBER), NEEDS("holes", NUMBER), NEEDS("cached", NUMBER),                    \
    NEEDS("total", NUMBER), MAY_HAVE("rss", NUMBER)
#define BLOCKS                                                                                     \
    NEEDS("kind", STRING), NEEDS("block_size", NUMBER), NEEDS("blocks", NUMBER),                   \
    NEEDS("requested", NUMBER), NEEDS("rounding", NUMBER)

static const struct rule a_string = {.type = STRING}, a_number = {.type = NUMBER};
static const struct rule numbers = {.type = LIST, .inner = &a_number, .most = MAX_STACK_DEPTH};
static const struct rule a_site = {
    .type = OBJECT, .inner = MEMBERS(NEEDS("stack", NUMBER), NEEDS("samples", NUMBER), BLOCKS,
                                      MAY_HAVE("holes", NUMBER))};

static const struct rule calls_rules[] = {
    NEEDS("allocations", NUMBER), NEEDS("reallocations", NUMBER), NEEDS("frees", NUMBER),
    NEEDS("failures", NUMBER), NEEDS("allocated_bytes", NUMBER), {0}};

static const struct rule holding_rules[] = {
    NEEDS("held", NUMBER), NEEDS("used", NUMBER), NEEDS("objects", NUMBER), {0}};

#define LOST                                                                                       \
    NEEDS("blocks", NUMBER), NEEDS("bytes", NUMBER), NEEDS("indirect_blocks", NUMBER),             \
    NEEDS("indirect_bytes", NUMBER)
static const struct rule leaks_rules[] = {
    LOST, NEEDS("reachable_blocks", NUMBER), NEEDS("reachable_bytes", NUMBER),
    {"sizes", LIST, REQUIRED, RECORD(NEEDS("block_size", NUMBER), LOST), MMX_LEAK_ROWS_MAX},
    {"sites", LIST, OPTIONAL, RECORD(NEEDS("stack", NUMBER), LOST), MMX_LEAK_ROWS_MAX},
    {0}};

static const struct rule map_rules[] = {
    NEEDS("cell_bytes", NUMBER), NEEDS("scale", NUMBER),
    {"parts", LIST, REQUIRED, &a_string, 0},
    {"regions", LIST, REQUIRED,
     RECORD(NEEDS("start", STRING), {"runs", LIST, REQUIRED, &numbers, 0}), 0},
    {0}};

static const struct rule snapshot_rules[] = {
    POINT, NEEDS("blocks", NUMBER), NEEDS("basis", STRING), NEEDS("exact", FLAG),
    MAY_HAVE("not_resident", NUMBER), MAY_HAVE("statistics", NUMBER),
    MAY_HAVE("anonymous_rss", NUMBER), MAY_HAVE("largest_hole", NUMBER),
    {"hole_sizes", LIST, OPTIONAL,
     RECORD(NEEDS("min_size", NUMBER), NEEDS("count", NUMBER), NEEDS("bytes", NUMBER)), 0},
    {"calls", OBJECT, OPTIONAL, calls_rules, 0},
    {"sizes", LIST, REQUIRED, RECORD(BLOCKS, NEEDS("min_size", NUMBER), NEEDS("holes", NUMBER)),
     MMX_SIZE_ROWS_MAX},
    {"heap_map", OBJECT, OPTIONAL, map_rules, 0},
    {"sites", LIST, OPTIONAL, &a_site, MMX_SITES_MAX + MMX_SIZE_ROWS_MAX},
    {0}};

static const struct rule profile_rules[] = {
    {"modules", LIST, REQUIRED,
     RECORD(NEEDS("path", STRING), NEEDS("start", STRING), NEEDS("end", STRING),
            NEEDS("file_offset", STRING), MAY_HAVE("build_id", STRING)), 0},
    {"frames", LIST, REQUIRED,
     RECORD(NEEDS("address", STRING), MAY_HAVE("module", NUMBER),
            MAY_HAVE("address_in_module", STRING), MAY_HAVE("function", STRING),
            MAY_HAVE("name", STRING), MAY_HAVE("file", STRING), MAY_HAVE("line", NUMBER)), 0},
    {"stacks", LIST, REQUIRED, &numbers, 0},
    {"allocated", LIST, REQUIRED, &a_site, 0},
    {0}};

static const struct rule a_report = {.type = OBJECT, .inner = MEMBERS(
    NEEDS("pid", NUMBER), NEEDS("host", STRING), NEEDS("program", STRING),
    NEEDS("start_unix_ms", NUMBER), NEEDS("reason", STRING), NEEDS("number", NUMBER),
    MAY_HAVE("parent_pid", NUMBER), MAY_HAVE("exit_status", NUMBER), MAY_HAVE("killed_by", NUMBER),
    MAY_HAVE("refused", NUMBER), MAY_HAVE("peak_rss", NUMBER),
    {"command", LIST, REQUIRED, &a_string, 0},
    {"settings", OBJECT, REQUIRED,
     MEMBERS(NEEDS("strategy", STRING), NEEDS("align", NUMBER), NEEDS("step", STRING),
             NEEDS("small_max", NUMBER), MAY_HAVE("release_ms", NUMBER),
             MAY_HAVE("profile", NUMBER)), 0},
    {"advice", LIST, REQUIRED, RECORD(NEEDS("text", STRING)), 0},
    {"children", OBJECT, OPTIONAL,
     MEMBERS(NEEDS("programs", NUMBER), NEEDS("largest_program", STRING),
             NEEDS("largest_total", NUMBER)), 0},
    {"peak", OBJECT, REQUIRED, snapshot_rules, 0},
    {"exit", OBJECT, REQUIRED, snapshot_rules, 0},
    {"timeline", LIST, REQUIRED, RECORD(POINT), 0},
    {"accounts", LIST, OPTIONAL,
     RECORD(NEEDS("family", STRING), NEEDS("name", STRING), NEEDS("held_at_heap_peak", NUMBER),
            {"peak", OBJECT, REQUIRED, holding_rules, 0},
            {"exit", OBJECT, REQUIRED, holding_rules, 0}, MAY_HAVE("collections", NUMBER),
            MAY_HAVE("pause_ns", NUMBER), MAY_HAVE("longest_pause_ns", NUMBER)), 0},
    {"threads", LIST, OPTIONAL,
     RECORD(NEEDS("tid", NUMBER), NEEDS("name", STRING),
            {"calls", OBJECT, REQUIRED, calls_rules, 0}), 0},
    {"other_threads", OBJECT, OPTIONAL,
     MEMBERS(NEEDS("count", NUMBER), {"calls", OBJECT, REQUIRED, calls_rules, 0}), 0},
    {"leaks", OBJECT, OPTIONAL, leaks_rules, 0}, MAY_HAVE("leaks_unknown", STRING),
    {"profile", OBJECT, OPTIONAL, profile_rules, 0})};
/* clang-format on */

/* Other tools may write 1000000 as 1e6. */
static bool is_whole_number(const json_t *value) {
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= (double)CLI_NUMBER_MAX &&
           number == (double)(size_t)number;
}

/* A fault is a path as jq would write it, and what is wrong there. It grows on the way out. */
static G_GNUC_PRINTF(2, 3) GString *fault_at(GString *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *step = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fault ? g_string_prepend(fault, step) : g_string_new(step);
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the rules */
static GString *check_types(const json_t *value, const struct rule *rule) {
    GString *fault;
    if (!value || json_is_null(value))
        return rule->presence == OPTIONAL ? NULL : g_string_new(" is missing");
    switch (rule->type) {
    case NUMBER:
        return is_whole_number(value) ? NULL : g_string_new(" is not a whole number below 2^53");
    case STRING:
        return json_is_string(value) ? NULL : g_string_new(" is not a string");
    case FLAG:
        return json_is_boolean(value) ? NULL : g_string_new(" is not true or false");
    case OBJECT:
        if (!json_is_object(value)) return g_string_new(" is not an object");
        for (const struct rule *member = rule->inner; member->name; member++)
            if ((fault = check_types(json_object_get(value, member->name), member)))
                return fault_at(fault, ".%s", member->name);
        break;
    case LIST:
        if (!json_is_array(value)) return g_string_new(" is not a list");
        if (rule->most && json_array_size(value) > rule->most)
            return fault_at(NULL, " has more than %zu entries", rule->most);
        foreach (element, value)
            if ((fault = check_types(element, rule->inner)))
                return fault_at(fault, "[%zu]", element_index);
    }
    return NULL;
}

static bool points_into(const json_t *index, const json_t *list) {
    return !json_is_number(index) || json_number_value(index) < (double)json_array_size(list);
}

static GString *check_sites(const json_t *sites, const json_t *profile) {
    foreach (site, sites)
        if (!points_into(json_object_get(site, "stack"), json_object_get(profile, "stacks")))
            return fault_at(NULL, "[%zu].stack names no stack", site_index);
    return NULL;
}

static GString *check_profile(const json_t *profile) {
    const json_t *frames = json_object_get(profile, "frames");
    const json_t *stacks = json_object_get(profile, "stacks");
    foreach (frame, frames)
        if (!points_into(json_object_get(frame, "module"), json_object_get(profile, "modules")))
            return fault_at(NULL, ".frames[%zu].module names no module", frame_index);
    foreach (stack, stacks)
        foreach (frame, stack)
            if (!points_into(frame, frames))
                return fault_at(NULL, ".stacks[%zu][%zu] names no frame", stack_index, frame_index);
    GString *fault = check_sites(json_object_get(profile, "allocated"), profile);
    return fault ? fault_at(fault, ".allocated") : NULL;
}

static GString *check_map(const json_t *map) {
    const json_t *regions = json_object_get(map, "regions");
    double cells = 0;
    if (!cli_number(map, "scale")) return g_string_new(".scale is 0");
    if (!cli_number(map, "cell_bytes")) return g_string_new(".cell_bytes is 0");
    foreach (region, regions) {
        const json_t *runs = json_object_get(region, "runs");
        foreach (run, runs) {
            if (json_array_size(run) <= json_array_size(json_object_get(map, "parts")))
                return fault_at(NULL, ".regions[%zu].runs[%zu] is short", region_index, run_index);
            cells += json_number_value(json_array_get(run, 0));
        }
    }
    return cells > MAP_MAX_CELLS ? fault_at(NULL, " has more than %d cells", MAP_MAX_CELLS) : NULL;
}

static GString *check_snapshot(const json_t *snapshot, const json_t *profile) {
    size_t sum = 0;
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++) sum += cli_part(snapshot, part);
    if (sum != cli_number(snapshot, "total"))
        return g_string_new(".total is not the sum of the five parts");
    const json_t *map = json_object_get(snapshot, "heap_map");
    GString *fault = json_is_object(map) ? check_map(map) : NULL;
    if (fault) return fault_at(fault, ".heap_map");
    /* `jq 'del(.profile)'` leaves sites that nothing reads. */
    fault =
        json_is_object(profile) ? check_sites(json_object_get(snapshot, "sites"), profile) : NULL;
    return fault ? fault_at(fault, ".sites") : NULL;
}

static GString *check_report(const json_t *report) {
    const json_t *profile = json_object_get(report, "profile");
    GString *fault = check_types(report, &a_report);
    if (fault) return fault;
    if ((fault = check_snapshot(json_object_get(report, "peak"), profile)))
        return fault_at(fault, ".peak");
    if ((fault = check_snapshot(json_object_get(report, "exit"), profile)))
        return fault_at(fault, ".exit");
    const json_t *leaks = json_is_object(profile) ? json_object_get(report, "leaks") : NULL;
    if ((fault = check_sites(json_object_get(leaks, "sites"), profile)))
        return fault_at(fault, ".leaks.sites");
    return (fault = check_profile(profile)) ? fault_at(fault, ".profile") : NULL;
}

char *cli_report_fault(const json_t *report) {
    if (!is_whole_number(json_object_get(report, "format")) || !cli_number(report, "format") ||
        !json_is_string(json_object_get(report, "libmmx")))
        return g_strdup("not a report of libmmx: it lacks the members \"format\" and \"libmmx\"");
    const char *version = cli_string(report, "libmmx");
    if (cli_number(report, "format") > NEWEST_FORMAT)
        return g_strdup_printf("the report has format %zu, from libmmx %.20s; this mmx reads up to "
                               "format %d, so use a newer one",
                               cli_number(report, "format"), version, NEWEST_FORMAT);
    g_autoptr(GString) fault = check_report(report);
    return fault ? g_strdup_printf("the report is damaged: %s", fault->str) : NULL;
}
