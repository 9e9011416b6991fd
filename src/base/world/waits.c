/* The kernel restarts most calls after a stop. Those that signal(7) lists under "stop signals" fail
 * with EINTR instead, and a write that has begun comes back short. We ask the kernel to restart
 * them too, unless a handler of the program's runs first.
 *
 * A call that needs other arguments the second time is made from a detour, which then puts the
 * registers back. Its frame also tells the next stop that this is still the same call. */
#include "base/world/waits.h"

#ifdef __x86_64__
#include "base/clock.h"
#include "base/compiler.h"
#include "base/syscall.h"
#include <stddef.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_MS 1000000L
#define NS_PER_SECOND 1000000000L
/* Longer timeouts would overflow, and might as well be endless. */
#define MAX_SECONDS (1L << 32)
enum { RESTART_UNLESS_HANDLED = -514 }; /* the kernel's ERESTARTNOHAND */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441, IO_URING_HAS_TIMEOUT = 1 << 3 };

typedef struct user_regs_struct registers;
typedef __typeof__(((registers *)0)->rax) word; /* libcs differ */

/* On the thread's own stack. */
struct detour {
    word rip, rsi, rdx, r10, r8;
    word bytes_done;
    long deadline_ns; /* 0 until it is known */
    struct timespec timeout;
};
_Static_assert(sizeof(struct detour) + MMX_RED_ZONE_BYTES == 200, "the code below knows this");

/* A system call leaves nothing of use in rcx. The CFI lets a cancelled thread unwind from here. */
extern MMX_HIDDEN const char mmx_detour_return[];
__asm__(".pushsection .text\n"
        ".globl mmx_detour_return\n"
        ".hidden mmx_detour_return\n"
        ".cfi_startproc\n"
        ".cfi_def_cfa %rsp, 200\n"
        ".cfi_offset %rip, -200\n"
        "syscall\n"
        "mmx_detour_return: mov 40(%rsp), %rcx\n"
        "jrcxz 1f\n"
        "test %rax, %rax\n"
        "lea (%rax, %rcx), %rax\n"
        "cmovs %rcx, %rax\n"
        "1: mov 8(%rsp), %rsi\n"
        "mov 16(%rsp), %rdx\n"
        "mov 24(%rsp), %r10\n"
        "mov 32(%rsp), %r8\n"
        "mov (%rsp), %rcx\n"
        "lea 200(%rsp), %rsp\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_register %rip, %rcx\n"
        "jmp *%rcx\n"
        ".cfi_endproc\n"
        ".popsection");

static struct detour *take_detour(registers *thread) {
    word after_call = (word)mmx_detour_return;
    if (thread->rip != after_call) {
        thread->rsp -= sizeof(struct detour) + MMX_RED_ZONE_BYTES;
        *(struct detour *)thread->rsp =
            (struct detour){thread->rip, thread->rsi, thread->rdx, thread->r10, .r8 = thread->r8};
        thread->rip = thread->rcx = after_call;
    }
    return (struct detour *)thread->rsp;
}

/* The kernel does not say when the call began, so its time counts from the first stop. */
static long time_left(struct detour *detour, long timeout_ns) {
    long now = (long)mmx_clock_ns();
    if (!detour->deadline_ns) detour->deadline_ns = now + timeout_ns;
    return detour->deadline_ns > now ? detour->deadline_ns - now : 0;
}

static bool restart(registers *thread) {
    thread->rax = (word)RESTART_UNLESS_HANDLED;
    return true;
}

static bool restart_with_ms(registers *thread, word *argument) {
    int ms = (int)*argument;
    if (ms > 0)
        *argument =
            (word)(time_left(take_detour(thread), ms * NS_PER_MS) + NS_PER_MS - 1) / NS_PER_MS;
    return restart(thread);
}

static bool restart_with_timespec(registers *thread, word *argument) {
    const struct timespec *timeout = (const struct timespec *)*argument;
    if (timeout && timeout->tv_sec < MAX_SECONDS) {
        struct detour *detour = take_detour(thread);
        long ns = time_left(detour, timeout->tv_sec * NS_PER_SECOND + timeout->tv_nsec);
        detour->timeout = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
        *argument = (word)&detour->timeout;
    }
    return restart(thread);
}

static bool read_option(const registers *thread, long option, void *value, socklen_t size) {
    return mmx_syscall(SYS_getsockopt, thread->rdi, (long)SOL_SOCKET, option, value, &size) == 0;
}

/* The timeout is the socket's, so all we can do is end the call once that has passed. */
static bool restart_on_socket(registers *thread, long option, long error) {
    struct timeval timeout = {0};
    if (!read_option(thread, option, &timeout, sizeof timeout)) return false;
    long ns =
        timeout.tv_sec < MAX_SECONDS ? timeout.tv_sec * NS_PER_SECOND + timeout.tv_usec * 1000 : 0;
    if (!ns || time_left(take_detour(thread), ns)) return restart(thread);
    thread->rax = (word)-error;
    return true;
}

static bool resume_failed_call(registers *thread) {
    switch (thread->orig_rax) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return restart_with_ms(thread, &thread->r10);
    case CALL_EPOLL_PWAIT2:
    case SYS_semtimedop:
        return restart_with_timespec(thread, &thread->r10);
    case SYS_rt_sigtimedwait:
        return restart_with_timespec(thread, &thread->rdx);
    case SYS_io_getevents:
        return restart_with_timespec(thread, &thread->r8);
    case SYS_semop:
        return restart(thread);
    case CALL_IO_URING_ENTER:
        return !(thread->r10 & IO_URING_HAS_TIMEOUT) && restart(thread);
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return restart_on_socket(thread, SO_RCVTIMEO, EAGAIN);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
        return restart_on_socket(thread, SO_SNDTIMEO, EAGAIN);
    case SYS_connect:
        return restart_on_socket(thread, SO_SNDTIMEO, EINPROGRESS);
    default:
        return false;
    }
}

static bool wants_every_byte(const registers *thread) {
    int type = 0;
    if (thread->orig_rax == SYS_write || thread->orig_rax == SYS_sendto) return true;
    return thread->orig_rax == SYS_recvfrom &&
           (thread->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           read_option(thread, SO_TYPE, &type, sizeof type) && type == SOCK_STREAM;
}

/* If it was short for another reason, the rest fails too, and the detour reports what was done. */
static bool resume_short_call(registers *thread) {
    if (thread->rax >= thread->rdx || !wants_every_byte(thread)) return false;
    take_detour(thread)->bytes_done += thread->rax;
    thread->rsi += thread->rax;
    thread->rdx -= thread->rax;
    return restart(thread);
}

bool mmx_wait_resume(registers *thread) {
    /* Otherwise it is not at the end of a call, or is already on its way back into one. */
    if ((long)thread->orig_rax < 0 || thread->rcx != thread->rip) return false;
    if ((long)thread->rax == -EINTR) return resume_failed_call(thread);
    return (long)thread->rax > 0 && resume_short_call(thread);
}
#endif
