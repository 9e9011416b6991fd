#include "cli/symbols.h"
#include "cli/reports/reports.h"
#include "cli/source_lines.h"
#include <libiberty/demangle.h>

static void set_text(json_t *frame, const char *member, const char *text) {
    if (!text) return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(frame, member, json_string(valid));
}

static void describe(json_t *frame, const struct cli_source_line *source) {
    if (!json_object_get(frame, "function")) set_text(frame, "function", source->function);
    set_text(frame, "file", source->file);
    if (source->file && source->line > 0)
        json_object_set_new(frame, "line", json_integer(source->line));
    /* Without parameters, which would fill the line; the symbol still has them. */
    const char *symbol = cli_string(frame, "function");
    g_autofree char *demangled = cplus_demangle(symbol, DMGL_AUTO);
    if (*symbol) set_text(frame, "name", demangled ? demangled : symbol);
}

/* Returns the numbers of the frames that this one stands for, innermost first. */
static json_t *resolve(json_t *frames, size_t number, struct cli_object *object) {
    json_t *frame = json_array_get(frames, number), *chain = json_array();
    uint64_t returns_to = g_ascii_strtoull(cli_string(frame, "address_in_module"), NULL, 16);
    g_autoptr(GArray) lines = cli_source_lines(returns_to ? object : NULL, returns_to - 1);
    for (guint i = 0; i + 1 < lines->len; i++) {
        json_t *inlined = json_copy(frame);
        json_object_del(inlined, "function");
        json_object_set_new(inlined, "inlined", json_true());
        describe(inlined, &g_array_index(lines, struct cli_source_line, i));
        json_array_append_new(chain, json_integer((json_int_t)json_array_size(frames)));
        json_array_append_new(frames, inlined);
    }
    describe(frame, &g_array_index(lines, struct cli_source_line, lines->len - 1));
    json_array_append_new(chain, json_integer((json_int_t)number));
    return chain;
}

static void splice(json_t *stacks, const json_t *chains) {
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        json_t *stack = json_array_get(stacks, i), *longer = json_array();
        for (size_t depth = 0; depth < json_array_size(stack); depth++) {
            size_t frame = (size_t)json_number_value(json_array_get(stack, depth));
            json_array_extend(longer, json_array_get(chains, frame));
        }
        json_array_set_new(stacks, i, longer);
    }
}

void cli_add_symbols(json_t *report) {
    json_t *profile = json_object_get(report, "profile");
    if (!profile || json_is_true(json_object_get(profile, "has_symbols"))) return;
    json_object_set_new(profile, "has_symbols", json_true());

    json_t *frames = json_object_get(profile, "frames");
    json_t *modules = json_object_get(profile, "modules");
    json_auto_t *chains = json_array();
    for (size_t i = 0, count = json_array_size(frames); i < count; i++) {
        json_t *frame = json_array_get(frames, i);
        json_t *module = json_object_get(frame, "module")
                             ? json_array_get(modules, cli_number(frame, "module"))
                             : NULL;
        struct cli_object *object =
            cli_object_open(cli_string(module, "path"), cli_string(module, "build_id"));
        json_array_append_new(chains, resolve(frames, i, object));
    }
    splice(json_object_get(profile, "stacks"), chains);
}
