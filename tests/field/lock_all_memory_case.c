/* mlockall fails if the process has mapped more than RLIMIT_MEMLOCK, used or not, and afterwards so
 * does mmap. Under the usual 8 MiB, a small program must be able to lock itself, get 2 MiB more,
 * see ENOMEM when the rest runs out, and recover. */
#include "field/workload.h"
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { LIMIT = 8 * MIB };

/* Root is exempt from the limit. */
static void give_up_privileges(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    require(syscall(SYS_capset, &header, none) == 0, "capset");
}

static long mapped(void) {
    return proc_bytes("/proc/self/status", "\nVmSize:");
}

int main(void) {
    require(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0,
            "RLIMIT_MEMLOCK of 8 MiB");
    give_up_privileges();
    sink(make_chain(16 * KIB, 16, 4 * KIB));
    if (mlockall(MCL_CURRENT | MCL_FUTURE))
        FAIL("mlockall fails with %ld KiB mapped", mapped() / KIB);

    void *blocks;
    long first = fill(&blocks, 2L * LIMIT, 16, 4 * KIB);
    free_chain(blocks);
    malloc_trim(0);
    long second = fill(&blocks, 2L * LIMIT, KIB, 16 * KIB);
    free_chain(blocks);
    require(first < LIMIT, "a limit that is enforced");
    return verdict(first >= 2 * MIB && second >= 2 * MIB,
                   "%ld KiB in small blocks, then %ld in larger ones (at least 2048)", first / KIB,
                   second / KIB);
}
