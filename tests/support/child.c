#include "support/child.h"
#include <check.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct child child_run(void (*body)(void *), void *argument) {
    /* Unlike a pipe, a file never makes the child wait. */
    int capture = memfd_create("stderr", 0);
    ck_assert_int_ge(capture, 0);
    ck_assert_int_eq(fcntl(capture, F_SETFL, O_APPEND), 0); /* or it would be taken for data */

    pid_t pid = fork();
    if (pid == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(capture, STDERR_FILENO);
        close(capture);
        body(argument);
        _exit(0);
    }
    ck_assert_int_gt(pid, 0);

    struct child child = {0};
    ck_assert_int_eq(waitpid(pid, &child.status, 0), pid);
    ck_assert_int_ge(pread(capture, child.stderr_text, sizeof child.stderr_text - 1, 0), 0);
    close(capture);
    char *emulators_line = strstr(child.stderr_text, "qemu: uncaught target signal");
    if (emulators_line) *emulators_line = '\0';
    return child;
}

bool child_exited_with(const struct child *child, int code) {
    return WIFEXITED(child->status) && WEXITSTATUS(child->status) == code;
}

bool child_killed_by(const struct child *child, int signal_number) {
    return WIFSIGNALED(child->status) && WTERMSIG(child->status) == signal_number;
}
