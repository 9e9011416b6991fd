/* leaks.h - the leaks of a whole command, of whose processes the report shows only one. */
#ifndef MMX_CLI_RUN_LEAKS_H
#define MMX_CLI_RUN_LEAKS_H
#include "cli/reports/reports.h"

/* Whether any of the processes lost a block, or could not be scanned. */
bool cli_any_may_leak(const json_t *ranked);

/* Names those, but for `shown`, which may be NULL. */
void cli_warn_of_leaks(const json_t *ranked, const json_t *shown);

#endif
