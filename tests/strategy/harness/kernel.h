/* kernel.h - stands between the allocator and the kernel, by defining syscall and getauxval. It can
 * fail calls, misplace mappings and have larger pages, and its clock moves only when told to. */
#ifndef TEST_KERNEL_H
#define TEST_KERNEL_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

struct kernel {
    size_t page_bytes; /* set before heap_start; no effect unless larger than the real ones */
    uint64_t now_ms;
    bool ignores_hints;
    struct kernel_fault {
        long call;          /* a SYS_ number */
        size_t first, last; /* these calls of it fail, counting from 1 */
        size_t seen;
    } fault;
    size_t failures; /* so far */
};
extern struct kernel kernel;

/* For a looped test: pages of 4, 16 or 64 KiB. */
#define KERNEL_PAGE_SIZES 3
static inline void kernel_choose_pages(int index) {
    kernel.page_bytes = (size_t)4096 << 2 * index;
}

/* Every call of this kind fails from now on. */
static inline void kernel_refuse(long call) {
    kernel.fault = (struct kernel_fault){call, .last = SIZE_MAX};
}

/* A bit for each page of a mapped unit that is in memory. */
unsigned kernel_resident_pages(const void *unit);
bool kernel_is_resident(const void *address);
bool kernel_is_mapped(const void *page);
/* According to the latest advice about the address. */
bool kernel_allows_huge_page(const void *address);

#endif
