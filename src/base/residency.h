/* residency.h - asks the kernel which pages are in memory. */
#ifndef MMX_RESIDENCY_H
#define MMX_RESIDENCY_H
#include <stdbool.h>

struct mmx_residency {
    /* Negative where the kernel is older than 6.7, or /proc is out of reach. Pages that were only
     * ever read then count as resident, though they all share the one page of zeros. */
    int pagemap;
    bool
        avoids_mincore; /* a seccomp filter may kill for it; without both, all counts as resident */
};

struct mmx_residency mmx_residency_open(void);
void mmx_residency_close(struct mmx_residency *residency);

typedef void mmx_stretch_visitor(char *start, char *end, bool resident, void *context);

/* Visits all of a range of whole pages, in order. What is not mapped is not resident. */
void mmx_residency_scan(struct mmx_residency *residency, char *start, char *end,
                        mmx_stretch_visitor *visit, void *context);

#endif
