/* collect.h - has every process of a command leave its reports in the scratch folder, and gathers
 * them. */
#ifndef MMX_CLI_COLLECT_H
#define MMX_CLI_COLLECT_H
#include "cli/reports/reports.h"

void cli_collect_prepare(char ***environment);

/* Visits each process's reports in order, but of its checkpoints only one that nothing followed.
 * Removes the scratch folder. */
void cli_collect(cli_report_visitor *visit, void *context);

#endif
