/* children.h - when only the first process reports, its descendants tell it how large their heaps
 * grow, so that the report of a wrapper such as make can point to the program that matters.
 *
 * They do so as they grow, and with no system call, so one that is killed or sandboxed counts. */
#ifndef MMX_CHILDREN_H
#define MMX_CHILDREN_H
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct mmx_children {
    size_t programs; /* that descendants have started */
    size_t largest_bytes;
    char largest_program[NAME_MAX + 1]; /* untrusted */
};

/* For the first process and for a descendant, before main. Neither works if the kernel has no
 * shared memory to give, or the first process is gone. */
void mmx_children_start(const char *program);
bool mmx_children_join(const char *program);

void mmx_children_publish(size_t heap_bytes);
/* All zero if there were none. */
void mmx_children_read(struct mmx_children *children);

#endif
