/* Users saw self-sandboxing programs killed because the allocator made a call their filter forbids.
 * Once main() has installed a filter allowing memory, locking, clock and open-descriptor calls,
 * allocation, a thread's first malloc and exit() must need nothing else (no open, no clone). */
#include "field/case.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(name)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// clang-format off
static struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(mremap), ALLOW(mprotect), ALLOW(madvise),
    ALLOW(futex), ALLOW(sched_yield),
    ALLOW(clock_gettime), ALLOW(gettimeofday), ALLOW(clock_nanosleep),
    ALLOW(read), ALLOW(write), ALLOW(writev), ALLOW(close), ALLOW(lseek), ALLOW(fcntl),
    ALLOW(fstat), ALLOW(newfstatat), ALLOW(getpid), ALLOW(gettid), ALLOW(getrandom),
    ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(exit), ALLOW(exit_group),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
};
// clang-format on

static pthread_barrier_t gate;

static void forbidden(int sig, siginfo_t *info, void *context) {
    (void)sig;
    (void)context;
    FAIL("made forbidden system call %d", info->si_syscall);
}

static void *worker(void *arg) {
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    free_chain(make_chain(32 * KIB, 16, KIB));
    return arg;
}

int main(void) {
    struct sock_fprog filter = {COUNT(rules), rules};
    struct sigaction action = {.sa_sigaction = forbidden, .sa_flags = SA_SIGINFO};
    sigaction(SIGSYS, &action, NULL);
    free(grab(100));
    pthread_barrier_init(&gate, NULL, 2);
    pthread_t thread = start_thread(worker, 0);
    pthread_barrier_wait(&gate);
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "PR_SET_NO_NEW_PRIVS");
    require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0,
            "seccomp");
    pthread_barrier_wait(&gate);
    pthread_join(thread, NULL);

    void *small = make_chain(48 * MIB, 16, 4 * KIB);
    void *large = make_chain(96 * MIB, 64 * KIB, 8 * MIB);
    free(need(realloc(grab(4 * MIB), 200 * MIB)));
    free_chain(small);
    free_chain(large);
    malloc_trim(0);
    return verdict(true, "allocated 144 MiB inside the filter");
}
