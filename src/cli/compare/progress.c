#include "cli/compare/progress.h"
#include "cli/terminal.h"
#include <glib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

void cli_progress_show(size_t done, size_t total, const char *label) {
    static gint64 start_us;
    if (!cli_is_terminal(stderr)) return;
    if (!done) start_us = g_get_monotonic_time();
    double spent_seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;

    g_autoptr(GString) line = g_string_new("[");
    for (size_t i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(line, i < done * BAR_WIDTH / total ? '#' : '.');
    g_string_append_printf(line, "] %zu/%zu", done + 1, total);
    if (done) g_string_append_printf(line, ", %.0f s left", spent_seconds * (total - done) / done);
    g_autofree char *name = cli_printable(label);
    g_string_append_printf(line, ": %s", name);

    /* A line that wrapped could not be erased. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, ERASE_LINE "%.*s", (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, line->str);
}

void cli_progress_clear(void) {
    if (cli_is_terminal(stderr)) fputs(ERASE_LINE, stderr);
}
