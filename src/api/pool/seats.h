/* seats.h - a small number for each thread that uses a shared pool, by which it finds its own array
 * of ready objects there. A thread that exits leaves its seat, and those arrays, to the next. */
#ifndef MMX_SEATS_H
#define MMX_SEATS_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stdint.h>

/* Nobody sits in the first or the last. */
enum { MMX_NO_SEAT_YET = 0, MMX_NO_SEAT = UINT8_MAX, MMX_SEATS };

extern MMX_HIDDEN MMX_THREAD_LOCAL uint8_t mmx_my_seat;

/* Finds this thread one if it has none. False if all are taken, or the thread is exiting. */
bool mmx_seat_find(void);

/* For looking after the arrays of a seat that is empty. */
bool mmx_seat_try_take(unsigned seat);
void mmx_seat_leave(unsigned seat);

#endif
