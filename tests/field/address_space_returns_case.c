/* Under ulimit -v or -d, address space that served one size of block must be there for the next.
 * With a limit of 256 MiB, each size in turn must reach 192 MiB before ENOMEM; and after
 * malloc_trim, so must a mapping of the program's own. */
#include "field/restart.h"
#include "field/workload.h"
#include <sys/mman.h>
#include <sys/resource.h>

enum { LIMIT = 256 * MIB, ENOUGH = 192 * MIB };

static int limited(const char *name) {
    static const long sizes[][2] = {
        {500, KIB}, {ENOUGH, ENOUGH}, {2 * KIB, 60 * KIB}, {MIB, 4 * MIB}};
    for (long i = 0; i < COUNT(sizes); i++) {
        void *blocks;
        long got = fill(&blocks, 2L * LIMIT, sizes[i][0], sizes[i][1]);
        require(got <= LIMIT, "a limit that is enforced");
        if (got < ENOUGH)
            FAIL("%s: got %ld MiB in blocks of up to %ld bytes", name, got / MIB, sizes[i][1]);
        free_chain(blocks);
    }
    malloc_trim(0);
    if (mmap(NULL, ENOUGH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
        MAP_FAILED)
        FAIL("%s: no room for the program's own mmap", name);
    return 0;
}

static void try_limit(int resource, const char *name) {
    struct rlimit old;
    require(!getrlimit(resource, &old) &&
                !setrlimit(resource, &(struct rlimit){LIMIT, old.rlim_max}),
            "setrlimit");
    int status = restart(name, NULL, NULL);
    setrlimit(resource, &old);
    check(status == 0, name);
}

int main(int argc, char **argv) {
    if (argc > 1) return limited(argv[1]);
    try_limit(RLIMIT_AS, "ulimit -v");
    try_limit(RLIMIT_DATA, "ulimit -d");
    return checks_verdict();
}
