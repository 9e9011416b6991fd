/* table.h - what mmx diff prints. */
#ifndef MMX_CLI_DIFF_TABLE_H
#define MMX_CLI_DIFF_TABLE_H
#include "cli/diff/changes.h"

/* The figures at both moments, then up to `rows` sizes and call sites for the comparison's own. */
void cli_print_differences(FILE *out, const struct cli_comparison *comparison, size_t rows);

#endif
