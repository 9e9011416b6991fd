/* huge.h - decides which memory goes on huge pages. They fault several times faster and spare the
 * TLB, but one touched byte costs 2 MiB, so they are only for memory that will be filled. */
#ifndef MMX_HUGE_H
#define MMX_HUGE_H
#include "base/pile.h"
#include "space/pages.h"

/* How much of a run its taker expects to be touched. */
enum mmx_use {
    MMX_USE_SPARSE,
    MMX_USE_DENSE,
    MMX_USE_UNKNOWN, /* big blocks: it depends on what the program did with earlier ones */
};

/* Smaller blocks are taken to be filled; bigger ones may be stacks, or buffers sized for the worst.
 */
#define MMX_MAY_BE_SPARSE_BYTES (32 * MMX_KIB)

/* Learns from a block that is being freed. Needs no lock. */
void mmx_huge_observe(char *block, size_t size);

/* Whether a new mapping or run belongs on huge pages. Space lock held, here and for the next. */
bool mmx_huge_wanted(size_t size, enum mmx_use use);
/* If so, puts on huge pages the tracts that begin in the run, where nothing else is in them.
 * `space` still keeps the run. */
void mmx_huge_promote(struct mmx_keeper *space, char *start, size_t size, enum mmx_use use);

/* Must precede any release in the range, or khugepaged would fill the pages again. */
void mmx_huge_demote(char *start, size_t size);

/* The statics that point at blocks, which a marker must pass over. */
void mmx_huge_each_record(mmx_extent_visitor *visit, void *context);

void mmx_huge_each_lock(mmx_lock_action *action);

#endif
