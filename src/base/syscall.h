/* syscall.h - the one door to the kernel. libc's named wrappers are cancellation points, and other
 * preloads replace them with versions that allocate. Only files in base/ include this. */
#ifndef MMX_SYSCALL_H
#define MMX_SYSCALL_H
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The private forms. Spelt out, since musl ships no <linux/futex.h>. */
enum { MMX_FUTEX_WAIT = 128, MMX_FUTEX_WAKE = 129 };

/* The call's result, or its error number negated. errno is left as it was. */
#define mmx_syscall(...)                                                                           \
    __extension__({                                                                                \
        int saved_errno = errno;                                                                   \
        long syscall_result = syscall(__VA_ARGS__);                                                \
        if (syscall_result == -1) syscall_result = -errno;                                         \
        errno = saved_errno;                                                                       \
        syscall_result;                                                                            \
    })

#endif
