#include "base/process.h"
#include "base/file.h"
#include "base/syscall.h"
#include <fcntl.h>

size_t mmx_process_id(void) {
    return (size_t)mmx_syscall(SYS_getpid);
}

void mmx_process_add_start_time(struct mmx_text *text) {
    enum { NAME_FIELD = 2, START_TIME_FIELD = 22 }; /* see proc(5) */
    char line[512];
    int file = (int)mmx_syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    long length = mmx_syscall(SYS_read, file, line, sizeof line);
    mmx_file_close(file);

    long at = length;
    while (at > 0 && line[at - 1] != ')') at--; /* the name may hold spaces and brackets */
    for (int field = NAME_FIELD; at < length; at++) {
        if (line[at] == ' ')
            field++;
        else if (field == START_TIME_FIELD)
            mmx_text_add_char(text, line[at]);
    }
}

void mmx_process_exit(int status) {
    for (;;) {
        (void)mmx_syscall(SYS_exit_group, status);
        (void)mmx_syscall(SYS_exit, status); /* as libc does, if a filter refused that */
    }
}
