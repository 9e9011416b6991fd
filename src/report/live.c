#include "report/live.h"
#include "base/bits.h"
#include "base/clock.h"
#include "base/libc.h"
#include "base/signals.h"
#include "base/warning.h"
#include "report/reporter.h"
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* glibc needs every thread to take these two, as when one calls setuid. */
#define LIBC_SIGNALS ((uint64_t)3 << 31)

enum { LONGEST_SLEEP_MS = 3600000, LAST_THREAD_CHECK_MS = 20 };

static uint32_t is_woken;
static bool is_signalled, has_main_ended;
static pthread_key_t main_key;

static void on_signal(int number) {
    (void)number;
    mmx_poke(is_signalled, true);
    mmx_clock_wake(&is_woken);
}

static void on_main_thread_end(void *unused) {
    (void)unused;
    mmx_poke(has_main_ended, true);
    mmx_clock_wake(&is_woken);
}

/* A process whose main thread has called pthread_exit ends with its last thread, so ours must. */
static void *serve(void *unused) {
    uint64_t interval_ms = mmx_settings.interval_ms ? mmx_settings.interval_ms : INT64_MAX;
    uint64_t due_ms = mmx_clock_ms() + interval_ms;
    while (!mmx_peek(has_main_ended) || !mmx_process_is_down_to_this_thread()) {
        uint64_t now_ms = mmx_clock_ms();
        if (__atomic_exchange_n(&is_signalled, false, __ATOMIC_SEQ_CST)) {
            mmx_report_live(MMX_FOR_SIGNAL);
        } else if (now_ms >= due_ms) {
            mmx_report_live(MMX_FOR_INTERVAL);
            /* Reports that were missed, or that take too long, are not made up for. */
            due_ms += ((mmx_clock_ms() - due_ms) / interval_ms + 1) * interval_ms;
        } else {
            uint64_t most_ms = mmx_peek(has_main_ended) ? LAST_THREAD_CHECK_MS : LONGEST_SLEEP_MS;
            mmx_clock_sleep_until_woken(&is_woken, mmx_min(due_ms - now_ms, most_ms));
            __atomic_exchange_n(&is_woken, 0, __ATOMIC_SEQ_CST);
        }
    }
    return unused;
}

static void warn(const char *problem) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: %s\n", problem);
    mmx_warn(environ, &line);
}

/* A handler that the program installs later simply takes our place. */
static void handle_signal(void) {
    __typeof__(sigaction) *change = MMX_LIBC(sigaction);
    struct sigaction action;
    if (change(mmx_settings.dump_signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        change(mmx_settings.dump_signal,
               &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK},
               NULL);
    else
        warn("MMX_SIGNAL has no effect: that signal is already handled or ignored");
}

/* In a forked child, dlsym could wait for a lock whose holder is gone. */
static MMX_COLD void start(void) {
    static __typeof__(pthread_create) *create;
    if (!create) {
        create = MMX_LIBC(pthread_create);
        if (mmx_settings.dump_signal) handle_signal();
        if (pthread_key_create(&main_key, on_main_thread_end) != 0) main_key = (pthread_key_t)-1;
    }
    is_signalled = has_main_ended = false;
    /* The thread inherits a mask that leaves every signal to the program's own threads. */
    uint64_t mask = mmx_signals_block(~LIBC_SIGNALS);
    pthread_t thread;
    bool started =
        pthread_setspecific(main_key, &main_key) == 0 && create(&thread, NULL, serve, NULL) == 0;
    mmx_signals_restore(mask);
    if (!started) warn("cannot start the thread that MMX_SIGNAL and MMX_INTERVAL need");
}

void mmx_live_reports_start(void) {
    if (mmx_settings.dump_signal || mmx_settings.interval_ms) start();
}
