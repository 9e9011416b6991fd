/* subject.h - the allocator under stress. In preloaded.c it is the process's malloc. In core.c it
 * is linked in beside that, which leaves malloc to a sanitizer.
 *
 * `choice` is a random number that picks among the entry points that can do the job. */
#ifndef STRESS_SUBJECT_H
#define STRESS_SUBJECT_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void subject_start(void);

/* These return NULL if out of memory. */
void *subject_allocate(size_t size, uint64_t choice);
void *subject_allocate_zeroed(size_t size);
void *subject_allocate_aligned(size_t size, size_t align, uint64_t choice);
void *subject_resize(void *block, size_t size, uint64_t choice);

void subject_free(void *block, size_t size, uint64_t choice);
size_t subject_usable_size(void *block);
void subject_trim(void);

/* By the allocator's own books. */
size_t subject_live_bytes(void);

/* How much of that may belong to others than the test. */
extern const size_t subject_foreign_bytes;

#endif
