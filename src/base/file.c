#include "base/file.h"
#include "base/clock.h"
#include "base/signals.h"
#include "base/spelling.h"
#include "base/syscall.h"
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

/* Clear of the numbers that the program's next files will get, yet within the kernel's first
 * descriptor table, which is slow to grow in a threaded process. */
enum { SPARE_DESCRIPTOR = 60 };
/* A descriptor that does not block is given up once it has taken nothing for two seconds. */
enum { STALL_MS = 5, STALLS_MAX = 400 };

/* As the kernel's signal set. */
static const uint64_t write_signals = 1U << (SIGPIPE - 1) | 1U << (SIGXFSZ - 1);
/* After `stty tostop`, a terminal stops a background job that writes, unless it blocks this. */
static const uint64_t stop_signal = 1U << (SIGTTOU - 1);

static struct mmx_file_identity identify(int descriptor) {
    struct stat status;
    if (mmx_syscall(SYS_fstat, descriptor, &status) < 0) return (struct mmx_file_identity){0};
    return (struct mmx_file_identity){true, status.st_dev, status.st_ino};
}

struct mmx_file_identity mmx_file_identify_inherited(int descriptor) {
    if (mmx_syscall(SYS_fcntl, descriptor, F_GETFD) != 0) return (struct mmx_file_identity){0};
    return identify(descriptor);
}

bool mmx_file_is(int descriptor, struct mmx_file_identity identity) {
    struct mmx_file_identity now = identify(descriptor);
    return now.known && identity.known && now.device == identity.device &&
           now.inode == identity.inode;
}

bool mmx_file_is_like_log(int descriptor) {
    struct stat status;
    if (mmx_syscall(SYS_fcntl, descriptor, F_GETFD) != 0 ||
        mmx_syscall(SYS_fstat, descriptor, &status) < 0)
        return false;
    long flags = mmx_syscall(SYS_fcntl, descriptor, F_GETFL);
    return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) || (flags >= 0 && flags & O_APPEND);
}

int mmx_file_duplicate(int descriptor) {
    long copy = mmx_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, SPARE_DESCRIPTOR);
    if (copy < 0) copy = mmx_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return (int)copy;
}

int mmx_file_open_to_append(const char *path) {
    /* Without O_NONBLOCK, a FIFO that nobody reads would hang the program. */
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    return (int)mmx_syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}

int mmx_file_open_to_read(const char *path) {
    return (int)mmx_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

void mmx_file_close(int descriptor) {
    (void)mmx_syscall(SYS_close, descriptor);
}

static int read_file(const char *path, struct mmx_text *text, bool to_its_end) {
    int descriptor = mmx_file_open_to_read(path);
    if (descriptor < 0) return descriptor;
    long got;
    do {
        got = mmx_syscall(SYS_read, descriptor, text->bytes + text->length,
                          text->capacity - 1 - text->length);
        if (got > 0) text->length += (size_t)got;
    } while (got > 0 && to_its_end);
    text->bytes[text->length] = '\0';
    mmx_file_close(descriptor);
    return got < 0 ? (int)got : 0;
}

int mmx_file_read(const char *path, struct mmx_text *text) {
    return read_file(path, text, true);
}

int mmx_file_read_once(const char *path, struct mmx_text *text) {
    return read_file(path, text, false);
}

struct mmx_span mmx_file_map(const char *path) {
    /* Looks first, since merely opening a device can have effects. */
    struct stat status;
    if (mmx_syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) < 0 || !S_ISREG(status.st_mode))
        return (struct mmx_span){0};
    int descriptor = mmx_file_open_to_read(path);
    if (descriptor < 0) return (struct mmx_span){0};
    long start = mmx_syscall(SYS_fstat, descriptor, &status);
    if (start == 0)
        start = mmx_syscall(SYS_mmap, NULL, status.st_size, (long)PROT_READ, (long)MAP_PRIVATE,
                            (long)descriptor, 0L);
    mmx_file_close(descriptor);
    return start < 0 ? (struct mmx_span){0}
                     : (struct mmx_span){(const char *)start, (size_t)status.st_size};
}

static int check_access(const char *path, int mode) {
    return (int)mmx_syscall(SYS_faccessat, AT_FDCWD, path, mode);
}

int mmx_file_check_writable(char *path) {
    struct stat status;
    long found = mmx_syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    if (found == 0) return S_ISDIR(status.st_mode) ? -EISDIR : check_access(path, W_OK);
    if (found != -ENOENT) return (int)found;

    char *name = path;
    for (char *at = path; *at; at++)
        if (*at == '/') name = at + 1;
    char initial = *name;
    *name = '\0';
    int result = check_access(name == path ? "." : path, W_OK | X_OK);
    *name = initial;
    return result;
}

int mmx_file_working_directory(char *buffer, size_t capacity) {
    long result = mmx_syscall(SYS_getcwd, buffer, capacity);
    if (result < 0) return (int)result;
    return buffer[0] == '/' ? 0 : -ENOENT; /* outside the root, it starts "(unreachable)" */
}

static int write_all(int descriptor, const struct mmx_text *text) {
    for (size_t done = 0, stalls = 0; done < text->length;) {
        long written = mmx_syscall(SYS_write, descriptor, text->bytes + done, text->length - done);
        if (written == -EINTR) continue;
        if (written == -EAGAIN && stalls++ < STALLS_MAX) {
            mmx_clock_sleep_ms(STALL_MS);
            continue;
        }
        if (written <= 0) return written ? (int)written : -EIO;
        done += (size_t)written;
        stalls = 0;
    }
    return 0;
}

int mmx_file_write(int descriptor, const struct mmx_text *text) {
    uint64_t mask = mmx_signals_block(write_signals | stop_signal);
    int result = write_all(descriptor, text);
    if (result == -EPIPE || result == -EFBIG) {
        struct timespec no_wait = {0, 0};
        (void)mmx_syscall(SYS_rt_sigtimedwait, &write_signals, NULL, &no_wait, sizeof mask);
    }
    mmx_signals_restore(mask);
    return result;
}

int mmx_file_write_last(int descriptor, const struct mmx_text *text) {
    uint64_t mask = mmx_signals_block(write_signals | stop_signal);
    int result = write_all(descriptor, text);
    if (result == 0) mmx_signals_restore(mask);
    return result;
}

bool mmx_file_is_replaceable(const char *path) {
    bool may_name_descriptor = mmx_after_prefix(path, "/dev/") || mmx_after_prefix(path, "/proc/");
    struct stat status;
    return mmx_syscall(SYS_newfstatat, AT_FDCWD, path, &status,
                       may_name_descriptor ? AT_SYMLINK_NOFOLLOW : 0) < 0 ||
           S_ISREG(status.st_mode);
}

int mmx_file_descriptor_named(const char *path) {
    if (strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    const char *digits = mmx_after_prefix(path, "/dev/fd/");
    if (!digits) digits = mmx_after_prefix(path, "/proc/self/fd/");
    struct mmx_quantity number;
    if (!digits || !mmx_quantity_split(mmx_span_of(digits), &number)) return -1;
    return number.unit.length || number.whole > INT_MAX ? -1 : (int)number.whole;
}

int mmx_file_replace(const char *path, const char *temporary, const struct mmx_text *text) {
    /* Never through a link that someone has left under the temporary name. */
    (void)mmx_syscall(SYS_unlinkat, AT_FDCWD, temporary, 0);
    int descriptor = (int)mmx_syscall(SYS_openat, AT_FDCWD, temporary,
                                      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return descriptor;
    int result = mmx_file_write(descriptor, text);
    mmx_file_close(descriptor);
    if (result == 0) result = (int)mmx_syscall(SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, path);
    if (result < 0) (void)mmx_syscall(SYS_unlinkat, AT_FDCWD, temporary, 0);
    return result;
}
