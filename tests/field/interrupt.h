/* interrupt.h - lands a signal inside the allocator, most of the time on a slow path. */
#ifndef FIELD_INTERRUPT_H
#define FIELD_INTERRUPT_H
#include "field/case.h"
#include <time.h>

static volatile sig_atomic_t interrupted;

/* Allocates and frees until `handler`, called after `delay_us`, sets `interrupted`. */
static inline void interrupt_allocator(void (*handler)(int), long delay_us) {
    static void *blocks[512];
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    struct itimerspec when = {.it_value.tv_nsec = delay_us * 1000};
    timer_t timer;
    interrupted = 0;
    signal(SIGUSR1, handler);
    require(!timer_create(CLOCK_MONOTONIC, &event, &timer) && !timer_settime(timer, 0, &when, NULL),
            "a timer");
    while (!interrupted) {
        void **block = &blocks[pick(0, COUNT(blocks) - 1)];
        free(*block);
        *block = need(malloc(pick(1, 1L << pick(4, 21))));
    }
    timer_delete(timer);
}

#endif
