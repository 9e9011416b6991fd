#include "entry/start.h"
#include "base/os.h"
#include "base/settings.h"
#include "base/stderr.h"
#include "base/warning.h"
#include "entry/exit.h"
#include "entry/fork.h"
#include "gc/tracing/leaks.h"
#include "report/live.h"
#include "report/reporter.h"
#include "report/watch.h"
#include "strategy/debug/debug.h"
#include "strategy/dispatch.h"
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

bool mmx_is_started;

static void start(char *const *environment) {
    if (__atomic_exchange_n(&mmx_is_started, true, __ATOMIC_RELAXED)) return;
    mmx_stderr_start();
    mmx_settings_read(environment);
    mmx_watch_start();
    mmx_dispatch_start();
}

#ifdef MMX_STATIC
/* A static libc allocates while it sets up what our stack walks need. */
static bool is_libc_ready;

/* The constructors of a program's shared libraries precede ours, and may register fork handlers. */
static void before_constructors(void) {
    is_libc_ready = true;
    mmx_fork_handlers_register();
}
__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_constructors;
#else
static const bool is_libc_ready = true;
#endif

/* Until libc's own constructor has run there is no environment, and the defaults serve. */
MMX_COLD void mmx_start_if_possible(void) {
    if (is_libc_ready && environ) return start(environ);
    mmx_os_start();
}

static void after_fork_in_child(void) {
    if (mmx_reporter_restart()) mmx_live_reports_start();
}

__attribute__((constructor(MMX_OUTERMOST))) static void on_load(void) {
    int saved_errno = errno;
    start(environ ? environ : (char *const[]){NULL});
    mmx_fork_handlers_register();
    if (mmx_reporter_start()) {
        (void)pthread_atfork(NULL, NULL, after_fork_in_child);
        if (mmx_settings.leaks) mmx_leaks_start();
        mmx_exit_hooks_register();
        mmx_live_reports_start();
    } else if (mmx_is_debugging()) {
        mmx_exit_hooks_register();
    }
    if (mmx_is_debugging() && mmx_settings.guard_every) mmx_debug_watch_guard_pages();
    mmx_warnings_bequeath();
    errno = saved_errno;
}
