#include "cli/reports/names.h"
#include "cli/reports/processes.h"
#include "cli/terminal.h"

/* Not "operator<", nor Rust's "<T as Trait>". */
static bool takes_arguments(const GString *name) {
    size_t length = strlen("operator");
    if (name->len >= length && g_str_equal(name->str + name->len - length, "operator"))
        return false;
    return name->len && !strchr("<:", name->str[name->len - 1]);
}

char *cli_short_name(const char *function) {
    GString *name = g_string_new(NULL);
    for (size_t depth = 0; *function; function++) {
        if (depth || (*function == '<' && takes_arguments(name)))
            depth += (*function == '<') - (*function == '>');
        else
            g_string_append_c(name, *function);
    }
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    return g_string_free(name, false);
}

const char *cli_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool cli_is_language_support(const json_t *frame) {
    const char *name = cli_string(frame, "name"), *file = cli_string(frame, "file");
    return g_str_has_prefix(name, "operator new") || g_str_has_prefix(name, "std::") ||
           strstr(file, "/include/c++/") || g_str_has_prefix(file, "/rustc/");
}

static char *command_of(const json_t *report, bool with_folder) {
    const json_t *command = json_object_get(report, "command");
    g_autofree const char **words = g_new0(const char *, json_array_size(command) + 1);
    foreach (word, command) words[word_index] = json_string_value(word);
    if (*words && !with_folder) *words = cli_file_name(*words);
    return cli_shell_words((char *const *)words);
}

char *cli_command_of(const json_t *report) {
    return command_of(report, true);
}

char *cli_brief_command_of(const json_t *report) {
    g_autofree char *command = command_of(report, false);
    return g_strconcat(cli_has_exited(report) ? "" : "(no exit) ", command, NULL);
}

char *cli_show_setting(const json_t *value) {
    if (!value || json_is_null(value)) return g_strdup("none");
    if (json_is_string(value)) return g_strdup(json_string_value(value));
    return g_strdup_printf("%.0f", json_number_value(value));
}

struct mmx_cell cli_bytes(size_t bytes) {
    return bytes < MMX_KIB ? mmx_decimal(bytes, 0, false, " B") : mmx_amount(bytes, false);
}
