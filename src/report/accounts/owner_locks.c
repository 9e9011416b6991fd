#include "report/accounts/owner_locks.h"
#include <stddef.h>

static struct mmx_lock list_lock;
static struct mmx_owner_lock *newest;

static void lock_list(void) {
    mmx_enter_allocator();
    mmx_lock(&list_lock);
}

static void unlock_list(void) {
    mmx_unlock(&list_lock);
    mmx_leave_allocator();
}

void mmx_owner_lock_register(struct mmx_owner_lock *lock) {
    lock_list();
    *lock = (struct mmx_owner_lock){.older = newest};
    if (newest) newest->newer = lock;
    newest = lock;
    unlock_list();
}

void mmx_owner_lock_unregister(struct mmx_owner_lock *lock) {
    lock_list();
    if (lock->older) lock->older->newer = lock->newer;
    *(lock->newer ? &lock->newer->older : &newest) = lock->older;
    unlock_list();
}

void mmx_owner_locks_take_for_fork(void) {
    mmx_lock_for_fork(&list_lock);
    for (struct mmx_owner_lock *at = newest; at; at = at->older) mmx_lock_for_fork(&at->lock);
}

void mmx_owner_locks_open_after_fork(void) {
    for (struct mmx_owner_lock *at = newest; at; at = at->older) mmx_unlock_after_fork(&at->lock);
    mmx_unlock_after_fork(&list_lock);
}
