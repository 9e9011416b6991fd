/* mmx/leaks.h - finds the blocks from malloc that nothing points to. See mmx_leaks(3). */
#ifndef MMX_PUBLIC_LEAKS_H
#define MMX_PUBLIC_LEAKS_H
#include <mmx/common.h>

struct mmx_leaks_summary {
    size_t lost_blocks, lost_bytes;
    size_t indirect_blocks, indirect_bytes; /* those of the lost that another lost one points to */
    size_t reachable_blocks, reachable_bytes;
};

/* Prints nothing, and needs no setting. False, with EAGAIN, if the heap could not be scanned. */
MMX_API bool mmx_leaks_find(struct mmx_leaks_summary *summary);

/* Writes a report that lists the leaks, as the MMX_* variables say. False, with ENOTSUP, in a
 * process that does not report. */
MMX_API bool mmx_leaks_report(void);

#endif
