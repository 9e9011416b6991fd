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

static uint64_t to_ms(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static struct timespec from_ms(uint64_t ms) {
    return (struct timespec){(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};
}

MMX_INLINE struct timespec read_clock(clockid_t clock) {
    clock_reader *reader = mmx_peek(chosen_reader);
    if (mmx_unlikely(!reader)) reader = choose_reader();
    struct timespec now = {0};
    reader(clock, &now);
    return now;
}

uint64_t mmx_clock_ms(void) {
    return to_ms(read_clock(CLOCK_MONOTONIC_COARSE));
}

uint64_t mmx_clock_ns(void) {
    struct timespec now = read_clock(CLOCK_MONOTONIC);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t mmx_clock_unix_ms(void) {
    struct timespec now = {0};
    read_by_system_call(CLOCK_REALTIME, &now);
    return to_ms(now);
}

void mmx_clock_sleep_ms(uint64_t ms) {
    struct timespec time = from_ms(ms);
    (void)mmx_syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

void mmx_clock_sleep_until_woken(uint32_t *word, uint64_t ms) {
    struct timespec time = from_ms(ms);
    (void)mmx_syscall(SYS_futex, word, (long)MMX_FUTEX_WAIT, 0L, &time);
}

void mmx_clock_wake(uint32_t *word) {
    mmx_poke(*word, 1);
    (void)mmx_syscall(SYS_futex, word, (long)MMX_FUTEX_WAKE, 1L);
}
