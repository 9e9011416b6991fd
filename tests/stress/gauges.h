/* gauges.h - the clock, and this process's resident memory. */
#ifndef STRESS_GAUGES_H
#define STRESS_GAUGES_H
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Allocates nothing. */
static inline double rss_bytes(void) {
    char text[8192] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    const char *line = read(fd, text, sizeof text - 1) > 0 ? strstr(text, "VmRSS:") : NULL;
    if (!line) abort();
    close(fd);
    return strtod(line + strlen("VmRSS:"), NULL) * 1024;
}

#endif
