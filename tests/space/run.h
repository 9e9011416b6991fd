/* run.h - a run whose pages a test claims and idles itself, as a strategy would. */
#ifndef TEST_RUN_H
#define TEST_RUN_H
#include "space/arenas.h"
#include "support/suite.h"
#include <string.h>

static struct mmx_keeper keeper;

static inline char *take_run(size_t size) {
    char *run = mmx_run_take(&keeper, size, MMX_TAG_CHOSEN, MMX_USE_SPARSE);
    ck_assert_ptr_nonnull(run);
    return run;
}

/* Claims the bytes and sets them to 1. */
static inline struct mmx_claim use(char *start, size_t size) {
    struct mmx_claim claim;
    ck_assert(mmx_pages_claim(&keeper, start, size, &claim));
    memset(start, 1, size);
    return claim;
}

static inline size_t idle(const char *start, size_t size) {
    return mmx_pages_idle(&keeper, start, start + size);
}

static inline size_t exact_idle_bytes(void) {
    return (size_t)(mmx_pages.idle_bytes + keeper.idle_drift + mmx_space.idle_drift);
}

#endif
