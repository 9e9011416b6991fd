#include "base/signals.h"
#include "base/libc.h"
#include "base/syscall.h"
#include <signal.h>

static uint64_t change_mask(int how, uint64_t signals) {
    uint64_t before = 0;
    (void)mmx_syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
    return before;
}

uint64_t mmx_signals_block(uint64_t signals) {
    return change_mask(SIG_BLOCK, signals);
}

void mmx_signals_restore(uint64_t mask) {
    change_mask(SIG_SETMASK, mask);
}

int mmx_signal_first_real_time(void) {
    return MMX_LIBC(__libc_current_sigrtmin)();
}
