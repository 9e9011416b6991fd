/* workers.h - threads that take turns at the heap, and sleep in between with their caches full. */
#ifndef TEST_WORKERS_H
#define TEST_WORKERS_H
#include <stddef.h>

#define WORKERS 3

/* Runs `job` on that worker, starting it if need be, and waits for the job to end. */
void worker_run(size_t index, void (*job)(void *), void *argument);
/* Makes its thread exit, if it has one. */
void worker_stop(size_t index);

#endif
