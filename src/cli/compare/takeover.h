/* takeover.h - proves that a preload serves malloc. One that fails to load, or that has no malloc,
 * would be measured as glibc without a word. */
#ifndef MMX_CLI_TAKEOVER_H
#define MMX_CLI_TAKEOVER_H
#include "cli/compare/candidates.h"

/* What is wrong with the candidate's library, to follow its name, for g_free. NULL if nothing is,
 * or if it has none. */
char *cli_takeover_problem(const struct cli_candidate *candidate);

/* The other end: mmx, started with the preload and this option. Returns its exit status. */
#define CLI_TAKEOVER_PROBE "--probe-preload"
int cli_takeover_probe(const char *library);

#endif
