/* heap.h - libmmx's allocation functions, fast paths included, under other names. The test and
 * Check stay on libc's, so this heap holds only what the test puts there. */
#ifndef TEST_HEAP_H
#define TEST_HEAP_H
#include <stddef.h>

/* Once per process. `settings` is like "MMX_ALIGN=64 MMX_STEP=12.5%". Until then, the heap is as a
 * program finds it before libc has an environment. */
void heap_start(const char *settings);

void *heap_malloc(size_t size);
void *heap_calloc(size_t count, size_t each);
void *heap_realloc(void *block, size_t size);
void *heap_aligned_alloc(size_t align, size_t size);
void heap_free(void *block);
size_t heap_usable_size(void *block);
int heap_trim(size_t pad);

#endif
