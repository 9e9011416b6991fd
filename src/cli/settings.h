/* settings.h - the library's settings as options, from its own table and checked by its own
 * parser. */
#ifndef MMX_CLI_SETTINGS_H
#define MMX_CLI_SETTINGS_H
#include "cli/command.h"

/* An option for each setting that the command takes, and then {0}. */
const struct cli_option *cli_setting_options(const struct cli_command *command);

/* The values given for that option, or NULL if there are none. */
const GPtrArray *cli_setting_values(enum mmx_setting setting);

/* As in "small-max". */
const char *cli_setting_option(enum mmx_setting setting);

/* "MMX_NAME=value", for g_free. */
char *cli_setting_entry(enum mmx_setting setting, const char *value);

/* The one for MMX_OUTPUT. Of its two parts, only in the second does % have a meaning. */
char *cli_output_entry(const char *literal, const char *pattern);

/* Fails, in the library's words, if an MMX_ variable among the "NAME=value" entries is bad.
 * `caution`, unless NULL, gets the library's warning about a value that it accepts, or NULL. */
struct mmx_settings cli_check_settings(char *const *entries, char **caution);

#endif
