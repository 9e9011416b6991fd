#include "base/shared_memory.h"
#include "base/process.h"
#include "base/syscall.h"
#include <sys/ipc.h>

static void *attach(size_t number) {
    long start = mmx_syscall(SYS_shmat, number, NULL, 0);
    return start < 0 ? NULL : (void *)start;
}

void *mmx_shared_memory_attach(size_t number) {
    return mmx_process_may_be_sandboxed() ? NULL : attach(number);
}

void *mmx_shared_memory_create(size_t *number) {
    if (mmx_process_may_be_sandboxed()) return NULL;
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
