/* lock.h - a futex lock that is all zeros when open. docs/concurrency.md gives the lock order. */
#ifndef MMX_LOCK_H
#define MMX_LOCK_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stdint.h>
#ifdef HAVE_SYS_SINGLE_THREADED_H
#include <sys/single_threaded.h>
#endif

struct mmx_lock {
    uint32_t is_held;
    uint32_t is_awaited;
};

/* Set while this thread forks, so that other fork handlers can allocate. */
extern MMX_HIDDEN MMX_THREAD_LOCAL bool mmx_holds_every_lock;

/* How many calls that take locks this thread is in. A signal handler must then wait for none. */
extern MMX_HIDDEN MMX_THREAD_LOCAL unsigned mmx_allocator_depth;

static inline void mmx_enter_allocator(void) {
    mmx_bump(mmx_allocator_depth, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void mmx_leave_allocator(void) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    mmx_bump(mmx_allocator_depth, -1U);
}

static inline bool mmx_is_in_allocator(void) {
    return mmx_peek(mmx_allocator_depth);
}

/* Only this thread can change the answer, and never while it holds a lock. */
static inline bool mmx_locks_needed(void) {
#ifdef HAVE_SYS_SINGLE_THREADED_H
    if (__libc_single_threaded) return false;
#endif
    return !mmx_holds_every_lock;
}

void mmx_lock_wait(struct mmx_lock *lock);
void mmx_lock_wake(struct mmx_lock *lock);

static inline bool mmx_try_lock(struct mmx_lock *lock) {
    uint32_t open = 0;
    return !mmx_locks_needed() || __atomic_compare_exchange_n(&lock->is_held, &open, 1, false,
                                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void mmx_lock(struct mmx_lock *lock) {
    if (mmx_unlikely(!mmx_try_lock(lock))) mmx_lock_wait(lock);
}

/* A plain store halves the cost of a lock. It can miss a thread that is just falling asleep, which
 * therefore sets a timer. */
static inline void mmx_open_lock(struct mmx_lock *lock) {
    __atomic_store_n(&lock->is_held, 0, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (mmx_unlikely(mmx_peek(lock->is_awaited))) mmx_lock_wake(lock);
}

static inline void mmx_unlock(struct mmx_lock *lock) {
    if (mmx_locks_needed()) mmx_open_lock(lock);
}

/* Each layer lists its locks for fork by applying one of these to them, in the lock order. */
typedef void mmx_lock_action(struct mmx_lock *lock);
mmx_lock_action mmx_lock_for_fork, mmx_unlock_after_fork;

#endif
