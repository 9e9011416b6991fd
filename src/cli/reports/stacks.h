/* stacks.h - a saved profile's call stacks, without the frames that would hide the program's own:
 * those outside main, and those of its language's library that are innermost or inlined. */
#ifndef MMX_CLI_STACKS_H
#define MMX_CLI_STACKS_H
#include "cli/reports/reports.h"
#include "report/profile/profile.h"

/* Equal strings have equal addresses. */
struct cli_place {
    const char *name;  /* "Index::insert", or else "app+0x1234" */
    const char *label; /* the same, followed by "index.cc:40" if that is known */
    bool is_main, is_support, is_inlined;
};

typedef struct cli_stacks {
    size_t count;
    const struct mmx_stack **stacks;
    struct cli_place *places; /* by frame number */
    bool has_lines;
    struct mmx_profile profile; /* the same places, for the library's writers */

    struct mmx_snapshot *probe;
    GStringChunk *strings;
    GPtrArray *blocks;
} cli_stacks;

/* NULL if the report has no profile. */
cli_stacks *cli_restore_stacks(const json_t *report);
void cli_free_stacks(cli_stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_stacks, cli_free_stacks)

/* The result belongs to `stacks`. */
struct mmx_live_sites *cli_restore_sites(cli_stacks *stacks, const json_t *sites);

/* How many of a stack's first frames only wrap malloc, by the library's own rule. */
size_t cli_count_wrappers(cli_stacks *stacks, const struct mmx_stack *stack);

#endif
