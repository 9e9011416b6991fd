/* text.h - saved reports as people read them in a terminal. */
#ifndef MMX_CLI_VIEW_TEXT_H
#define MMX_CLI_VIEW_TEXT_H
#include "cli/reports/reports.h"

/* `ranked` is from mmx_processes_rank, and not empty. Prints the first report as the library would,
 * and then, if there are more, a summary of all with the `rows` largest. */
void mmx_view_print(FILE *out, const json_t *ranked, size_t rows);

#endif
