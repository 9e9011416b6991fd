/* reports.h - reads saved JSON reports. One that comes from here has passed schema.h. */
#ifndef MMX_CLI_REPORTS_H
#define MMX_CLI_REPORTS_H
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Borrows the report: it may change it, and json_incref keeps it. */
typedef void cli_report_visitor(json_t *report, void *context);

/* Visits each report in turn, up to a bad one. Returns NULL if there were some and all were good,
 * or else a message, for g_free, that names the file and the cause. */
char *cli_scan_reports(FILE *file, const char *name, cli_report_visitor *visit, void *context);
/* The same by path; "-" is the standard input. */
char *cli_read_reports(const char *path, cli_report_visitor *visit, void *context);

/* These give 0, or "", if the member is absent or null. */
static inline size_t cli_number(const json_t *object, const char *name) {
    return (size_t)json_number_value(json_object_get(object, name));
}

static inline const char *cli_string(const json_t *object, const char *name) {
    const char *string = json_string_value(json_object_get(object, name));
    return string ? string : "";
}

/* Runs over an array, which may be absent. The outer loop only declares, so that `break` works.
 * clang-format knows this name for a loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define foreach(item, array)                                                                       \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_t * item; (item = json_array_get(array, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
