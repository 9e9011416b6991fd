/* progress.h - a bar on stderr, if that is a terminal. */
#ifndef MMX_CLI_PROGRESS_H
#define MMX_CLI_PROGRESS_H
#include <stddef.h>

void cli_progress_show(size_t done, size_t total, const char *label);
void cli_progress_clear(void);

#endif
