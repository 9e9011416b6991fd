/* names.h - functions, commands and amounts as they are shown. */
#ifndef MMX_CLI_NAMES_H
#define MMX_CLI_NAMES_H
#include "cli/reports/reports.h"
#include "report/formats/prose.h"

/* A demangled name without its template arguments, for g_free. */
char *cli_short_name(const char *function);

/* Without its folder. */
const char *cli_file_name(const char *path);

/* Whether a frame is operator new, or the standard library of C++ or Rust. */
bool cli_is_language_support(const json_t *frame);

/* As a shell would need it, for g_free. Not yet printable. */
char *cli_command_of(const json_t *report);
/* For a list of processes: without the program's folder, and marked if it had not exited. */
char *cli_brief_command_of(const json_t *report);

/* A member of `settings`, as it would be typed. For g_free. */
char *cli_show_setting(const json_t *value);

/* In B, KiB or MiB. */
struct mmx_cell cli_bytes(size_t bytes);

#endif
