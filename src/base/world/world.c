#include "base/world/world.h"
#include "base/lock.h"
#include "base/private_memory.h"
#include "base/process.h"
#include "base/syscall.h"
#include "base/world/tracer.h"
#include <signal.h>
#include <sys/mman.h>

enum { WIPE_ON_FORK = 18 }; /* MADV_WIPEONFORK, which older headers lack */

/* The process that this memory belongs to. Any kind of fork clears it, and vfork does not. */
static size_t *owner;
static bool is_forked;

bool mmx_world_prepare(void) {
    if (owner) return true;
    size_t *page = mmx_private_memory(mmx_page_bytes());
    if (!page) return false;
    (void)mmx_syscall(SYS_madvise, page, mmx_page_bytes(), (long)WIPE_ON_FORK);
    *page = mmx_process_id();
    owner = page;
    return true;
}

void mmx_world_note_fork(void) {
    if (!owner) return;
    *owner = mmx_process_id();
    is_forked = true;
}

static void *signal_stack(void) {
    stack_t stack = {0};
    (void)mmx_syscall(SYS_sigaltstack, NULL, &stack);
    return stack.ss_sp;
}

static bool is_alone(void) {
#ifdef HAVE_SYS_SINGLE_THREADED_H
    if (__libc_single_threaded) return true;
#endif
    return mmx_process_thread_count() == 1;
}

/* Its frame lies below every register that the caller has saved. */
static MMX_NOINLINE const char *run_below(mmx_world_job *job, void *context) {
    struct mmx_stopped_thread self = {.stack_end = __builtin_frame_address(0),
                                      .locals = (char *)&mmx_allocator_depth};
    struct mmx_world alone = {.threads = &self,
                              .thread_count = 1,
                              .signal_stack = signal_stack(),
                              .is_forked = is_forked};
    return is_alone() ? job(&alone, context) : mmx_tracer_run(&alone, job, context);
}

MMX_NOINLINE const char *mmx_world_run(mmx_world_job *job, void *context) {
    if (!mmx_world_prepare()) return MMX_NO_MEMORY;
    if (!*owner) mmx_world_note_fork(); /* one that ran no handlers */
    if (*owner != mmx_process_id()) return "a child of vfork cannot stop its parent's threads";
    __builtin_unwind_init();
    const char *problem = run_below(job, context);
    __asm__ volatile("" ::: "memory"); /* a tail call would take the registers back */
    return problem;
}
