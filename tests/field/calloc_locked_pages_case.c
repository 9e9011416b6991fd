/* The kernel refuses to discard a locked page, which then keeps its data. calloc must not take such
 * memory for zero because the allocator tried to release it. */
#include "field/case.h"
#include <sys/mman.h>

static int zero_after_release(long size) {
    static char *blocks[8 * MIB / 1000 + 1];
    long count = 8 * MIB / size + 1, every = count / 8 + 1;
    for (long i = 0; i < count; i++) {
        blocks[i] = memset(grab(size), 0x5a, size);
        if (i % every == 0) require(mlock(blocks[i] + size / 2, 1) == 0, "mlock");
    }
    sink(grab(size)); /* so that not all of it can simply be unmapped */
    for (long i = 0; i < count; i++) free(blocks[i]);
    malloc_trim(0);
    for (long i = 0; i < 2 * count; i++)
        if (!all_equal(need(calloc(1, size)), 0, size)) return 1;
    return 0;
}

int main(void) {
    static const struct {
        const char *name;
        long size;
    } kinds[] = {{"small", 1000},
                 {"medium", 20000},
                 {"100 KiB", 100 * KIB},
                 {"2 MiB", 2 * MIB},
                 {"40 MiB", 40 * MIB}};
    for (long i = 0; i < COUNT(kinds); i++)
        check(in_child(zero_after_release, kinds[i].size) == 0, kinds[i].name);
    return checks_verdict();
}
