/* reports.h - reads saved JSON reports. A report that comes from here has been checked: each member
 * that format 1 defines has its type and range, and each index is within its list. */
#ifndef MMX_CLI_REPORTS_H
#define MMX_CLI_REPORTS_H
#include "base/text.h"
#include <jansson.h>
#include <limits.h>
#include <stdio.h>

#define MMX_FILE_MAX_MIB 1024
#define MMX_REPORT_MAX_MIB 256
#define MMX_REPORT_MAX_VALUES 30000000
#define MMX_REPORT_MAX_NESTING 32

/* One line without its end, naming the file and the cause. */
struct mmx_problem {
    char text[PATH_MAX + MMX_LINE_BYTES];
};

/* Borrows the report: it may change it, and json_incref keeps it. */
typedef void mmx_report_visitor(json_t *report, void *context);

/* Visits each report in turn. False if there is none, or after those before a bad one. */
bool mmx_reports_scan(FILE *file, const char *name, mmx_report_visitor *visit, void *context,
                      struct mmx_problem *problem);
/* The same by path; "-" is the standard input. */
bool mmx_reports_read(const char *path, mmx_report_visitor *visit, void *context,
                      struct mmx_problem *problem);

/* These give 0, or "", if the member is absent or null. */
static inline size_t mmx_number_in(const json_t *object, const char *name) {
    return (size_t)json_number_value(json_object_get(object, name));
}

static inline const char *mmx_string_in(const json_t *object, const char *name) {
    const char *string = json_string_value(json_object_get(object, name));
    return string ? string : "";
}

#endif
