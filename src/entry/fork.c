/* Our handlers must be the first registered, so that they run last before the fork. Otherwise
 * another could wait for a mutex whose holder waits in malloc. */
#include "entry/fork.h"
#include "base/lock.h"
#include "base/world/world.h"
#include "report/accounts/owner_locks.h"
#include "report/accounts/statement.h"
#include "report/profile/sampler.h"
#include "strategy/dispatch.h"
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#ifdef HAVE__IO_LIST_LOCK
/* glibc takes this lock after every handler, though its holder may be waiting for a stream whose
 * holder waits in malloc. It is recursive, so we can take it before ours. */
void _IO_list_lock(void), _IO_list_unlock(void), _IO_list_resetlock(void);
#else
static void _IO_list_lock(void) {}
static void _IO_list_unlock(void) {}
static void _IO_list_resetlock(void) {}
#endif

/* From 2.36, glibc takes its list of handlers again after each one has run, and a thread that is
 * adding to that list may be waiting in malloc. So a fork first lets such a thread finish. Older
 * versions hold the list throughout and that thread waits for us, hence the time limit. */
static pthread_mutex_t registration = PTHREAD_MUTEX_INITIALIZER;
static bool fork_holds_registration; /* under every lock */

static bool wait_for_registration(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    return pthread_mutex_timedlock(&registration, &limit) == 0;
}

/* A signal handler that interrupted us may fork, and must not wait for its own thread's locks. */
static void before_fork(void) {
    if (!mmx_locks_needed() || mmx_is_in_allocator()) return;
    bool holds_registration = pthread_mutex_trylock(&registration) == 0 || wait_for_registration();
    _IO_list_lock();
    mmx_owner_locks_take_for_fork();
    mmx_accounts_each_lock(mmx_lock_for_fork);
    mmx_sampler_each_lock(mmx_lock_for_fork);
    mmx_lock_everything();
    fork_holds_registration = holds_registration;
}

static void unlock_upper_layers(void) {
    mmx_sampler_each_lock(mmx_unlock_after_fork);
    mmx_accounts_each_lock(mmx_unlock_after_fork);
    mmx_owner_locks_open_after_fork();
}

static void in_parent(void) {
    if (!mmx_holds_every_lock) return;
    if (fork_holds_registration) pthread_mutex_unlock(&registration);
    _IO_list_unlock();
    mmx_unlock_everything();
    unlock_upper_layers();
}

static void in_child(void) {
    if (mmx_holds_every_lock) {
        registration = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        _IO_list_resetlock();
        unlock_upper_layers();
    }
    mmx_world_note_fork();
    mmx_unlock_everything_in_child();
}

void mmx_fork_handlers_register(void) {
    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
        pthread_atfork(before_fork, in_parent, in_child);
}

#if defined(HAVE___REGISTER_ATFORK) && !defined(MMX_STATIC)
typedef void handler(void);
typedef int registrar(handler *prepare, handler *parent, handler *child, void *library);
MMX_EXPORT registrar __register_atfork;

/* pthread_atfork comes here, also from constructors that run before ours. */
int __register_atfork(handler *prepare, handler *parent, handler *child, void *library) {
    static registrar *libcs;
    if (!mmx_peek(libcs)) mmx_poke(libcs, (registrar *)dlsym(RTLD_NEXT, "__register_atfork"));
    mmx_fork_handlers_register();
    bool locks = mmx_locks_needed();
    if (locks) pthread_mutex_lock(&registration);
    int error = mmx_peek(libcs)(prepare, parent, child, library);
    if (locks) pthread_mutex_unlock(&registration);
    return error;
}
#endif
