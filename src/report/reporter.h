/* reporter.h - gathers a report, has it written in the chosen format, and delivers it. Nothing here
 * allocates from the heap or changes errno. */
#ifndef MMX_REPORTER_H
#define MMX_REPORTER_H
#include "report/report.h"

/* Called once before main, and in the child of each fork of a process that reports. Both say
 * whether this one will. */
bool mmx_reporter_start(void);
bool mmx_reporter_restart(void);

bool mmx_report_is_due(void);

/* Set before main, if MMX_LEAKS is on. */
extern MMX_HIDDEN mmx_leak_finder *mmx_report_leak_finder;

/* The last report. Safe in a signal handler, as _exit must be. Returns the status to end with. */
int mmx_report_exit(int status);

/* A report from a process that goes on. */
void mmx_report_live(enum mmx_reason reason);
/* The same with the leaks that `find` finds, unless that is NULL. False if there is no report. */
bool mmx_report_with_leaks(enum mmx_reason reason, mmx_leak_finder *find);

/* The same into `text`, which may be enlarged, and from any process: in one that does not report,
 * this moment stands for the peak too. False if there is no memory. */
bool mmx_report_compose(struct mmx_text *text, enum mmx_format format);

/* Follows any request that failed for want of memory, and reports the first that hit MMX_LIMIT. */
void mmx_report_refusal(size_t size);

/* With MMX_CHECKPOINTS: reports if the heap or its age has grown enough since the last time. */
void mmx_report_checkpoint(void);

#endif
