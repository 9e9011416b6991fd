/* command.h - a subcommand of mmx. Its parser, its --help and its completion are all made from this
 * description. */
#ifndef MMX_CLI_COMMAND_H
#define MMX_CLI_COMMAND_H
#include "base/settings_parse.h"
#include <glib.h>
#include <stdbool.h>

/* Exactly one of `flag`, `value` and `values` says where the option goes. */
struct cli_option {
    const char *name; /* without dashes */
    char letter;      /* or 0 */
    const char *value_name;
    const char *help;
    bool *flag;
    const char **value; /* giving it twice is an error */
    GPtrArray **values; /* of strings, one for each time that it is given; never left NULL */
};

struct cli_command {
    const char *name;
    const char *summary;              /* one line, without a full stop */
    const char *operands;             /* as in "BEFORE AFTER" */
    const char *details;              /* follows the options in --help, which wraps it */
    const struct cli_option *options; /* ends with {0}; may be NULL */
    int least_operands;
    int most_operands; /* 0 for any number */
    /* Only if the operands are a program to run. Options then end at the first operand, and each of
     * the library's settings for which this gives a default, and not NULL, is an option too. */
    const char *(*setting_default)(enum mmx_setting setting, const char *in_library);
    int trouble_status; /* if not CLI_EXIT_TROUBLE */
    /* `operands` ends with NULL. Returns the exit status; the caller checks stdout for errors. */
    int (*main)(char **operands);
};

extern const struct cli_command cli_run, cli_compare, cli_view, cli_diff, cli_check;

/* Fills in the options and returns the operands. Exits after --help, or after a mistake. */
char **cli_parse_arguments(const struct cli_command *command, int argc, char **argv);

#endif
