/* elf.h - the dynamic symbols of a loaded object, reached without the loader: nothing here takes a
 * lock, allocates or changes errno. */
#ifndef MMX_ELF_H
#define MMX_ELF_H
#include <stdbool.h>
#include <stddef.h>

/* Throughout, `image` is the address at which the object's ELF header is mapped. */

/* The function that the object defines under this name, in any version, or NULL. */
void *mmx_elf_find(const void *image, const char *name);

/* Makes later look-ups of each name in the object, in every version, give the target with the same
 * index. Passes over NULL targets and names that it does not define. False, with nothing changed,
 * if the table cannot be made writable. Look-ups may run meanwhile; a second call may not. */
bool mmx_elf_redirect(const void *image, const char *const names[], void *const targets[],
                      size_t count);

#endif
