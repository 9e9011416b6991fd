#include "cli/child.h"
#include "cli/message.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t held, given_mask;
static struct sigaction given_child_action;

static bool is_among(int number, enum cli_signals which) {
    if (which == CLI_ALL_SIGNALS)
        return number != SIGTSTP && number != SIGTTIN && number != SIGTTOU && number != SIGCONT;
    struct sigaction action;
    return (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

void cli_signals_hold(enum cli_signals which) {
    sigemptyset(&held);
    for (int number = 1; number < NSIG; number++)
        if (number == SIGCHLD || is_among(number, which)) sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, &given_mask);
    /* If this were ignored, there would be no exit status to wait for. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &given_child_action);
}

void cli_signals_release(void) {
    sigaction(SIGCHLD, &given_child_action, NULL);
    sigprocmask(SIG_SETMASK, &given_mask, NULL);
}

void cli_die_of(int number) {
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    _exit(128 + number); /* the first process of a container cannot signal itself */
}

static void become(const struct cli_launch *launch) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (launch->streams) {
        setpgid(0, 0);
        for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
            if (dup2(launch->streams[i], i) < 0) return;
    }
    cli_signals_release();
    execvpe(launch->arguments[0], launch->arguments, launch->environment);
}

/* Not posix_spawn, whose child would start with our peak RSS as its own, nor g_spawn, which undoes
 * nohup. */
pid_t cli_child_start(const struct cli_launch *launch) {
    int ends[2], error = 0;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) cli_fail("cannot start a process: %s", g_strerror(errno));
    if (child == 0) {
        become(launch);
        _exit(write(ends[1], &errno, sizeof errno) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) > 0) waitpid(child, NULL, 0);
    close(ends[0]);
    errno = error;
    return error ? -1 : child;
}

const char *cli_start_problem(const char *program, int error) {
    if (error == ENOENT && g_regex_match_simple("^\\w+=", program, G_REGEX_RAW, 0))
        return "set variables before mmx, as in NAME=value mmx ...";
    if (error == ENOENT && strchr(program, ' '))
        return "not found; give a command as separate words, or to sh -c";
    return g_strerror(error);
}

enum cli_event cli_child_await(pid_t child, double seconds, struct cli_ending *ending,
                               siginfo_t *signal) {
    struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (!child || wait4(child, &ending->status, WNOHANG, &ending->usage) != child) {
        int number = sigtimedwait(&held, signal, seconds > 0 ? &limit : NULL);
        if (number < 0 && errno == EAGAIN) return CLI_TIMED_OUT;
        if (number > 0 && number != SIGCHLD) return CLI_SIGNALLED;
    }
    return CLI_ENDED;
}

char *cli_signal_name(int number) {
    const char *name = sigabbrev_np(number);
    return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number);
}
