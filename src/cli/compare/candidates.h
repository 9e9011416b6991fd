/* candidates.h - the allocators and settings that a comparison tries. */
#ifndef MMX_CLI_CANDIDATES_H
#define MMX_CLI_CANDIDATES_H
#include <glib.h>
#include <stdbool.h>

struct cli_candidate {
    char *name;
    char *library;        /* to preload; NULL for none */
    GPtrArray *variables; /* each "NAME=value" */
    bool has_parts;       /* libmmx under our own settings, so that it can be asked for them */
};

/* What the options asked for, apart from the library's settings. */
struct cli_wishes {
    GPtrArray *with;  /* lists of libraries */
    GPtrArray *named; /* each "NAME=LIBRARY[,VARIABLE=VALUE...]" */
    const char *libmmx;
};

/* An array of cli_candidate: the other allocators, libmmx in each combination of settings, and then
 * the named ones. Each has been seen to take over malloc. */
GArray *cli_choose_candidates(const struct cli_wishes *wishes);

/* Ours with the candidate's variables, for g_strfreev. */
char **cli_candidate_environment(const struct cli_candidate *candidate);

/* The assignments that go before a command in a shell, for g_free; may be empty. */
char *cli_candidate_prefix(const struct cli_candidate *candidate);

#endif
