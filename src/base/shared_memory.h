/* shared_memory.h - a page that other processes of this user can reach by its number. It is a
 * System V segment: that needs no descriptor and no file, and goes when its last process does. */
#ifndef MMX_SHARED_MEMORY_H
#define MMX_SHARED_MEMORY_H
#include <stddef.h>

#define MMX_SHARED_BYTES 4096

/* Both give NULL if refused, or if asking might be fatal. The page starts zeroed. */
void *mmx_shared_memory_create(size_t *number);
/* Numbers are reused, so the caller must recognise the contents. */
void *mmx_shared_memory_attach(size_t number);
void mmx_shared_memory_detach(void *start);

#endif
