/* Users of snapshotting servers saw a few writes after fork() copy most of the heap, because it
 * sat on huge pages. While a child lives, 512 scattered updates to a 128 MiB heap
 * may unshare at most four pages each, plus 4 MiB. */
#include "field/case.h"
#include <sys/wait.h>

enum { SIZE = 500, BLOCKS = 128 * MIB / SIZE, UPDATES = 512 };
static char *block[BLOCKS];

static long unshared(void) {
    return proc_bytes("/proc/self/smaps_rollup", "\nPrivate_Dirty:");
}

int main(void) {
    int hold[2];
    char byte;
    for (long i = 0; i < BLOCKS; i++) block[i] = grab(SIZE);
    long huge = proc_bytes("/proc/self/smaps_rollup", "\nAnonHugePages:");
    require(pipe(hold) == 0, "pipe");
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) {
        close(hold[1]);
        _exit(read(hold[0], &byte, 1) != 0);
    }
    for (long i = 0; i < UPDATES; i++) {
        free(touch(block[i * (BLOCKS / UPDATES)], SIZE));
        sink(grab(SIZE));
    }
    long copied = unshared(), limit = UPDATES * 4 * page_bytes() + 4 * MIB;
    close(hold[1]);
    waitpid(pid, NULL, 0);
    return verdict(copied <= limit, "%ld KiB copied (limit %ld); %ld MiB was on huge pages",
                   copied / KIB, limit / KIB, huge / MIB);
}
