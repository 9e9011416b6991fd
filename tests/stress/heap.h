/* heap.h - the allocator under stress. libc_heap.c reaches it through malloc and its kin.
 * core_heap.c calls the layers below them, which leaves malloc to a sanitizer.
 *
 * `choice` is a random number that picks among the entry points that can do the job. */
#ifndef STRESS_HEAP_H
#define STRESS_HEAP_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void heap_start(void);

/* These return NULL if out of memory. */
void *heap_allocate(size_t size, uint64_t choice);
void *heap_allocate_zeroed(size_t size);
void *heap_allocate_aligned(size_t size, size_t align, uint64_t choice);
void *heap_resize(void *block, size_t size, uint64_t choice);

void heap_free(void *block, size_t size, uint64_t choice);
size_t heap_usable_size(void *block);
void heap_trim(void);

/* By the allocator's own books. */
size_t heap_live_bytes(void);

/* How much of that may belong to others than the test. */
extern const size_t heap_foreign_bytes;

#endif
