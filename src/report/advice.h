/* advice.h - what the figures at the peak say should change, if anything. */
#ifndef MMX_ADVICE_H
#define MMX_ADVICE_H
#include "report/report.h"
#include "report/snapshot.h"

enum mmx_advice_kind {
    MMX_ADVICE_NONE,
    MMX_ADVICE_ROUNDING,
    MMX_ADVICE_HOLES,
    MMX_ADVICE_CACHED,
    MMX_ADVICE_BYPASS, /* most of the process's memory is not from malloc */
};
#define MMX_ADVICE_NAMES "none rounding holes cached bypass"

struct mmx_advice {
    enum mmx_advice_kind kind;
    size_t bytes;                       /* of that waste, or outside the heap */
    const struct mmx_size_totals *size; /* which has most of the rounding or holes, if known */
    char settings[64];                  /* to try, as typed; empty if none would help */
    size_t saving_bytes;                /* that those promise; for cached memory, at most */
};

struct mmx_advice mmx_advise(const struct mmx_report *report);

#endif
