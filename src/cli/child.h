/* child.h - starts a program and waits for it, while taking the signals that would end mmx. */
#ifndef MMX_CLI_CHILD_H
#define MMX_CLI_CHILD_H
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

struct cli_launch {
    char *const *arguments;
    char *const *environment;
    /* Descriptors to become its stdin, stdout and stderr, in a process group of its own. NULL
     * shares ours, and our group. */
    const int *streams;
};

struct cli_ending {
    int status; /* as from wait */
    struct rusage usage;
};

enum cli_signals {
    CLI_ALL_SIGNALS,   /* but for those that stop and continue a job */
    CLI_FATAL_SIGNALS, /* the usual ways to end a program, unless they are ignored */
};

/* From here on, those signals wait for cli_child_await. Children start with the mask and the
 * dispositions that mmx was given. */
void cli_signals_hold(enum cli_signals which);

/* Lets them act again. */
void cli_signals_release(void);

/* Ends mmx by that signal, without a core file. */
_Noreturn void cli_die_of(int number);

/* Returns the process id, or -1 with errno set if the program cannot be run. The child is killed if
 * mmx is. */
pid_t cli_child_start(const struct cli_launch *launch);

/* Why that failed, with a hint if the name is shell syntax. */
const char *cli_start_problem(const char *program, int error);

enum cli_event { CLI_ENDED, CLI_SIGNALLED, CLI_TIMED_OUT };

/* Waits until the child ends, a signal comes for mmx, or `seconds` have passed (0 for never).
 * `child` may be 0, for none. */
enum cli_event cli_child_await(pid_t child, double seconds, struct cli_ending *ending,
                               siginfo_t *signal);

/* As in "SIGKILL", for g_free. */
char *cli_signal_name(int number);

#endif
