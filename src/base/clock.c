#include "base/clock.h"
#include "base/compiler.h"
#include "base/elf.h"
#include "base/syscall.h"
#include <sys/auxv.h>
#include <time.h>

typedef int clock_reader(clockid_t clock, struct timespec *now);

/* NULL until first used. Threads that race to set it store the same value. */
static clock_reader *chosen_reader;

static int read_by_system_call(clockid_t clock, struct timespec *now) {
    return (int)mmx_syscall(SYS_clock_gettime, clock, now);
}

static MMX_COLD clock_reader *choose_reader(void) {
    int saved_errno = errno; /* getauxval sets it if there is no vDSO */
    const void *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
    errno = saved_errno;

    void *found = NULL;
    if (vdso) found = mmx_elf_find(vdso, "__vdso_clock_gettime");             /* x86-64 */
    if (vdso && !found) found = mmx_elf_find(vdso, "__kernel_clock_gettime"); /* aarch64 */
    clock_reader *reader = found ? __extension__(clock_reader *) found : read_by_system_call;
    mmx_poke(chosen_reader, reader);
    return reader;
}

uint64_t mmx_clock_ms(void) {
    clock_reader *reader = mmx_peek(chosen_reader);
    if (mmx_unlikely(!reader)) reader = choose_reader();
    struct timespec now = {0};
    reader(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
