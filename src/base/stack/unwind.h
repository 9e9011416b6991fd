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

/* From the linker: the start of the file that we are in, and the bounds of our own code. */
extern MMX_HIDDEN const char __ehdr_start[];
#ifdef MMX_STATIC
extern MMX_HIDDEN const char mmx_code_start[], mmx_code_end[]; /* see archive.ld */
#else
extern MMX_HIDDEN const char __etext[];
#define mmx_code_start __ehdr_start
#define mmx_code_end __etext
#endif

static inline bool mmx_is_programs_frame(uintptr_t address) {
    return address >= (uintptr_t)mmx_code_end || (address && address < (uintptr_t)mmx_code_start);
}

#endif
