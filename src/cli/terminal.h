/* terminal.h - colour, and keeping other people's text from driving the terminal. */
#ifndef MMX_CLI_TERMINAL_H
#define MMX_CLI_TERMINAL_H
#include <stdbool.h>
#include <stdio.h>

enum cli_style { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_GOOD, CLI_BAD, CLI_CAUTION };

/* A terminal that understands escape sequences. */
bool cli_is_terminal(FILE *stream);

/* The sequence that starts the style; CLI_PLAIN ends it. Empty unless `stream` is a terminal and
 * NO_COLOR is unset or empty. */
const char *cli_style(FILE *stream, enum cli_style style);

/* A copy, for g_free, with control characters and bad UTF-8 written as \xNN. */
char *cli_printable(const char *text);

/* Prints a line on stdout, made printable. */
__attribute__((format(printf, 1, 2))) void cli_print_line(const char *format, ...);

/* The words as a shell would need them, for g_free. `words` ends with NULL. */
char *cli_shell_words(char *const *words);

#endif
