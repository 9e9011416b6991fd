/* glibc lets a single-threaded program fork from a signal handler that interrupted malloc. Both
 * processes then finish the interrupted call and go on allocating. */
#include "field/interrupt.h"
#include "field/workload.h"
#include <sys/wait.h>

enum { FORKS = 200 };
static volatile pid_t child;

static void fork_now(int signal_number) {
    (void)signal_number;
    child = fork();
    interrupted = 1;
}

int main(void) {
    for (int i = 0; i < FORKS; i++) {
        interrupt_allocator(fork_now, 200 + i);
        if (child == 0) _exit(use_heap(256 * KIB));
        int status = 0;
        require(child > 0 && waitpid(child, &status, 0) == child, "fork");
        if (status) FAIL("child %d hung or crashed", i + 1);
    }
    return verdict(true, "%d forks from a signal handler", FORKS);
}
