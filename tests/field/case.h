/* case.h - what the field cases share. Each case is a failure that users of some malloc
 * replacement have met. It is a plain program, run preloaded, that prints one line.
 *
 * The memory cases share one allowance, which needs no background thread: CACHE_BYTES of freed
 * memory may stay resident at any moment, and must be gone only after settle() or malloc_trim(). */
#ifndef FIELD_CASE_H
#define FIELD_CASE_H
#include "support/extensions.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KIB 1024L
#define MIB (1024L * KIB)
#define CACHE_BYTES (64 * MIB)
#define COUNT(array) ((long)(sizeof(array) / sizeof((array)[0])))

/* common/verdict.c: how a case ends. Nothing here allocates. */

/* Prints the case's line and returns its exit status. */
__attribute__((format(printf, 2, 3))) int verdict(bool passed, const char *format, ...);
#define FAIL(...) _exit(verdict(false, __VA_ARGS__))

/* For what the case needs from the machine rather than from the allocator. */
__attribute__((noreturn)) void cannot_run(const char *what);
static inline void require(bool available, const char *what) {
    if (!available) cannot_run(what);
}

/* A case made of many checks ends with checks_verdict(), which names those that failed. */
void check(bool passed, const char *name);
int checks_verdict(void);

/* common/measure.c: what the kernel says about this process. Nothing here allocates. */

/* Reads a "Key: N kB" line. */
long proc_bytes(const char *path, const char *key);
long rss_bytes(void);
long peak_rss_bytes(void);
long page_bytes(void);
long page_faults(void);

/* For cases that count pages: huge pages would blur the figure. */
void small_pages_only(void);

/* common/blocks.c: work for the allocator. */

/* These hide a value from the optimiser. */
void *sink(void *block);
size_t opaque(size_t value);

/* A repeatable number from `low` to `high`; each thread has its own stream. */
long pick(long low, long high);

/* Fails the case if `block` is NULL. */
__attribute__((returns_nonnull)) char *need(void *block);

/* Makes every page of a block resident. grab() does so to a new block. */
char *touch(char *block, long size);
char *grab(long size);

bool all_equal(const void *block, int byte, size_t size);

/* Allocates `total` bytes in touched blocks of `low` to `high` bytes, linked oldest first. */
void *make_chain(long total, long low, long high);
void free_chain(void *chain);

/* Idles for 1.5 s, then twice allocates and frees 2 MiB of small blocks. That is more than a fast
 * path can serve, so a look at the clock on the slow path is enough. */
void settle(void);

/* common/tasks.c: threads and child processes. */

pthread_t start_thread(void *(*body)(void *), long argument);

/* Exits a child with body(argument), or kills it after 4 s; returns its wait status. */
int in_child(int (*body)(long), long argument);
bool killed_by(int status, int signal_number);

/* Replaces this process with the same program, given one argument. */
__attribute__((noreturn)) void exec_self(const char *argument, char *const *environment);

#ifdef __cplusplus
}
#endif
#endif
