/* text.h - saved reports as people read them in a terminal. */
#ifndef MMX_CLI_VIEW_TEXT_H
#define MMX_CLI_VIEW_TEXT_H
#include "cli/reports/processes.h"

/* `ranked` is from cli_load_processes. If it has several, the text starts with a summary, whose
 * lists have up to `rows` entries. Then comes the largest in full. For g_free. */
char *cli_view_text(const json_t *ranked, size_t rows);

/* The same without the long lists of sizes and threads. */
char *cli_view_summary(const json_t *ranked);

#endif
