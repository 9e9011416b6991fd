/* Users saw hangs when tools that wrap libc calls (fake clocks, fake roots, tracers) allocated
 * inside a wrapper that the allocator itself had called. glibc's malloc never enters such
 * wrappers; a replacement must avoid them too, or survive being re-entered from them. */
#include "field/case.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static __thread bool inside;
static long entered;

static void hook(void) {
    if (inside) return;
    inside = true;
    int saved_errno = errno;
    __atomic_add_fetch(&entered, 1, __ATOMIC_RELAXED);
    void *record = need(calloc(1, 48));
    free(need(malloc(300 * KIB)));
    free(record);
    errno = saved_errno;
    inside = false;
}

static char *lookup(const char *name) {
    size_t n = strlen(name);
    for (char **e = environ; e && *e; e++)
        if (strncmp(*e, name, n) == 0 && (*e)[n] == '=') return *e + n + 1;
    return NULL;
}

#define PASS_ON(...) (hook(), syscall(__VA_ARGS__))

char *getenv(const char *name) {
    hook();
    return lookup(name);
}

char *secure_getenv(const char *name) {
    hook();
    return lookup(name);
}

int open(const char *path, int flags, ...) {
    return PASS_ON(SYS_openat, AT_FDCWD, path, flags, 0600);
}

int openat(int dir, const char *path, int flags, ...) {
    return PASS_ON(SYS_openat, dir, path, flags, 0600);
}

int close(int fd) {
    return PASS_ON(SYS_close, fd);
}

ssize_t read(int fd, void *to, size_t n) {
    return PASS_ON(SYS_read, fd, to, n);
}

ssize_t readlink(const char *path, char *to, size_t n) {
    return PASS_ON(SYS_readlinkat, AT_FDCWD, path, to, n);
}

int clock_gettime(clockid_t id, struct timespec *now) {
    return PASS_ON(SYS_clock_gettime, id, now);
}

int munmap(void *at, size_t n) {
    return PASS_ON(SYS_munmap, at, n);
}

int madvise(void *at, size_t n, int advice) {
    return PASS_ON(SYS_madvise, at, n, advice);
}

int mprotect(void *at, size_t n, int prot) {
    return PASS_ON(SYS_mprotect, at, n, prot);
}

void *mmap(void *at, size_t n, int prot, int flags, int fd, off_t off) {
    return (void *)PASS_ON(SYS_mmap, at, n, prot, flags, fd, off);
}

#ifdef __GLIBC__ /* in musl these are other names for the above */
int open64(const char *path, int flags, ...) {
    return PASS_ON(SYS_openat, AT_FDCWD, path, flags, 0600);
}

void *mmap64(void *at, size_t n, int prot, int flags, int fd, off64_t off) {
    return (void *)PASS_ON(SYS_mmap, at, n, prot, flags, fd, off);
}
#endif

static void on_deadline(int signal_number) {
    (void)signal_number;
    FAIL("hung: no result after 5 s"); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static void set_deadline(void) {
    signal(SIGALRM, on_deadline);
    alarm(5);
}

/* Runs before any library's constructor, since the allocator's may be what hangs. */
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = set_deadline;

static void *work(void *arg) {
    void *small = make_chain(16 * MIB, 16, 4 * KIB);
    void *large = make_chain(80 * MIB, 100 * KIB, 8 * MIB);
    free_chain(small);
    free_chain(large);
    return arg;
}

int main(void) {
    work(NULL);
    pthread_join(start_thread(work, 0), NULL);
    return verdict(true, "finished; the wrappers were entered %ld times", entered);
}
