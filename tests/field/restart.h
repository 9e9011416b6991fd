/* restart.h - for cases that need a fresh process, because settings and limits act at start-up.
 * Such a case drives when it has no argument, and does one part of the work when it has one. */
#ifndef FIELD_RESTART_H
#define FIELD_RESTART_H
#include "field/case.h"
#include <sys/wait.h>

/* Runs this program again with the argument `part`, and returns its wait status. Its environment
 * has only the preload and the given NAME=VALUE settings (up to two; NULL for none), so it is a
 * first process to libmmx and writes a report, which is thrown away. */
static inline int restart(const char *part, const char *setting, const char *second_setting) {
    char preload[8192];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD") ?: "");
    const char *environment[] = {preload, "MMX_OUTPUT=/dev/null", setting, second_setting, NULL};

    int status = 0;
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) exec_self(part, (char *const *)environment);
    require(waitpid(pid, &status, 0) == pid, "waitpid");
    return status;
}

#endif
