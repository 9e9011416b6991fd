/* restore.h - turns a saved report back into what the library's writers take. */
#ifndef MMX_CLI_RESTORE_H
#define MMX_CLI_RESTORE_H
#include "cli/reports/reports.h"
#include "report/report.h"

/* `figures` is a snapshot, a size or a site; the last two have only some of the parts. */
size_t cli_part(const json_t *figures, enum mmx_part part);
struct mmx_size_totals cli_restore_size(const json_t *size);

/* The library's own text for the report, whole or as one line, for g_free. */
char *cli_report_text(const json_t *report);
char *cli_report_line(const json_t *report);

#endif
