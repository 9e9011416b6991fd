#include "api/pool/seats.h"
#include "strategy/unrouted.h"
#include <mmx/pool.h>
#include <pthread.h>

MMX_THREAD_LOCAL uint8_t mmx_my_seat;
/* The library uses the hidden name, which the loader need not look up. */
extern MMX_THREAD_LOCAL uint8_t mmx_pool_seat_ __attribute__((alias("mmx_my_seat")));

static bool is_taken[MMX_SEATS]; /* acquire to take one, release to leave it */
static size_t exit_key_plus_one; /* release once it is made, acquire to use it */

bool mmx_seat_try_take(unsigned seat) {
    return !mmx_peek(is_taken[seat]) &&
           !__atomic_exchange_n(&is_taken[seat], true, __ATOMIC_ACQUIRE);
}

void mmx_seat_leave(unsigned seat) {
    __atomic_store_n(&is_taken[seat], false, __ATOMIC_RELEASE);
}

/* A thread that set the key after its destructors leaves the value to its stack's next user. */
static void on_thread_exit(void *unused) {
    (void)unused;
    if (mmx_my_seat != MMX_NO_SEAT_YET && mmx_my_seat != MMX_NO_SEAT) mmx_seat_leave(mmx_my_seat);
    mmx_my_seat = MMX_NO_SEAT;
}

/* Of two threads that make the key at once, one wastes its own. */
static bool watch_exit(void) {
    size_t known = __atomic_load_n(&exit_key_plus_one, __ATOMIC_ACQUIRE);
    pthread_key_t key = (pthread_key_t)(known - 1);
    if (!known) {
        if (pthread_key_create(&key, on_thread_exit) != 0) return false;
        __atomic_store_n(&exit_key_plus_one, (size_t)key + 1, __ATOMIC_RELEASE);
    }
    return mmx_unrouted(pthread_setspecific(key, is_taken)) == 0;
}

bool mmx_seat_find(void) {
    if (mmx_my_seat == MMX_NO_SEAT_YET) {
        unsigned seat = watch_exit() ? MMX_NO_SEAT_YET + 1 : MMX_NO_SEAT;
        while (seat != MMX_NO_SEAT && !mmx_seat_try_take(seat)) seat++;
        mmx_my_seat = (uint8_t)seat;
    }
    return mmx_my_seat != MMX_NO_SEAT;
}
