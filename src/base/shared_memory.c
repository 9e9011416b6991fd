#include "base/shared_memory.h"
#include "base/syscall.h"
#include <stdbool.h>
#include <sys/ipc.h>
#include <sys/prctl.h>

/* A filter that came through exec may kill for these calls. Whoever installs one without privileges
 * must set this flag first; container engines, which allow the calls, leave it unset. */
static bool may_be_sandboxed(void) {
    return mmx_syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) != 0;
}

static void *attach(size_t number) {
    long start = mmx_syscall(SYS_shmat, number, NULL, 0);
    return start < 0 ? NULL : (void *)start;
}

void *mmx_shared_memory_attach(size_t number) {
    return may_be_sandboxed() ? NULL : attach(number);
}

void *mmx_shared_memory_create(size_t *number) {
    if (may_be_sandboxed()) return NULL;
    long result = mmx_syscall(SYS_shmget, IPC_PRIVATE, (size_t)MMX_SHARED_BYTES, 0600);
    if (result < 0) return NULL;
    *number = (size_t)result;
    void *start = attach(*number);
    /* Linux lets others attach to a segment that is marked for removal: see shmctl(2). */
    (void)mmx_syscall(SYS_shmctl, *number, IPC_RMID, NULL);
    return start;
}

void mmx_shared_memory_detach(void *start) {
    (void)mmx_syscall(SYS_shmdt, start);
}
