/* exit_helper WAY - ends in one of the ways that programs do, with status 7 if all went well. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS = 7, DESCRIPTORS = 100 };

static char **arguments;

static void require(int condition) {
    if (!condition) abort();
}

static void start_thread(void *(*body)(void *), size_t stack_bytes) {
    pthread_t thread;
    pthread_attr_t attributes;
    require(pthread_attr_init(&attributes) == 0);
    require(!stack_bytes || pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    require(pthread_create(&thread, &attributes, body, NULL) == 0);
}

static void by_return(void) {
    puts("output");
}

static void by_underscore_exit(void) {
    _exit(256 + STATUS);
}

static void by_capital_exit(void) {
    _Exit(STATUS);
}

/* As util-linux's login makes room for its title. */
static void after_clearing_title(void) {
    char **last = environ;
    while (last[1]) last++;
    memset(*arguments, 0, (size_t)(*last + strlen(*last) - *arguments));
}

static void after_clearing_summed_title(void) {
    size_t bytes = strlen(*arguments); /* as if it had been started by a short name */
    for (char **string = arguments; *string; string++) bytes += strlen(*string) + 1;
    for (char **string = environ; *string; string++) bytes += strlen(*string) + 1;
    memset(*arguments, 0, bytes);
}

static void after_children(void) {
    if (vfork() == 0) _exit(0); // NOLINT: vfork is what is being tested
    if (fork() == 0) exit(0);
    while (wait(NULL) > 0) continue;
}

static void *exit_now(void *unused) {
    (void)unused;
    exit(STATUS);
}

static void from_small_stack(void) {
    start_thread(exit_now, PTHREAD_STACK_MIN);
    for (;;) pause();
}

static void *allocate_forever(void *unused) {
    for (size_t size = 1;; size = size * 3 % 100003) free(malloc(size));
    return unused;
}

static void *read_stdin(void *unused) {
    getchar();
    return unused;
}

static void among_threads(void) {
    int ends[2];
    require(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    start_thread(allocate_forever, 0);
    start_thread(read_stdin, 0);
    while (ftrylockfile(stdin) == 0) funlockfile(stdin);
}

static void exit_on_signal(int signal_number) {
    (void)signal_number;
    _exit(STATUS);
}

static void from_signal_handler(void) {
    signal(SIGALRM, exit_on_signal);
    ualarm(20000, 0);
    allocate_forever(NULL);
}

static void with_data_on_stderr(void) {
    close(STDERR_FILENO);
    require(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600) == STDERR_FILENO);
}

static void put_data_everywhere(void) {
    with_data_on_stderr();
    for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++)
        dup2(STDERR_FILENO, descriptor);
}

static void with_data_everywhere(void) {
    atexit(put_data_everywhere);
}

static void free_twice(void) {
    void *volatile block = malloc(1);
    free(block);
    free(block); // NOLINT: the fault is what is being tested
}

static void by_fault_over_data(void) {
    with_data_on_stderr();
    free_twice();
}

static void by_late_fault_over_data(void) {
    atexit(free_twice);
    atexit(put_data_everywhere);
}

static void by_fault_over_log(void) {
    require(freopen("log", "a", stderr) != NULL);
    free_twice();
}

static void after_changing_directory(void) {
    require(chdir("/") == 0);
}

static void after_showing_state(void) {
    sigset_t blocked;
    require(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
    printf("errno %d, SIGPIPE blocked %d, open:", errno, sigismember(&blocked, SIGPIPE));
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0) printf(" %d", descriptor);
    puts("");
}

/* exit_helper break DESCRIPTORS COMMAND...: runs it with a pipe that nobody reads on each. */
static void by_running_with_broken_pipe(void) {
    int ends[2];
    require(pipe(ends) == 0 && close(ends[0]) == 0);
    for (const char *digit = arguments[2]; *digit; digit++) dup2(ends[1], *digit - '0');
    signal(SIGPIPE, SIG_DFL);
    execvp(arguments[3], arguments + 3);
    abort();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"title", after_clearing_title},
        {"summed-title", after_clearing_summed_title},
        {"return", by_return},
        {"_exit", by_underscore_exit},
        {"_Exit", by_capital_exit},
        {"children", after_children},
        {"small-stack", from_small_stack},
        {"threads", among_threads},
        {"signal", from_signal_handler},
        {"data-on-stderr", with_data_on_stderr},
        {"data-everywhere", with_data_everywhere},
        {"fault-over-data", by_fault_over_data},
        {"late-fault-over-data", by_late_fault_over_data},
        {"fault-over-log", by_fault_over_log},
        {"chdir", after_changing_directory},
        {"state", after_showing_state},
        {"break", by_running_with_broken_pipe},
    };
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) != 0) continue;
        ways[i].run();
        return STATUS;
    }
    return EXIT_FAILURE;
}
