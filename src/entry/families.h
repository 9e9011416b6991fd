/* families.h - how libmmx-cxx.so tells the debug strategy which blocks belong to new and delete.
 * Under other strategies these do nothing. */
#ifndef MMX_FAMILIES_H
#define MMX_FAMILIES_H
#include "strategy/debug/debug.h"

/* After malloc. */
MMX_EXPORT void mmx_note_new(const void *block, bool is_array);
/* Before free. `size` may be MMX_ANY_SIZE, and `align` 0. */
MMX_EXPORT void mmx_note_delete(const void *block, bool is_array, size_t size, size_t align);

#endif
