/* Explains a SIGSEGV that a guard page caused. Any other ends the program as it would have. */
#include "base/libc.h"
#include "strategy/debug/finding.h"
#include <signal.h>

/* Looked up in advance, which a handler may not do. */
static __typeof__(sigaction) *set_action;
static __typeof__(raise) *raise_signal;

static const char *name_of_fault(struct mmx_slot slot, const char *address) {
    const char *guard_page = slot.record ? slot.slab->guard_page : NULL;
    if (!guard_page) return NULL;
    if (slot.slab->is_sealed) return "use after free";
    return mmx_align_down(address, mmx_page_bytes()) == guard_page ? "access past the end" : NULL;
}

static void explain(const char *address) {
    mmx_enter_allocator();
    mmx_lock(&mmx_debug_keeper.lock);
    struct mmx_slot slot = mmx_slot_around(address);
    const char *fault = name_of_fault(slot, address);
    if (fault) mmx_finding_at(slot, MMX_BY_GUARD_PAGE, fault, address);
    mmx_unlock(&mmx_debug_keeper.lock);
    mmx_leave_allocator();
}

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_code == SEGV_ACCERR && !mmx_is_in_allocator()) explain(info->si_addr);
    set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A fault comes again by itself, but a signal that was sent does not. */
    if (info->si_code <= 0) raise_signal(number);
}

void mmx_debug_watch_guard_pages(void) {
    set_action = MMX_LIBC(sigaction);
    raise_signal = MMX_LIBC(raise);
    struct sigaction old, ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (set_action(SIGSEGV, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        set_action(SIGSEGV, &ours, NULL);
}
