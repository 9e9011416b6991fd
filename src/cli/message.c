#include "cli/message.h"
#include "cli/terminal.h"
#include <stdlib.h>

static int failure_status = CLI_EXIT_TROUBLE;

static G_GNUC_PRINTF(1, 0) void say(const char *format, va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *line = cli_printable(message);
    fflush(stdout);
    fprintf(stderr, "mmx: %s\n", line);
}

void cli_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(failure_status);
}

void cli_fail_with_status(int status) {
    failure_status = status;
}
