/* extensions.h - functions that libmmx has and some libc lacks. They are weak, so that a program
 * links without them and finds them in the preloaded library. */
#ifndef TEST_EXTENSIONS_H
#define TEST_EXTENSIONS_H
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef __cplusplus
#define PRELOADED __attribute__((weak))
// NOLINTBEGIN(readability-redundant-declaration)
PRELOADED void *pvalloc(size_t size);
PRELOADED void free_sized(void *block, size_t size);
PRELOADED int malloc_trim(size_t pad);
PRELOADED int malloc_info(int options, FILE *stream);

PRELOADED void *__libc_malloc(size_t size);
PRELOADED void *__libc_calloc(size_t count, size_t each);
PRELOADED void *__libc_realloc(void *block, size_t size);
PRELOADED void *__libc_memalign(size_t align, size_t size);
PRELOADED void *__libc_valloc(size_t size);
PRELOADED void *__libc_pvalloc(size_t size);
PRELOADED void __libc_free(void *block);
// NOLINTEND(readability-redundant-declaration)
#endif

#endif
