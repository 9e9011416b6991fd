/* report.h - what a report tells, and the writer that puts it as text. docs/report.md defines each
 * figure. */
#ifndef MMX_REPORT_H
#define MMX_REPORT_H
#include "base/settings.h"
#include "base/text.h"
#include "report/peak.h"

enum { MMX_STATUS_UNKNOWN = -1 };

struct mmx_report {
    const char *program; /* untrusted */
    size_t pid;
    int exit_status;
    uint64_t start_clock_ms;
    const struct mmx_settings *settings;
    struct mmx_history history;
};

/* Holds any report, and is small enough for a pipe to take it in one piece. */
#define MMX_REPORT_BYTES 2048

/* Adds the `line` or the `short` report, as the settings say. Safe in a signal handler. */
void mmx_report_add_text(struct mmx_text *text, const struct mmx_report *report);

#endif
