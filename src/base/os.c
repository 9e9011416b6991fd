#include "base/os.h"
#include "base/bits.h"
#include "base/file.h"
#include "base/spelling.h"
#include "base/syscall.h"
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The low bits of the id of a clock of one thread's time on a processor. */
enum { THREAD_CPU_CLOCK = 6 };

unsigned mmx_page_shift;

void mmx_os_start(void) {
    mmx_page_shift = mmx_lowest_bit(getauxval(AT_PAGESZ));
}

static char *address_or_null(long result) {
    return result < 0 ? NULL : (char *)result; // NOLINT(performance-no-int-to-ptr)
}

/* Without MAP_NORESERVE, so that the kernel refuses absurd sizes, as it does for glibc. */
static char *map(void *hint, size_t size) {
    return address_or_null(mmx_syscall(SYS_mmap, hint, size, (long)(PROT_READ | PROT_WRITE),
                                       (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L));
}

char *mmx_os_map(void *hint, size_t size, size_t align) {
    char *start = map(hint, size);
    if (!start || mmx_is_aligned(start, align)) return start;
    mmx_os_unmap(start, size);

    size_t padded = size + align - mmx_page_bytes();
    char *padded_start = map(NULL, padded);
    if (!padded_start) return NULL;
    start = mmx_align_up(padded_start, align);
    size_t before = (size_t)(start - padded_start);
    size_t after = padded - before - size;
    if (before) mmx_os_unmap(padded_start, before);
    if (after) mmx_os_unmap(start + size, after);
    return start;
}

bool mmx_os_unmap(void *start, size_t size) {
    return mmx_syscall(SYS_munmap, start, size) == 0;
}

char *mmx_os_remap(void *start, size_t size, size_t new_size) {
    long flags = new_size > size ? MREMAP_MAYMOVE : 0;
    return address_or_null(mmx_syscall(SYS_mremap, start, size, new_size, flags));
}

bool mmx_os_protect(void *start, size_t size, bool accessible) {
    long protection = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    return mmx_syscall(SYS_mprotect, start, size, protection) == 0;
}

size_t mmx_os_mapping_limit(void) {
    enum { KERNELS_DEFAULT = 65530 };
    char buffer[24];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    struct mmx_quantity limit;
    mmx_file_read("/proc/sys/vm/max_map_count", &text);
    return mmx_quantity_split(mmx_span_of(buffer), &limit) ? limit.whole : KERNELS_DEFAULT;
}

int mmx_os_lock(const void *start, size_t size, bool locked) {
    return (int)mmx_syscall(locked ? SYS_mlock : SYS_munlock, start, size);
}

static bool is_limited(long resource) {
    struct rlimit limit = {0};
    (void)mmx_syscall(SYS_prlimit64, 0L, resource, NULL, &limit);
    return limit.rlim_cur != RLIM_INFINITY;
}

bool mmx_os_limits_addresses(void) {
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

static bool advise(void *start, size_t size, long advice) {
    return mmx_syscall(SYS_madvise, start, size, advice) == 0;
}

bool mmx_os_release(void *start, size_t size) {
    return advise(start, size, MADV_DONTNEED);
}

void mmx_os_allow_huge_pages(void *start, size_t size, bool allowed) {
    advise(start, size, allowed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

/* A wait that ends at once is the one probe that old kernels, sandboxes and emulators all honour.
 */
bool mmx_os_is_readable(void *page) {
    long result =
        mmx_syscall(SYS_futex, page, (long)MMX_FUTEX_WAIT, 0x5eed1e55L, &(struct timespec){0});
    return result == -EAGAIN || result == -ETIMEDOUT;
}

/* pthread_getcpuclockid would use the id that libc remembers, which a raw fork leaves stale. */
struct mmx_os_thread mmx_os_this_thread(void) {
    unsigned id = (unsigned)mmx_syscall(SYS_gettid);
    return (struct mmx_os_thread){(clockid_t)(~id << 3 | THREAD_CPU_CLOCK),
                                  (int)mmx_syscall(SYS_getpid)};
}

/* Nanoseconds, or a negated error number. */
static long cpu_time(struct mmx_os_thread thread) {
    struct timespec time;
    long error = mmx_syscall(SYS_clock_gettime, (long)thread.cpu_clock, &time);
    return error ? error : time.tv_sec * 1000000000 + time.tv_nsec;
}

enum mmx_thread_state mmx_os_thread_state(struct mmx_os_thread thread) {
    long before = cpu_time(thread);
    struct mmx_os_thread self = mmx_os_this_thread();
    /* A fork that ran no handlers leaves names that mean nothing here. */
    if (self.process != thread.process) return MMX_THREAD_UNKNOWN;
    /* Trust the clocks only if ours, which is surely running, is seen to advance. */
    long own_before = cpu_time(self);
    if (own_before < 0 || cpu_time(self) <= own_before) return MMX_THREAD_UNKNOWN;
    long after = cpu_time(thread);
    if (before == -EINVAL && after == -EINVAL) return MMX_THREAD_GONE;
    return before >= 0 && after == before ? MMX_THREAD_RESTING : MMX_THREAD_UNKNOWN;
}
