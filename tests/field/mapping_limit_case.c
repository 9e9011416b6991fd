/* Near vm.max_map_count, whatever splits a mapping fails: munmap, mremap and most advice. With 32
 * mappings to spare the heap must grow by 192 MiB. With none, freeing must keep errno and return
 * memory, and what was freed must be usable again. */
#include "field/workload.h"
#include <sys/mman.h>

static char *ballast;
static long ballast_pages;

/* Every other page of the ballast is made readable, at the cost of two mappings. */
static void use_up_mappings(void) {
    while (mprotect(ballast + (ballast_pages + 1) * page_bytes(), 1, PROT_READ) == 0)
        ballast_pages += 2;
    require(errno == ENOMEM, "mprotect");
}

static void spare_mappings(long count) {
    ballast_pages -= count;
    require(mprotect(ballast + ballast_pages * page_bytes(), count * page_bytes(), PROT_NONE) == 0,
            "mprotect");
}

int main(void) {
    long most = proc_bytes("/proc/sys/vm/max_map_count", "") / KIB, base = rss_bytes();
    require(most <= 1L << 20, "vm.max_map_count is out of reach");
    ballast = mmap(NULL, (most + 4) * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(ballast != MAP_FAILED, "mmap");
    use_up_mappings();
    spare_mappings(32);

    void *small = make_chain(48 * MIB, 16, KIB), *medium = make_chain(48 * MIB, KIB, 64 * KIB);
    char *large[4];
    for (long i = 0; i < COUNT(large); i++) large[i] = memset(grab(24 * MIB), 0x5a, 24 * MIB);
    use_up_mappings();

    char *resized = realloc(sink(large[2]), 40 * MIB);
    if (resized) large[2] = resized;
    check(all_equal(large[2], 0x5a, 24 * MIB), "realloc keeps the contents, granted or not");
    errno = EDOM;
    for (long i = 1; i <= COUNT(large); i++) free(large[i % COUNT(large)]);
    sink(thin_out(small, 4096));
    sink(thin_out(medium, 64));
    check(errno == EDOM, "free keeps errno");
    use_up_mappings();
    malloc_trim(0);
    check(rss_bytes() - base <= 32 * MIB, "memory goes back");
    check(all_equal(need(calloc(1, 256 * KIB)), 0, 256 * KIB), "calloc gives zeros");
    use_every_size(6 * MIB);
    return checks_verdict();
}
