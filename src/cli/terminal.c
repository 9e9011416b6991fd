#include "cli/terminal.h"
#include <glib.h>
#include <unistd.h>

bool cli_is_terminal(FILE *stream) {
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *cli_style(FILE *stream, enum cli_style style) {
    static const char *const sequences[] = {
        [CLI_PLAIN] = "\033[0m", [CLI_BOLD] = "\033[1m", [CLI_DIM] = "\033[2m",
        [CLI_GOOD] = "\033[32m", [CLI_BAD] = "\033[31m", [CLI_CAUTION] = "\033[33m",
    };
    const char *refusal = g_getenv("NO_COLOR");
    return (refusal && *refusal) || !cli_is_terminal(stream) ? "" : sequences[style];
}

char *cli_printable(const char *text) {
    GString *copy = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(copy, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(copy, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(copy, false);
}

void cli_print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = cli_printable(line);
    puts(printable);
}

/* What cannot be printed is escaped, and a shell undoes escapes only within $'...'. */
static char *quote(const char *word) {
    g_autofree char *printable = cli_printable(word);
    if (g_str_equal(printable, word)) return g_shell_quote(word);
    g_autoptr(GString) literal = g_string_new(word);
    g_string_replace(literal, "\\", "\\\\", 0);
    g_string_replace(literal, "'", "\\'", 0);
    g_autofree char *escaped = cli_printable(literal->str);
    return g_strconcat("$'", escaped, "'", NULL);
}

char *cli_shell_words(char *const *words) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    GString *line = g_string_new(NULL);
    for (; *words; words++) {
        bool is_plain = **words && !(*words)[strspn(*words, plain)];
        g_autofree char *word = is_plain ? g_strdup(*words) : quote(*words);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
    }
    return g_string_free(line, false);
}
