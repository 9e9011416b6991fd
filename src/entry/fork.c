/* Our handlers must be the first registered, so that they run last before the fork. Otherwise
 * another could wait for a mutex whose holder waits in malloc. */
#include "entry/fork.h"
#include "base/lock.h"
#include "report/profile/sampler.h"
#include "strategy/dispatch.h"
#include <dlfcn.h>
#include <pthread.h>

#ifdef HAVE__IO_LIST_LOCK
/* glibc takes this lock after every handler, though its holder may be waiting for a stream whose
 * holder waits in malloc. It is recursive, so we can take it before ours. */
void _IO_list_lock(void), _IO_list_unlock(void), _IO_list_resetlock(void);
#else
static void _IO_list_lock(void) {}
static void _IO_list_unlock(void) {}
static void _IO_list_resetlock(void) {}
#endif

static void before_fork(void) {
    if (mmx_locks_needed()) _IO_list_lock();
    mmx_sampler_each_lock(mmx_lock_for_fork);
    mmx_lock_everything();
}

static void in_parent(void) {
    if (mmx_holds_every_lock) _IO_list_unlock();
    mmx_unlock_everything();
    mmx_sampler_each_lock(mmx_unlock_after_fork);
}

static void in_child(void) {
    if (mmx_holds_every_lock) _IO_list_resetlock();
    mmx_unlock_everything_in_child();
    mmx_sampler_each_lock(mmx_unlock_after_fork);
}

void mmx_fork_handlers_register(void) {
    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
        pthread_atfork(before_fork, in_parent, in_child);
}

#ifdef HAVE___REGISTER_ATFORK
typedef void handler(void);
typedef int registrar(handler *prepare, handler *parent, handler *child, void *library);
MMX_EXPORT registrar __register_atfork;

/* pthread_atfork comes here, also from constructors that run before ours. */
int __register_atfork(handler *prepare, handler *parent, handler *child, void *library) {
    static registrar *libcs;
    if (!mmx_peek(libcs)) mmx_poke(libcs, (registrar *)dlsym(RTLD_NEXT, "__register_atfork"));
    mmx_fork_handlers_register();
    return mmx_peek(libcs)(prepare, parent, child, library);
}
#endif
