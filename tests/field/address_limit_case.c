/* Users saw programs die under ulimit -v because the allocator reserved far more than it used.
 * Started with 768 MiB of address space, a program must get 256 MiB of heap and 128 MiB
 * of its own mapping, see NULL when the rest runs out, and recover after freeing. */
#include "field/case.h"
#include <sys/mman.h>
#include <sys/resource.h>

static void *worker(void *arg) {
    sink(make_chain(MIB, 16, 4 * KIB));
    return arg;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        struct rlimit limit = {768 * MIB, 768 * MIB};
        require(setrlimit(RLIMIT_AS, &limit) == 0, "setrlimit");
        exec_self("limited", environ);
    }
    pthread_t a = start_thread(worker, 0), b = start_thread(worker, 0);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    sink(make_chain(64 * MIB, 16, KIB));
    sink(make_chain(64 * MIB, 4 * KIB, 100 * KIB));
    sink(make_chain(128 * MIB, MIB, 8 * MIB));
    if (mmap(NULL, 128 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        FAIL("no address space left for the program's own mmap");

    static void *rest[768];
    int n = 0;
    while (n < COUNT(rest) && (rest[n] = malloc(MIB))) n++;
    for (int i = 0; i < n; i++) free(rest[i]);
    free_chain(make_chain(n * MIB / 4, 16, 4 * KIB));
    return verdict(n < COUNT(rest), "ran in 768 MiB; NULL after %d MiB more, then recovered", n);
}
