#include "gc/tracing/pause.h"
#include "base/pile.h"
#include "base/signals.h"
#include "report/profile/sampler.h"
#include "strategy/dispatch.h"

/* Deeper than a pause goes, and well within the smallest stack that a thread can have. */
#define WIPED_BYTES (3 * MMX_KIB)

uint64_t mmx_pause_begin(void) {
    mmx_enter_allocator();
    mmx_sampler_each_lock(mmx_lock_for_fork);
    mmx_lock_everything();
    return mmx_signals_block(UINT64_MAX);
}

void mmx_pause_end(uint64_t signal_mask) {
    mmx_piles_clear();
    mmx_unlock_everything();
    mmx_sampler_each_lock(mmx_unlock_after_fork);
    mmx_leave_allocator();
    mmx_signals_restore(signal_mask);
}

MMX_NOINLINE void mmx_wipe_stack(void) {
    char below[WIPED_BYTES];
    __builtin_memset(below, 0, sizeof below);
    __asm__ volatile("" : : "r"(below) : "memory");
}
