#include "entry/exit.h"
#include "base/process.h"
#include "base/stderr.h"
#include "gc/tracing/pause.h"
#include "report/reporter.h"
#include "strategy/debug/debug.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns the status to end with, as the parent will see it. */
MMX_INLINE int report(int status) {
    if (mmx_settings.leaks) mmx_wipe_stack();
    return mmx_report_exit(status & UCHAR_MAX);
}

/* Shells and forked children leave this way, which runs no handler. */
MMX_EXPORT void _exit(int status) {
    mmx_process_exit(report(status));
}

MMX_EXPORT void _Exit(int status) __attribute__((alias("_exit")));

#ifdef HAVE_ON_EXIT
/* Registered before the loader's own handler, so it runs after every destructor. */
static void exit_ends(int status, void *unused) {
    (void)unused;
    if (!mmx_report_is_due() && !mmx_is_debugging()) return;
    /* In glibc this is the final flush that exit would do next; it closes nothing, and unlike
     * fflush(NULL) does not wait for a thread that is reading stdin. The report then follows the
     * program's output, and a SIGPIPE of the program's own still ends it. */
    (void)fcloseall();
    if (mmx_is_debugging()) mmx_debug_check_at_exit();
    int last_status = report(status);
    if (last_status != (status & UCHAR_MAX)) mmx_process_exit(last_status);
}

#ifdef MMX_STATIC
/* A program's constructors come after the handler that runs its destructors has been registered.
 * One that is registered from within that handler runs next. */
__attribute__((destructor(MMX_OUTERMOST))) static void destructors_end(void) {
    (void)on_exit(exit_ends, NULL);
}

static void watch_exit_end(void) {}
#else
static void watch_exit_end(void) {
    (void)on_exit(exit_ends, NULL);
}
#endif
#else
__attribute__((destructor(MMX_OUTERMOST))) static void exit_ends(void) {
    if (mmx_is_debugging()) mmx_debug_check_at_exit();
    int status = mmx_report_exit(MMX_STATUS_UNKNOWN);
    if (status == MMX_STATUS_UNKNOWN) return;
    (void)fflush(NULL);
    mmx_process_exit(status);
}

static void watch_exit_end(void) {}
#endif

#ifdef HAVE___CXA_THREAD_ATEXIT_IMPL
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *address_in_library);

static void exit_begins(void *unused) {
    (void)unused;
    if (mmx_report_is_due() || mmx_is_debugging()) mmx_stderr_keep();
}

/* exit destroys the calling thread's objects before it runs any atexit handler. */
static void watch_exit_begin(void) {
    __cxa_thread_atexit_impl(exit_begins, NULL, &mmx_settings);
}
#else
static void watch_exit_begin(void) {}
#endif

void mmx_exit_hooks_register(void) {
    watch_exit_begin();
    watch_exit_end();
}
