/* arenas.h - the mapped address space, handed out as runs of units, lowest address first. */
#ifndef MMX_ARENAS_H
#define MMX_ARENAS_H
#include "space/huge.h"
#include "space/ranges.h"

/* Keeps free units and large blocks. Its lock is the space lock. */
extern MMX_HIDDEN struct mmx_keeper mmx_space;

/* A run for `keeper`, whose lock is held, with every unit tagged. Its pages are idle or not held.
 * `size` is a multiple of the unit. NULL if the kernel refuses. */
char *mmx_run_take(struct mmx_keeper *keeper, size_t size, size_t tag, enum mmx_use use);
/* Takes it back. The keeper has made all its pages idle. */
void mmx_run_give(char *start);

/* The same for runs that space keeps itself, untagged. Space lock held. */
struct mmx_range *mmx_arenas_take(size_t size, size_t align, enum mmx_use use);
void mmx_arenas_give(struct mmx_range *run);
/* Grows the run into free units after it, or gives its tail back. */
bool mmx_arenas_resize(struct mmx_range *run, size_t size, enum mmx_use use);

/* Unmaps free stretches that hold no pages: under `ulimit -v`, others need the addresses. */
void mmx_arenas_unmap(size_t min_stretch_bytes);
#define MMX_WORTH_UNMAPPING_BYTES (16 * MMX_MIB)

/* What space itself spends on records. */
size_t mmx_space_metadata_bytes(void);
void mmx_space_each_lock(mmx_lock_action *action);

#endif
