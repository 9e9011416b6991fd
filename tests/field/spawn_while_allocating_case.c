/* vfork and posix_spawn run no fork handlers, and their child borrows the parent's heap and thread
 * variables. Shells allocate there. Whether the child executes a program or fails to and leaves by
 * _exit, the parent and its busy threads must go on unharmed. */
#include "field/workload.h"
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { ROUNDS = 20 };
static atomic_int stop;
static char *volatile from_child;

static void *churn(void *arg) {
    while (!stop) use_every_size(2 * MIB);
    return arg;
}

static int exit_code(pid_t pid) {
    int status = 0;
    require(pid > 0 && waitpid(pid, &status, 0) == pid, "a child");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int by_vfork(char *const command[]) {
    // NOLINTBEGIN(*.vfork,*.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        use_every_size(MIB);
        from_child = memset(grab(3000), 0x5a, 3000);
        execv(command[0], command);
        _exit(127);
    }
    // NOLINTEND(*.vfork,*.Vfork)
    require(from_child != NULL, "a vfork that shares memory");
    use_every_size(MIB);
    if (!all_equal(from_child, 0x5a, 3000)) FAIL("the child's block lost its contents");
    free(from_child);
    return exit_code(pid);
}

static int by_spawn(char *const command[]) {
    pid_t pid;
    return posix_spawn(&pid, command[0], NULL, NULL, command, environ) ? 127 : exit_code(pid);
}

int main(int argc, char **argv) {
    if (argc > 1) return 7;
    char *present[] = {argv[0], "child", NULL}, *missing[] = {"/dev/null/missing", NULL};
    pthread_t threads[] = {start_thread(churn, 0), start_thread(churn, 0)};
    for (int i = 0; i < ROUNDS; i++) {
        if (by_vfork(present) != 7 || by_vfork(missing) != 127) FAIL("a vfork child went wrong");
        if (by_spawn(present) != 7 || by_spawn(missing) != 127) FAIL("a spawned child went wrong");
    }
    stop = 1;
    for (long i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
    return verdict(true, "%d children started beside busy threads", 4 * ROUNDS);
}
