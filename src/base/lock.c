#include "base/lock.h"
#include "base/syscall.h"
#include <time.h>

/* Most holders leave within a microsecond, and sleeping costs several. */
enum { SPINS = 200, RECHECK_NS = 5000000 };

MMX_THREAD_LOCAL bool mmx_holds_every_lock;
MMX_THREAD_LOCAL unsigned mmx_allocator_depth;

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

MMX_NOINLINE void mmx_lock_wait(struct mmx_lock *lock) {
    for (int spin = 0; spin < SPINS; spin++) {
        relax();
        if (!mmx_peek(lock->is_held) && mmx_try_lock(lock)) return;
    }
    /* Whoever is woken raises the flag again, for those who still sleep. Only a flag that has just
     * been raised can be missed, so only its raiser needs to look again. */
    for (;;) {
        bool was_awaited = __atomic_exchange_n(&lock->is_awaited, 1, __ATOMIC_SEQ_CST);
        if (mmx_try_lock(lock)) return;
        (void)mmx_syscall(SYS_futex, &lock->is_awaited, (long)MMX_FUTEX_WAIT, 1L,
                          was_awaited ? NULL : &(struct timespec){.tv_nsec = RECHECK_NS});
    }
}

MMX_NOINLINE void mmx_lock_wake(struct mmx_lock *lock) {
    __atomic_store_n(&lock->is_awaited, 0, __ATOMIC_SEQ_CST);
    (void)mmx_syscall(SYS_futex, &lock->is_awaited, (long)MMX_FUTEX_WAKE, 1L);
}

void mmx_lock_for_fork(struct mmx_lock *lock) {
    mmx_lock(lock);
}

/* Unconditional, since a libc may count the child as single-threaded again. */
void mmx_unlock_after_fork(struct mmx_lock *lock) {
    mmx_open_lock(lock);
}
