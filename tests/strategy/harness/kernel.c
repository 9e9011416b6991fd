#include "strategy/harness/kernel.h"
#include "space/map.h"
#include "strategy/harness/require.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { REMEMBERED_ADVICE = 4096, MIN_PAGE_BYTES = 4096 };

struct kernel kernel = {.now_ms = 1000000};

static struct advice {
    uintptr_t start, end;
    bool allows_huge_pages;
} advice_log[REMEMBERED_ADVICE];
static size_t advice_count;

static size_t page_bytes(void) {
    return mmx_max(kernel.page_bytes, (size_t)getpagesize());
}

static size_t whole_pages(size_t size) {
    return mmx_round_up(size, page_bytes());
}

/* With no vDSO, the allocator asks us for the time too. */
unsigned long getauxval(unsigned long type) {
    return type == AT_PAGESZ ? page_bytes() : 0;
}

static char *map_really(void *hint, size_t size) {
    return mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* At an odd multiple of the page size, since a kernel promises no better alignment. */
static char *map_anywhere(size_t size) {
    size_t padded_size = size + 3 * page_bytes();
    char *padded = map_really(NULL, padded_size);
    if (padded == MAP_FAILED) return padded;
    char *start = mmx_align_up(padded, 2 * page_bytes()) + page_bytes();
    munmap(padded, (size_t)(start - padded));
    munmap(start + size, (size_t)(padded + padded_size - (start + size)));
    return start;
}

static char *map(char *hint, size_t size) {
    if (!hint || kernel.ignores_hints) return map_anywhere(size);
    char *start = map_really(hint, size);
    if (start == hint || start == MAP_FAILED) return start;
    munmap(start, size);
    return map_anywhere(size);
}

static char *remap(char *start, size_t size, size_t new_size) {
    if (mremap(start, size, new_size, 0) == start) return start;
    char *target = map_anywhere(new_size);
    if (target == MAP_FAILED) return target;
    return mremap(start, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, target);
}

static int advise(char *start, size_t size, int advice) {
    if (advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE)
        advice_log[advice_count++ % REMEMBERED_ADVICE] =
            (struct advice){(uintptr_t)start, (uintptr_t)start + size, advice == MADV_HUGEPAGE};
    return madvise(start, size, advice);
}

static int read_clock(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC_COARSE) return clock_gettime(clock, time);
    *time = (struct timespec){kernel.now_ms / 1000, kernel.now_ms % 1000 * 1000000};
    return 0;
}

static bool is_to_fail(long call) {
    struct kernel_fault *fault = &kernel.fault;
    return call == fault->call && ++fault->seen >= fault->first && fault->seen <= fault->last;
}

static char *page_at(long address) {
    require(mmx_is_aligned((char *)address, page_bytes()));
    return (char *)address;
}

long syscall(long call, ...) {
    long a[6];
    va_list arguments;
    va_start(arguments, call);
    for (size_t i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
    va_end(arguments);

    if (is_to_fail(call)) {
        kernel.failures++;
        errno = call == SYS_clock_gettime ? EPERM : ENOMEM;
        return -1;
    }
    switch (call) {
    case SYS_mmap:
        return (long)map(page_at(a[0]), whole_pages(a[1]));
    case SYS_munmap:
        return munmap(page_at(a[0]), whole_pages(a[1]));
    case SYS_mremap:
        return (long)remap(page_at(a[0]), whole_pages(a[1]), whole_pages(a[2]));
    case SYS_madvise:
        return advise(page_at(a[0]), whole_pages(a[1]), (int)a[2]);
    case SYS_clock_gettime:
        return read_clock((clockid_t)a[0], (struct timespec *)a[1]);
    default:
        return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(call, a[0], a[1], a[2], a[3],
                                                                  a[4], a[5]);
    }
}

bool kernel_is_mapped(const void *page) {
    unsigned char resident;
    return mincore((void *)page, 1, &resident) == 0;
}

unsigned kernel_resident_pages(const void *unit) {
    unsigned char resident[MMX_UNIT_BYTES / MIN_PAGE_BYTES];
    require(mincore((void *)unit, MMX_UNIT_BYTES, resident) == 0);
    unsigned pages = 0;
    for (size_t i = 0, offset = 0; offset < MMX_UNIT_BYTES; i++, offset += (size_t)getpagesize())
        pages |= (resident[i] & 1U) << offset / page_bytes();
    return pages;
}

bool kernel_is_resident(const void *address) {
    unsigned pages = kernel_resident_pages(mmx_align_down(address, MMX_UNIT_BYTES));
    return pages >> (uintptr_t)address % MMX_UNIT_BYTES / page_bytes() & 1;
}

bool kernel_allows_huge_page(const void *address) {
    require(advice_count <= REMEMBERED_ADVICE);
    for (size_t i = advice_count; i--;)
        if (advice_log[i].start <= (uintptr_t)address && (uintptr_t)address < advice_log[i].end)
            return advice_log[i].allows_huge_pages;
    return false;
}
