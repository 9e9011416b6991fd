/* children.h - when only the first process reports, its descendants tell it how large their heaps
 * grow, so that the report of a wrapper such as make can point to the program that matters.
 *
 * They do so as they grow, and with no system call, so one that is killed or sandboxed counts.
 * When all report to one file that each would replace, the same table keeps the largest there. */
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
 * shared memory to give, or the first process is gone. `file` may be NULL. */
void mmx_children_start(const char *program, const char *file);
bool mmx_children_join(const char *program);

void mmx_children_publish(size_t heap_bytes);
/* False if the report at exit is to be dropped, since the file has another's larger heap. */
bool mmx_children_claim_file(const char *file, size_t heap_bytes, bool is_ending);
/* All zero if there were none. */
void mmx_children_read(struct mmx_children *children);

#endif
