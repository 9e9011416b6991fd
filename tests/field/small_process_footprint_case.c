/* Users saw tiny programs take megabytes more once an allocator was preloaded.
 * A process holding 64 KiB of small blocks may have at most 384 anonymous pages resident
 * (1.5 MiB with 4 KiB pages), the allocator's own data included. */
#include "field/case.h"

int main(void) {
    sink(make_chain(16 * KIB, 16, 128));
    sink(make_chain(48 * KIB, 128, 2 * KIB));
    long used = proc_bytes("/proc/self/smaps_rollup", "\nAnonymous:"), limit = 384 * page_bytes();
    return verdict(used <= limit, "%ld KiB of anonymous memory (limit %ld)", used / KIB,
                   limit / KIB);
}
