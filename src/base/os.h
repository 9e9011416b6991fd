/* os.h - what the allocator asks of the kernel. Nothing here changes errno. */
#ifndef MMX_OS_H
#define MMX_OS_H
#include "base/compiler.h"
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

/* Valid after mmx_os_start. */
extern MMX_HIDDEN unsigned mmx_page_shift;

static inline size_t mmx_page_bytes(void) {
    return (size_t)1 << mmx_page_shift;
}

void mmx_os_start(void);

/* Zeroed pages at a multiple of `align`, at `hint` if that is vacant. NULL if refused. */
char *mmx_os_map(void *hint, size_t size, size_t align);
bool mmx_os_unmap(void *start, size_t size);
/* Only growth may move the pages. NULL if refused, with the mapping intact. */
char *mmx_os_remap(void *start, size_t size, size_t new_size);

/* Makes whole pages readable and writable, or neither. May split a mapping, and so fail. */
bool mmx_os_protect(void *start, size_t size, bool accessible);
/* How many mappings a process may have. */
size_t mmx_os_mapping_limit(void);
/* Whether `ulimit -v` or `ulimit -d` makes even untouched mappings cost something. */
bool mmx_os_limits_addresses(void);

/* Keeps the pages that the range touches in memory, or no longer. 0, or an error number negated. */
int mmx_os_lock(const void *start, size_t size, bool locked);

/* Hands whole pages back. Only after success do they read as zero: locked pages fail. */
bool mmx_os_release(void *start, size_t size);
void mmx_os_allow_huge_pages(void *start, size_t size, bool allowed);
/* True only if reading this page is sure not to fault. */
bool mmx_os_is_readable(void *page);

/* Names a thread to the kernel. */
struct mmx_os_thread {
    clockid_t cpu_clock;
    int process;
};

enum mmx_thread_state {
    /* It was off every processor at some moment during the call, so it has passed a full memory
     * barrier. membarrier would do for running threads too, but sandboxes kill its caller. */
    MMX_THREAD_RESTING,
    MMX_THREAD_GONE,
    MMX_THREAD_UNKNOWN, /* running, or the kernel does not say */
};

struct mmx_os_thread mmx_os_this_thread(void);
enum mmx_thread_state mmx_os_thread_state(struct mmx_os_thread thread);

#endif
