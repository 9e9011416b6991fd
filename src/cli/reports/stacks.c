#include "cli/reports/stacks.h"
#include "cli/reports/names.h"
#include "cli/reports/restore.h"
#include "report/profile/blame.h"

static void *allocate(cli_stacks *stacks, size_t count, size_t bytes) {
    void *block = g_malloc0_n(count, bytes);
    g_ptr_array_add(stacks->blocks, block);
    return block;
}

static const char *intern(cli_stacks *stacks, const char *string) {
    return g_string_chunk_insert_const(stacks->strings, string);
}

static struct mmx_live_sites *allocate_sites(cli_stacks *stacks, size_t count) {
    struct mmx_live_sites *live = allocate(stacks, 1, sizeof *live);
    live->count = count;
    return live;
}

/* The library looks for the last slash of a path. */
static void restore_modules(cli_stacks *stacks, const json_t *modules) {
    struct mmx_profile *profile = &stacks->profile;
    profile->modules = allocate(stacks, json_array_size(modules), sizeof *profile->modules);
    foreach (module, modules) {
        g_autofree char *path = g_strconcat("/", cli_string(module, "path"), NULL);
        profile->modules[profile->module_count++].path = mmx_span_of(intern(stacks, path));
    }
}

static uintptr_t address_in(const json_t *frame, const char *name) {
    return g_ascii_strtoull(cli_string(frame, name), NULL, 16);
}

static struct mmx_place library_place(const cli_stacks *stacks, const json_t *frame) {
    bool has_module = json_is_number(json_object_get(frame, "module"));
    return (struct mmx_place){
        .address = address_in(frame, "address"),
        .module = has_module ? &stacks->profile.modules[cli_number(frame, "module")] : NULL,
        .address_in_module = address_in(frame, "address_in_module"),
        .function = json_string_value(json_object_get(frame, "function"))};
}

static char *name_of(const json_t *frame, const struct mmx_place *place) {
    if (*cli_string(frame, "name")) return cli_short_name(cli_string(frame, "name"));
    char buffer[MMX_LINE_BYTES];
    struct mmx_text name = mmx_text_in(buffer, sizeof buffer);
    mmx_place_add_name(&name, place);
    return g_utf8_make_valid(buffer, -1);
}

static void restore_place(cli_stacks *stacks, const json_t *frame) {
    size_t number = stacks->profile.frame_count++;
    struct mmx_place *place = &stacks->profile.places[number];
    *place = library_place(stacks, frame);
    const char *file = cli_file_name(cli_string(frame, "file"));
    g_autofree char *name = name_of(frame, place);
    g_autofree char *label =
        *file ? g_strdup_printf("%s %s:%zu", name, file, cli_number(frame, "line"))
              : g_strdup(name);
    stacks->places[number] =
        (struct cli_place){.name = intern(stacks, name),
                           .label = intern(stacks, label),
                           .is_main = g_str_equal(name, "main"),
                           .is_support = cli_is_language_support(frame),
                           .is_inlined = json_is_true(json_object_get(frame, "inlined"))};
    if (place->function || *file || *cli_string(frame, "name"))
        place->function = intern(stacks, label);
    stacks->has_lines |= *file != '\0';
}

static struct mmx_stack *restore_stack(cli_stacks *stacks, const json_t *frames) {
    size_t depth = json_array_size(frames);
    struct mmx_stack *stack = allocate(stacks, 1, sizeof *stack + depth * sizeof *stack->frames);
    foreach (frame, frames) {
        uint32_t number = (uint32_t)json_number_value(frame);
        const struct cli_place *place = &stacks->places[number];
        bool is_noise = place->is_support && (place->is_inlined || !stack->depth);
        if (!is_noise || frame_index + 1 == depth) stack->frames[stack->depth++] = number;
        if (place->is_main) break;
    }
    return stack;
}

static size_t count_sites(const json_t *report, const char *snapshot) {
    return json_array_size(json_object_get(json_object_get(report, snapshot), "sites"));
}

cli_stacks *cli_restore_stacks(const json_t *report) {
    const json_t *saved = json_object_get(report, "profile");
    if (!json_is_object(saved)) return NULL;
    cli_stacks *stacks = g_new0(cli_stacks, 1);
    stacks->strings = g_string_chunk_new(64 * MMX_KIB);
    stacks->blocks = g_ptr_array_new_with_free_func(g_free);
    restore_modules(stacks, json_object_get(saved, "modules"));
    const json_t *frames = json_object_get(saved, "frames");
    stacks->places = allocate(stacks, json_array_size(frames), sizeof(struct cli_place));
    stacks->profile.places = allocate(stacks, json_array_size(frames), sizeof(struct mmx_place));
    foreach (frame, frames) restore_place(stacks, frame);
    const json_t *lists = json_object_get(saved, "stacks");
    stacks->stacks = allocate(stacks, json_array_size(lists), sizeof(struct mmx_stack *));
    foreach (list, lists) stacks->stacks[stacks->count++] = restore_stack(stacks, list);

    size_t most_sites = MAX(count_sites(report, "peak"), count_sites(report, "exit"));
    stacks->profile.keyed =
        allocate(stacks, MAX(most_sites, MMX_LEAK_ROWS_MAX), sizeof(struct mmx_keyed));
    stacks->profile.row_bytes = allocate(stacks, MMX_SIZE_ROWS_MAX, sizeof(size_t));
    stacks->probe = allocate(stacks, 1, sizeof *stacks->probe);
    stacks->probe->sites = allocate_sites(stacks, 1);
    return stacks;
}

void cli_free_stacks(cli_stacks *stacks) {
    g_string_chunk_free(stacks->strings);
    g_ptr_array_unref(stacks->blocks);
    g_free(stacks);
}

struct mmx_live_sites *cli_restore_sites(cli_stacks *stacks, const json_t *saved) {
    struct mmx_live_sites *live = allocate_sites(stacks, json_array_size(saved));
    struct mmx_site *sites = allocate(stacks, live->count, sizeof *sites);
    foreach (site, saved) {
        struct mmx_size_totals size = cli_restore_size(site);
        sites[site_index] =
            (struct mmx_site){.stack = stacks->stacks[cli_number(site, "stack")],
                              .block_bytes = size.most_bytes,
                              .is_slot = g_str_equal(cli_string(site, "kind"), "slot")};
        live->sites[site_index] =
            (struct mmx_live_site){&sites[site_index],
                                   {.block_fractions = size.blocks * MMX_BLOCK_FRACTIONS,
                                    .requested = size.requested,
                                    .rounding = size.rounding}};
    }
    return live;
}

/* Asks for the culprit of a snapshot that has this stack alone. */
size_t cli_count_wrappers(cli_stacks *stacks, const struct mmx_stack *stack) {
    struct mmx_site site = {.stack = stack};
    struct mmx_culprit culprit;
    stacks->probe->sites->sites[0].site = &site;
    mmx_find_culprits(&stacks->profile, stacks->probe, (struct mmx_inquiry){NULL, 1, 1}, &culprit);
    stacks->probe->sites->sites[0].site = NULL;
    return (size_t)(culprit.frames - stack->frames);
}
