/* schema.h - what the readers of a report rely on: each member that they use has its type and its
 * range, and each index is within its list. Other members are ignored. */
#ifndef MMX_CLI_SCHEMA_H
#define MMX_CLI_SCHEMA_H
#include <jansson.h>
#include <stdint.h>

/* The largest number in a report. As a block size, it means that there is no bound. */
#define CLI_NUMBER_MAX (((size_t)1 << 53) - 1)

/* NULL if all is well, or else the cause, for g_free. */
char *cli_report_fault(const json_t *report);

#endif
