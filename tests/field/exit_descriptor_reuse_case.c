/* Users saw data files damaged by exit messages, after stderr was closed and its number reused.
 * With exit statistics switched on, a program puts a data file on descriptor 2 and on any
 * descriptor it inherited or found open; nothing may be written to that file. */
#include "field/case.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { DATA = 40, LAST_FD = 1100 };

static int program(void) {
    free_chain(make_chain(MIB, 16, 4 * KIB));
    for (int fd = 2; fd <= LAST_FD; fd++)
        if (fd != DATA && (fd == 2 || fcntl(fd, F_GETFD) >= 0))
            require(dup2(DATA, fd) == fd, "dup2");
    return 0;
}

static int launch(long without_stderr) {
    setenv("MMX_STATS", "short", 1);
    /* For a run of this case against a peer. */
    setenv("MIMALLOC_SHOW_STATS", "1", 1);
    setenv("MALLOC_CONF", "stats_print:true", 1);
    setenv("MALLOCSTATS", "1", 1);
    if (without_stderr) close(2);
    exec_self("program", environ);
}

static long stray_bytes(bool without_stderr) {
    struct stat st;
    int fd = memfd_create("data", 0);
    require(fd >= 0 && dup2(fd, DATA) == DATA, "memfd_create");
    close(fd);
    if (in_child(launch, without_stderr)) FAIL("the program did not exit cleanly");
    require(fstat(DATA, &st) == 0, "fstat");
    return st.st_size;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return program();
    long replaced = stray_bytes(false), absent = stray_bytes(true);
    return verdict(replaced + absent == 0,
                   "stray bytes in the data file: %ld; %ld if started without stderr", replaced,
                   absent);
}
