/* output.h - writes a file so that it is either complete or as it was. */
#ifndef MMX_CLI_OUTPUT_H
#define MMX_CLI_OUTPUT_H
#include <stdbool.h>
#include <stddef.h>

/* "-" is stdout. A device or a pipe is written in place, and a symbolic link is followed. Fails
 * with a message. */
void cli_write_file(const char *path, const char *bytes, size_t length);

/* The same, but returns the problem, for g_free, or NULL. */
char *cli_try_write_file(const char *path, const char *bytes, size_t length);

/* For use before long work, on the one output. Changes no file. A named pipe waits for its reader
 * here, while a signal can still end the wait. Refuses the file of a standard stream, and one that
 * an operand names, as FILE or NAME=FILE. */
void cli_require_writable(const char *path, char *const *operands);

/* Fails if writing `path` would replace `input`. Either may be NULL. */
void cli_protect_file(const char *path, const char *input);

/* Whether its name says that it is HTML. */
bool cli_names_page(const char *path);

#endif
