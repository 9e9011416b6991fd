/* comparison.h - one command under several candidates: how it is measured, and what came of it. */
#ifndef MMX_CLI_COMPARISON_H
#define MMX_CLI_COMPARISON_H
#include "cli/compare/candidates.h"
#include "report/parts.h"

struct cli_method {
    unsigned rounds;
    unsigned runs_in_a_row;
    bool takes_best_time; /* or else the median */
    double pause_seconds;
    double timeout_seconds; /* 0 for none; negative to go by the first run */
    const char *input_path;
    const char *keep_folder; /* NULL to keep no output */
    bool ignores_output;
    bool ignores_failure;
    bool denies_huge_pages;
};

struct cli_trial {
    double seconds;
    double rss_bytes; /* at the peak of the largest process */
    int status;       /* as from wait */
    char *digest;     /* of stdout */
    char *kept_path;  /* or NULL */
};

struct cli_range {
    double typical, least, most;
};

enum cli_standing { CLI_BEHIND, CLI_TIED, CLI_AHEAD };

struct cli_result {
    const struct cli_candidate *candidate;
    GArray *runs;     /* of cli_trial: those that ended as they should */
    char *failure;    /* how one did not, after which there were no more; or NULL */
    char *last_words; /* the end of that one's stderr */
    bool has_parts;
    struct mmx_parts parts;

    /* From cli_judge. */
    bool changes_output;
    struct cli_range seconds, rss_bytes;
    enum cli_standing speed, size;
};

struct cli_comparison {
    char **command;
    struct cli_method method;
    struct cli_result *results; /* the first is the reference, and has not failed at once */
    size_t count;

    /* From cli_judge. The two choices may be the same, or both NULL. */
    bool output_varies; /* under the reference itself */
    const struct cli_result *fastest, *smallest;
};

static inline bool cli_is_sound(const struct cli_result *result) {
    return !result->failure && !result->changes_output;
}

void cli_measure(struct cli_comparison *comparison);
void cli_judge(struct cli_comparison *comparison);

/* The command as it would be typed to run under the candidate, for g_free. */
char *cli_line_to_paste(const struct cli_comparison *comparison, const struct cli_result *result);

void cli_print_comparison(const struct cli_comparison *comparison);
void cli_save_comparison(const struct cli_comparison *comparison, const char *path);

#endif
