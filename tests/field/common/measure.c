#include "field/case.h"
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

long proc_bytes(const char *path, const char *key) {
    char text[8192] = "";
    int fd = open(path, O_RDONLY);
    require(fd >= 0 && read(fd, text, sizeof text - 1) > 0, path);
    close(fd);
    const char *line = strstr(text, key);
    require(line != NULL, key);
    return strtol(line + strlen(key), NULL, 10) * KIB;
}

long rss_bytes(void) {
    return proc_bytes("/proc/self/smaps_rollup", "\nRss:");
}

long peak_rss_bytes(void) {
    return proc_bytes("/proc/self/status", "\nVmHWM:");
}

long page_bytes(void) {
    return sysconf(_SC_PAGESIZE);
}

long page_faults(void) {
    struct rusage use;
    getrusage(RUSAGE_SELF, &use);
    return use.ru_minflt;
}

void small_pages_only(void) {
    if (getenv("TEST_EMULATOR")) return; /* qemu-user passes on neither this nor MADV_HUGEPAGE */
    require(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0, "PR_SET_THP_DISABLE");
}
