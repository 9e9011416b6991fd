#include "cli/source_lines.h"
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

/* Each keeps up to three descriptors open. */
enum { OPEN_OBJECTS_MAX = 200 };

struct cli_object {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf_Addr bias;
    GArray *units;         /* of code, in order of address */
    GHashTable *functions; /* likewise, for each unit that has been asked about */
};

/* Our own index, since libdw's search for a unit needs .debug_aranges, which Clang omits, and its
 * search for a function reads the whole unit for each address. */
struct code {
    Dwarf_Addr start, end;
    Dwarf_Die die;
};

static int add_code(Dwarf_Die *die, void *index) {
    struct code code = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &code.start, &code.end)) > 0;)
        /* The linker leaves discarded code at address 0. */
        if (code.start && code.start < code.end) g_array_append_val((GArray *)index, code);
    return DWARF_CB_OK;
}

static int by_start(const void *a, const void *b) {
    const struct code *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static int by_containing(const void *address, const void *entry) {
    const struct code *code = entry;
    return *(const Dwarf_Addr *)address < code->start ? -1
                                                      : *(const Dwarf_Addr *)address >= code->end;
}

static Dwarf_Die *find_code(GArray *index, Dwarf_Addr address) {
    struct code *code =
        index->len ? bsearch(&address, index->data, index->len, sizeof *code, by_containing) : NULL;
    return code ? &code->die : NULL;
}

static void close_object(void *data) {
    struct cli_object *object = data;
    if (!object) return;
    dwfl_end(object->session);
    g_array_unref(object->units);
    g_hash_table_unref(object->functions);
    g_free(object);
}

static bool has_build_id(Dwfl_Module *module, const char *wanted) {
    const unsigned char *bytes;
    GElf_Addr address;
    g_autoptr(GString) id = g_string_new(NULL);
    for (int i = 0, count = dwfl_module_build_id(module, &bytes, &address); i < count; i++)
        g_string_append_printf(id, "%02x", bytes[i]);
    return g_str_equal(id->str, wanted);
}

static struct cli_object *open_object(const char *path, const char *build_id) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return NULL;
    struct cli_object *object = g_new0(struct cli_object, 1);
    object->units = g_array_new(false, false, sizeof(struct code));
    object->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    object->session = dwfl_begin(&callbacks);
    object->module = dwfl_report_elf(object->session, path, path, -1, 0, true);
    dwfl_report_end(object->session, NULL, NULL);
    if (!object->module || !has_build_id(object->module, build_id)) {
        close_object(object);
        return NULL;
    }
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(object->module, unit, &object->bias));)
        add_code(unit, object->units);
    g_array_sort(object->units, by_start);
    return object;
}

struct cli_object *cli_object_open(const char *path, const char *build_id) {
    static GHashTable *objects;
    if (!objects) objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_object);
    g_autofree char *key = g_strconcat(build_id, " ", path, NULL);
    if (!g_hash_table_contains(objects, key)) {
        if (g_hash_table_size(objects) == OPEN_OBJECTS_MAX) g_hash_table_remove_all(objects);
        g_hash_table_insert(objects, g_strdup(key), open_object(path, build_id));
    }
    return g_hash_table_lookup(objects, key);
}

static Dwarf_Die *find_function(struct cli_object *object, Dwarf_Die *unit, Dwarf_Addr address) {
    GArray *functions = g_hash_table_lookup(object->functions, unit->addr);
    if (!functions) {
        functions = g_array_new(false, false, sizeof(struct code));
        dwarf_getfuncs(unit, add_code, functions, 0);
        g_array_sort(functions, by_start);
        g_hash_table_insert(object->functions, unit->addr, functions);
    }
    return find_code(functions, address);
}

static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) != 1) continue;
        *scope = child;
        return true;
    }
    return false;
}

static const char *name_of(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(function);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* Clang reaches libstdc++ as /usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include. */
static bool is_system_header(const char *file) {
    g_autofree char *path = file ? g_canonicalize_filename(file, "/") : NULL;
    return path && g_str_has_prefix(path, "/usr/include/");
}

/* Goes inwards. Each inlined call tells the line that its caller, so far the first, is at. */
static void add_debug_lines(GArray *lines, struct cli_object *object, Dwarf_Addr address) {
    Dwarf_Die *unit = find_code(object->units, address);
    Dwarf_Files *files;
    if (!unit || dwarf_getsrcfiles(unit, &files, NULL) != 0) return;
    Dwarf_Die *function = find_function(object, unit, address);
    if (function) g_array_index(lines, struct cli_source_line, 0).function = name_of(function);
    for (Dwarf_Die scope = function ? *function : *unit; enter_scope(&scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        struct cli_source_line *caller = &g_array_index(lines, struct cli_source_line, 0);
        caller->file = dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL);
        caller->line = (int)number_of(&scope, DW_AT_call_line);
        struct cli_source_line callee = {.function = name_of(&scope)};
        g_array_prepend_val(lines, callee);
    }
    struct cli_source_line *innermost = &g_array_index(lines, struct cli_source_line, 0);
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    innermost->file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &innermost->line);
}

GArray *cli_source_lines(struct cli_object *object, uint64_t address) {
    GArray *lines = g_array_new(false, true, sizeof(struct cli_source_line));
    g_array_set_size(lines, 1);
    if (!object) return lines;
    add_debug_lines(lines, object, address - object->bias);
    for (guint i = lines->len - 1; i--;)
        if (is_system_header(g_array_index(lines, struct cli_source_line, i).file))
            g_array_remove_index(lines, i);
    return lines;
}
