#include "entry/start.h"
#include "base/os.h"
#include "base/settings.h"
#include "entry/exit.h"
#include "entry/fork.h"
#include "strategy/dispatch.h"
#include <unistd.h>

bool mmx_is_started;

static void start(char *const *environment) {
    if (__atomic_exchange_n(&mmx_is_started, true, __ATOMIC_RELAXED)) return;
    mmx_settings_read(environment);
    mmx_dispatch_start();
}

/* Until libc's own constructor has run there is no environment, and the defaults serve. */
MMX_COLD void mmx_start_if_possible(void) {
    environ ? start(environ) : mmx_os_start();
}

__attribute__((constructor)) static void on_load(void) {
    start(environ ? environ : (char *const[]){NULL});
    mmx_fork_handlers_register();
    mmx_exit_report_arm();
}
