/* message.h - lines for the user, on stderr. Each starts with "mmx: ", and is made printable. */
#ifndef MMX_CLI_MESSAGE_H
#define MMX_CLI_MESSAGE_H
#include <glib.h>

enum { CLI_EXIT_TROUBLE = 2 };

void cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Exits with CLI_EXIT_TROUBLE, unless another status has been chosen. */
_Noreturn void cli_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_fail_with_status(int status);

#endif
