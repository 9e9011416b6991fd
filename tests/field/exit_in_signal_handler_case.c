/* Many programs call exit or _exit from a signal handler, and get away with it under glibc. If the
 * signal interrupted malloc, the exit report must not wait for a lock that its own thread holds. */
#include "field/interrupt.h"
#include "field/restart.h"

enum { ROUNDS = 60 };

static void *idle(void *arg) {
    pause();
    return arg;
}

static void leave(int signal_number) {
    (void)signal_number;
    exit(0); // NOLINT(*-signal-handler,cert-sig30-c,cert-msc54-cpp)
}

static void leave_at_once(int signal_number) {
    (void)signal_number;
    _exit(0);
}

/* With a second thread the allocator cannot skip its locks. The signal is kept away from it. */
static void start_bystander(void) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    start_thread(idle, 0);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        alarm(5);
        start_bystander();
        interrupt_allocator(strcmp(argv[1], "exit") ? leave_at_once : leave, 1500);
        return 1;
    }
    for (int i = 0; i < ROUNDS; i++)
        if (restart("exit", NULL, NULL) || restart("_exit", NULL, NULL))
            FAIL("hung or crashed in round %d", i + 1);
    return verdict(true, "%d exits from a signal handler", 2 * ROUNDS);
}
