#include "base/residency.h"
#include "base/bits.h"
#include "base/file.h"
#include "base/os.h"
#include "base/process.h"
#include "base/syscall.h"
#include <sys/ioctl.h>

/* The kernel's pm_scan_arg and page_region, which few systems' headers have yet. */
struct query {
    uint64_t size, flags;
    char *start, *end, *walk_end;
    struct answer *answers;
    uint64_t answers_max, pages_max;
    uint64_t inverted, required, any_of, returned;
};
struct answer {
    char *start, *end;
    uint64_t categories;
};
#define SCAN_REQUEST _IOWR('f', 16, struct query)
enum { IS_PRESENT = 1 << 3, IS_PAGE_OF_ZEROS = 1 << 5 };

/* Small, since we may be on a thread's tiny stack. */
enum { ANSWERS_AT_ONCE = 32, PAGES_AT_ONCE = 512 };

struct scan {
    char *at, *end;
    mmx_stretch_visitor *visit;
    void *context;
};

struct mmx_residency mmx_residency_open(void) {
    return (struct mmx_residency){mmx_file_open_to_read("/proc/thread-self/pagemap"),
                                  mmx_process_may_be_sandboxed()};
}

void mmx_residency_close(struct mmx_residency *residency) {
    if (residency->pagemap >= 0) mmx_file_close(residency->pagemap);
    residency->pagemap = -1;
}

static void advance(struct scan *scan, char *to, bool resident) {
    if (to <= scan->at) return;
    scan->visit(scan->at, to, resident, scan->context);
    scan->at = to;
}

static bool step_by_pagemap(struct scan *scan, int pagemap) {
    struct answer answers[ANSWERS_AT_ONCE] = {0};
    struct query query = {.size = sizeof query,
                          .start = scan->at,
                          .end = scan->end,
                          .answers = answers,
                          .answers_max = ANSWERS_AT_ONCE,
                          .inverted = IS_PAGE_OF_ZEROS,
                          .required = IS_PRESENT | IS_PAGE_OF_ZEROS,
                          .returned = IS_PRESENT};
    long count = mmx_syscall(SYS_ioctl, pagemap, SCAN_REQUEST, &query);
    if (count < 0) return false;
    for (long i = 0; i < count; i++) {
        advance(scan, answers[i].start, false);
        advance(scan, answers[i].end, true);
    }
    if (count < ANSWERS_AT_ONCE) advance(scan, scan->end, false);
    return true;
}

static void step_by_mincore(struct scan *scan) {
    unsigned char states[PAGES_AT_ONCE] = {0};
    char *start = scan->at;
    size_t count = mmx_min((size_t)(scan->end - start) >> mmx_page_shift, PAGES_AT_ONCE);
    (void)mmx_syscall(SYS_mincore, start, count << mmx_page_shift, states);
    for (size_t i = 1; i <= count; i++)
        if (i == count || (states[i] ^ states[i - 1]) & 1)
            advance(scan, start + (i << mmx_page_shift), states[i - 1] & 1);
}

void mmx_residency_scan(struct mmx_residency *residency, char *start, char *end,
                        mmx_stretch_visitor *visit, void *context) {
    struct scan scan = {start, end, visit, context};
    while (scan.at < end) {
        if (residency->pagemap < 0 && residency->avoids_mincore)
            advance(&scan, end, true);
        else if (residency->pagemap < 0)
            step_by_mincore(&scan);
        else if (!step_by_pagemap(&scan, residency->pagemap))
            mmx_residency_close(residency);
    }
}
