/* A process may have only vm.max_map_count mappings, and the program needs some. A heap of 1.5 GiB,
 * with every other block freed and trimmed, may add one mapping for each 4 MiB. */
#include "field/workload.h"
#include <fcntl.h>

static long count_mappings(void) {
    char text[4096];
    long count = 0;
    int fd = open("/proc/self/maps", O_RDONLY);
    require(fd >= 0, "/proc/self/maps");
    for (long length; (length = read(fd, text, sizeof text)) > 0;)
        while (length--) count += text[length] == '\n';
    close(fd);
    return count;
}

int main(void) {
    static char *blocks[2600];
    long base = count_mappings(), limit = 1536 / 4;
    void *small = make_chain(128 * MIB, 16, KIB), *medium = make_chain(128 * MIB, KIB, 64 * KIB);
    for (long i = 0; i < COUNT(blocks); i++)
        *(blocks[i] = need(malloc(pick(128 * KIB, 896 * KIB)))) = 1;
    for (long i = 0; i < COUNT(blocks); i += 2) free(blocks[i]);
    sink(thin_out(small, 4096));
    sink(thin_out(medium, 64));
    malloc_trim(0);
    long added = count_mappings() - base;
    return verdict(added <= limit, "%ld mappings added (limit %ld)", added, limit);
}
