/* child.h - runs code that prints or dies in a forked child. */
#ifndef TEST_CHILD_H
#define TEST_CHILD_H
#include <stdbool.h>

struct child {
    int status;             /* as from waitpid */
    char stderr_text[8192]; /* a string; what does not fit is dropped */
};

/* The child exits with 0 if `body` returns, without running exit handlers. It dumps no core. */
struct child child_run(void (*body)(void *), void *argument);

bool child_exited_with(const struct child *child, int code);
bool child_killed_by(const struct child *child, int signal_number);

#endif
