/* storage.h - memory for the statistics themselves, which counts as housekeeping. It is zeroed and
 * never freed. Both calls give NULL if the kernel refuses. */
#ifndef MMX_STORAGE_H
#define MMX_STORAGE_H
#include "base/residency.h"
#include <stddef.h>

/* For a record that will be filled. Space counts it with its own. */
void *mmx_storage_allocate(size_t size);
size_t mmx_storage_allocated_bytes(void);

/* For a table that stays mostly untouched, so that only the kernel knows what it takes. */
void *mmx_storage_reserve(size_t size);
size_t mmx_storage_reserved_resident_bytes(struct mmx_residency *residency);

#endif
