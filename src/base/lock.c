#include "base/lock.h"
#include "base/syscall.h"

/* Spelt out, since musl ships no <linux/futex.h>. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };
/* Most holders leave within a microsecond, and sleeping costs several. */
enum { SPINS = 200 };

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
        if (mmx_peek(lock->state) == MMX_LOCK_OPEN && mmx_try_lock(lock)) return;
    }
    while (__atomic_exchange_n(&lock->state, MMX_LOCK_AWAITED, __ATOMIC_ACQUIRE) != MMX_LOCK_OPEN)
        (void)mmx_syscall(SYS_futex, &lock->state, (long)FUTEX_WAIT_PRIVATE, (long)MMX_LOCK_AWAITED,
                          NULL);
}

MMX_NOINLINE void mmx_lock_wake(struct mmx_lock *lock) {
    (void)mmx_syscall(SYS_futex, &lock->state, (long)FUTEX_WAKE_PRIVATE, 1L);
}

void mmx_lock_for_fork(struct mmx_lock *lock) {
    mmx_lock(lock);
}

/* Unconditional, since a libc may count the child as single-threaded again. */
void mmx_unlock_after_fork(struct mmx_lock *lock) {
    mmx_open_lock(lock);
}
