#include "entry/exit.h"
#include "base/clock.h"
#include "base/private_memory.h"
#include "base/process.h"
#include "base/warning.h"
#include "report/output.h"
#include "report/report.h"
#include "report/role.h"
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct reporter {
    size_t pid; /* 0 if no report is due. A vfork child shares this, but has another id. */
    bool is_first;
    uint64_t start_clock_ms;
    char program[NAME_MAX + 1];  /* a copy, since servers overwrite their arguments */
    char text[MMX_REPORT_BYTES]; /* the exiting thread's stack may be tiny */
};

static struct reporter *reporter; /* NULL in a process that never meant to report */

static bool report_is_due(void) {
    size_t pid = reporter ? mmx_peek(reporter->pid) : 0;
    return pid && pid == mmx_process_id();
}

/* Safe in a signal handler, as _exit must be. */
static void report_once(int status) {
    if (!report_is_due()) return;
    size_t pid = __atomic_exchange_n(&reporter->pid, 0, __ATOMIC_RELAXED);
    if (!pid) return;
    struct mmx_report report = {
        .program = reporter->program,
        .pid = pid,
        .exit_status = status,
        .start_clock_ms = reporter->start_clock_ms,
        .settings = &mmx_settings,
        .history = mmx_peak_finish(),
    };
    struct mmx_text text = mmx_text_in(reporter->text, sizeof reporter->text);
    mmx_report_add_text(&text, &report);
    /* When all report, the first speaks for them about a full disk. */
    mmx_output_write(&text, reporter->is_first || mmx_settings.procs.who != MMX_PROCS_ALL);
}

static int as_parent_sees(int status) {
    return status & UCHAR_MAX;
}

/* Shells and forked children leave this way, which runs no handler. */
MMX_EXPORT void _exit(int status) {
    report_once(as_parent_sees(status));
    mmx_process_exit(status);
}

MMX_EXPORT void _Exit(int status) __attribute__((alias("_exit")));

#ifdef HAVE_ON_EXIT
/* Registered before the loader's own handler, so it runs after every destructor. */
static void exit_ends(int status, void *unused) {
    (void)unused;
    if (!report_is_due()) return;
    /* In glibc this is the final flush that exit would do next; it closes nothing, and unlike
     * fflush(NULL) does not wait for a thread that is reading stdin. The report then follows the
     * program's output, and a SIGPIPE of the program's own still ends it. */
    (void)fcloseall();
    report_once(as_parent_sees(status));
}

static void watch_exit_end(void) {
    (void)on_exit(exit_ends, NULL);
}
#else
__attribute__((destructor)) static void exit_ends(void) {
    report_once(MMX_STATUS_UNKNOWN);
}

static void watch_exit_end(void) {}
#endif

#ifdef HAVE___CXA_THREAD_ATEXIT_IMPL
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *address_in_library);

static void exit_begins(void *unused) {
    (void)unused;
    if (report_is_due()) mmx_output_keep_stderr();
}

/* exit destroys the calling thread's objects before it runs any atexit handler. */
static void watch_exit_begin(void) {
    __cxa_thread_atexit_impl(exit_begins, NULL, (void *)&reporter);
}
#else
static void watch_exit_begin(void) {}
#endif

static void start_reporting(void) {
    reporter->start_clock_ms = mmx_clock_ms();
    reporter->pid = mmx_peak_start() ? mmx_process_id() : 0;
}

static void after_fork_in_child(void) {
    reporter->is_first = false;
    if (mmx_settings.procs.who == MMX_PROCS_FIRST) {
        reporter->pid = 0;
        mmx_peak_stop();
    } else {
        start_reporting();
    }
}

/* The first process looks at the output even if it will not report, so that a bad path gets one
 * warning and not one from each descendant. */
static MMX_COLD void prepare(bool is_first, bool reports, const char *program) {
    reporter = mmx_private_memory(sizeof *reporter);
    if (!reporter) return;
    reporter->is_first = is_first;
    struct mmx_text name = mmx_text_in(reporter->program, sizeof reporter->program);
    mmx_text_add(&name, "%s", program);
    if (!mmx_output_prepare(reporter->program) || !reports) return;

    int saved_errno = errno;
    start_reporting();
    (void)pthread_atfork(NULL, NULL, after_fork_in_child);
    watch_exit_begin();
    watch_exit_end();
    errno = saved_errno;
}

void mmx_exit_report_arm(void) {
    if (mmx_settings.stats != MMX_STATS_OFF) {
        const char *program = program_invocation_short_name ? program_invocation_short_name : "";
        bool is_first = mmx_role_claim_first();
        bool reports = mmx_role_reports(is_first, program);
        if (is_first || reports) prepare(is_first, reports, program);
    }
    mmx_warnings_bequeath();
}
