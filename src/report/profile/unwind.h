/* unwind.h - the calling thread's stack, from the tables that exceptions use, so that code needs no
 * frame pointers. */
#ifndef MMX_UNWIND_H
#define MMX_UNWIND_H
#include <stddef.h>
#include <stdint.h>

/* Stores return addresses from libmmx's caller outward, and returns how many. */
size_t mmx_unwind(uintptr_t *addresses, size_t capacity);

#endif
