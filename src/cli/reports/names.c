#include "cli/reports/names.h"
#include "cli/reports/processes.h"
#include "cli/terminal.h"

static bool ends_with(const GString *name, const char *ending) {
    size_t length = strlen(ending);
    return name->len >= length && g_str_equal(name->str + name->len - length, ending);
}

/* Returns what follows the bracket that closes the one at `at`; NULL if none does. */
static const char *skip_brackets(const char *at) {
    char opening = *at, closing = opening == '<' ? '>' : ')';
    for (size_t depth = 0; *at; at++) {
        depth += *at == opening;
        if (*at == closing && at[-1] != '-' && !--depth) return at + 1;
    }
    return NULL;
}

char *cli_short_name(const char *function) {
    g_autoptr(GString) name = g_string_new(NULL);
    bool is_operator = false;
    for (const char *at = function; *at;) {
        if (ends_with(name, "operator") && !g_ascii_isalnum(*at) && *at != '_') {
            size_t length = g_str_has_prefix(at, "()") ? 2 : MAX(strspn(at, "<>=-"), 1);
            g_string_append_len(name, at, (gssize)length);
            at += length;
            is_operator = true;
        } else if ((*at == '<' && name->len) || *at == '(') {
            bool is_parameters = *at == '(';
            if (!(at = skip_brackets(at))) return g_strdup(function);
            if (g_str_has_prefix(at, " const::")) at += strlen(" const");
            if (g_str_has_prefix(at, "::") && (!name->len || ends_with(name, "::")))
                at += 2;
            else if (is_parameters && name->len && !strchr(":#", *at ? *at : ' '))
                break;
        } else if (*at == ' ' && !is_operator && *function != '<') {
            g_string_truncate(name, 0); /* that was the result's type */
            at++;
        } else {
            g_string_append_c(name, *at++);
        }
    }
    return g_strdup(name->len ? name->str : function);
}

const char *cli_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool cli_is_language_support(const json_t *frame) {
    const char *file = cli_string(frame, "file");
    return g_str_has_prefix(cli_string(frame, "name"), "operator new") ||
           strstr(file, "/include/c++/") || g_str_has_prefix(file, "/rustc/");
}

static char *command_of(const json_t *report, bool with_folder) {
    const json_t *command = json_object_get(report, "command");
    g_autofree const char **words = g_new0(const char *, json_array_size(command) + 1);
    CLI_EACH (word, command) words[word_index] = json_string_value(word);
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

char *cli_describe_killing(const json_t *report) {
    int signal = (int)MIN(cli_number(report, "killed_by"), INT_MAX);
    if (!signal) return g_strdup("");
    return g_strdup_printf("Signal %d (%s) ended the process; this was its last snapshot.", signal,
                           g_strsignal(signal));
}

char *cli_show_setting(const json_t *value) {
    if (!value || json_is_null(value)) return g_strdup("none");
    if (json_is_string(value)) return g_strdup(json_string_value(value));
    return g_strdup_printf("%.0f", json_number_value(value));
}

struct mmx_cell cli_bytes(size_t bytes) {
    return bytes < MMX_KIB ? mmx_decimal(bytes, 0, false, " B") : mmx_amount(bytes, false);
}
