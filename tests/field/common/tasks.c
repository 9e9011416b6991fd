#include "field/case.h"
#include <limits.h>
#include <sys/wait.h>

pthread_t start_thread(void *(*body)(void *), long argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    int error = pthread_create(&thread, &attributes, body, (void *)argument);
    if (error) FAIL("pthread_create failed with error %d", error);
    pthread_attr_destroy(&attributes);
    return thread;
}

int in_child(int (*body)(long), long argument) {
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(4);
        _exit(body(argument));
    }
    int status;
    require(waitpid(pid, &status, 0) == pid, "waitpid");
    return status;
}

bool killed_by(int status, int signal_number) {
    return WIFSIGNALED(status) && WTERMSIG(status) == signal_number;
}

void exec_self(const char *argument, char *const *environment) {
    char self[PATH_MAX] = "";
    require(readlink("/proc/self/exe", self, sizeof self - 1) > 0, "/proc/self/exe");
    const char *emulator = getenv("TEST_EMULATOR"); /* several words, for the shell to split */
    if (emulator)
        execle("/bin/sh", "sh", "-c", "exec $0 \"$@\"", emulator, self, argument, (char *)NULL,
               environment);
    else
        execle(self, program_invocation_name, argument, (char *)NULL, environment);
    cannot_run("exec");
}
