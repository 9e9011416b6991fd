/* page.h - saved reports as one HTML page that needs nothing else. */
#ifndef MMX_CLI_VIEW_PAGE_H
#define MMX_CLI_VIEW_PAGE_H
#include "cli/reports/processes.h"

/* The files in page/, as one string: see page/embed. */
extern const unsigned char cli_page_template[];

/* `ranked` is from cli_load_processes. For g_free. */
char *cli_view_page(const json_t *ranked);

#endif
