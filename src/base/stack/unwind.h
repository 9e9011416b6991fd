/* unwind.h - the calling thread's stack, from the tables that exceptions use, so that code needs no
 * frame pointers. */
#ifndef MMX_UNWIND_H
#define MMX_UNWIND_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stores return addresses from libmmx's caller outward, and returns how many. */
size_t mmx_unwind(uintptr_t *addresses, size_t capacity);

/* From the linker: the bounds of our own code. */
extern MMX_HIDDEN const char __ehdr_start[], __etext[];

static inline bool mmx_is_programs_frame(uintptr_t address) {
    return address >= (uintptr_t)__etext || (address && address < (uintptr_t)__ehdr_start);
}

#endif
