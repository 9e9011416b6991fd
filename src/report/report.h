/* report.h - what a report tells. docs/report.md defines each figure. */
#ifndef MMX_REPORT_H
#define MMX_REPORT_H
#include "base/settings.h"
#include "report/accounts/statement.h"
#include "report/children.h"
#include "report/leaks.h"
#include "report/peak.h"
#include "report/profile/profile.h"

enum { MMX_STATUS_UNKNOWN = -1 };

enum mmx_reason {
    MMX_FOR_EXIT,
    MMX_FOR_SIGNAL,
    MMX_FOR_INTERVAL,
    MMX_FOR_LIMIT,
    MMX_FOR_CHECKPOINT,
    MMX_FOR_REQUEST,
};
#define MMX_REASON_NAMES "exit signal interval limit checkpoint request"

/* Who reports. All its text is untrusted. */
struct mmx_origin {
    const char *program;
    size_t pid;
    uint64_t start_clock_ms;
    /* The rest is known only in the formats that programs read. */
    size_t parent_pid;
    uint64_t start_unix_ms;
    struct mmx_span host;
    struct mmx_span command; /* each argument ends with a zero byte, unless it was cut */
    bool is_command_cut;
};

struct mmx_report {
    struct mmx_origin origin;
    enum mmx_reason reason;
    size_t number; /* from 1 */
    int exit_status;
    size_t refused_bytes; /* the first request that MMX_LIMIT refused, or 0 */
    const struct mmx_settings *settings;
    struct mmx_history history;
    size_t kernel_peak_bytes;                /* the most RSS so far; 0 if not known */
    const struct mmx_thread_record *threads; /* NULL below the `full` level */
    struct mmx_ended_threads ended_threads;
    const struct mmx_profile *profile; /* NULL if there are no samples, and no leaks with stacks */
    const struct mmx_leaks *leaks;     /* NULL unless they were looked for */
    struct mmx_children children;
    struct mmx_statement accounts;
};

static inline uint64_t mmx_report_ms_to(const struct mmx_report *report, uint64_t clock_ms) {
    return clock_ms - report->origin.start_clock_ms;
}

static inline bool mmx_report_has_samples(const struct mmx_report *report) {
    return report->profile && report->history.peak->sites;
}

/* Below `full`, only the default strategy's books tell one size from another. */
static inline bool mmx_report_knows_sizes(const struct mmx_report *report) {
    return report->history.peak->exact.is_present ||
           report->settings->strategy == MMX_STRATEGY_SEGREGATED;
}

#endif
