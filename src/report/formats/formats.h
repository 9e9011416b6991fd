/* formats.h - the writers. Each adds one whole report, and is safe in a signal handler. They are
 * cold, so that they are small and lie apart from the code that every process runs.
 * docs/formats.md describes what programs may rely on. */
#ifndef MMX_FORMATS_H
#define MMX_FORMATS_H
#include "report/report.h"

/* The `line`, `short` or `full` report, as the settings say. */
MMX_COLD void mmx_write_text(struct mmx_text *text, const struct mmx_report *report);
MMX_COLD void mmx_write_json(struct mmx_text *text, const struct mmx_report *report);
MMX_COLD void mmx_write_prometheus(struct mmx_text *text, const struct mmx_report *report);

/* The call sites in one of the report's snapshots. */
MMX_COLD void mmx_write_pprof(struct mmx_text *text, const struct mmx_report *report,
                              const struct mmx_snapshot *snapshot);
MMX_COLD void mmx_write_folded(struct mmx_text *text, const struct mmx_report *report,
                               const struct mmx_snapshot *snapshot);

#endif
