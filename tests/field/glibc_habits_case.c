/* Users saw ordinary Linux programs misbehave where an allocator differed from glibc in a corner
 * that the C standard leaves open. A drop-in replacement must keep the habits checked below. */
#include "field/case.h"
#include <sys/mman.h>

static const long sizes[] = {1, 16, 24, 100, 1000, 5000, 70000, 300 * KIB, 5 * MIB};

static bool aligned_to(void *p, size_t align) {
    return p && (uintptr_t)sink(p) % align == 0;
}

/* A locked page makes the kernel refuse to discard the range. */
static int free_keeps_errno(long size) {
    char *block[40];
    int ok = 1;
    for (int i = 0; i < COUNT(block); i++) block[i] = grab(size);
    for (int i = 0; i < COUNT(block); i += 10) mlock(block[i] + size / 2, 1);
    for (int i = 0; i < COUNT(block); i++) {
        errno = EDOM;
        free(block[i]);
        ok &= errno == EDOM;
    }
    munlockall();
    return ok;
}

static int usable_size_is_usable(long size) {
    char *a = grab(size), *b = grab(size);
    size_t na = malloc_usable_size(a), nb = malloc_usable_size(b);
    memset(sink(a), 0x11, na);
    memset(sink(b), 0x22, nb);
    a = need(realloc(a, 2 * na + 64));
    int ok = na >= (size_t)size && all_equal(a, 0x11, na) && all_equal(b, 0x22, nb);
    free(a);
    free(b);
    return ok;
}

static int odd_memalign(long tries) {
    while (tries--)
        if (!aligned_to(memalign(opaque(48), 100), 64) ||
            !aligned_to(memalign(opaque(3000), 100), 4096))
            return 1;
    return 0;
}

int main(void) {
    void *a = malloc(opaque(0)), *b = malloc(opaque(0));
    check(a && b && sink(a) != sink(b), "malloc(0) gives distinct blocks");
    free(a);
    free(b);
    check(sink(calloc(opaque(0), 8)) != NULL, "calloc(0, n) gives a block");
    check(sink(realloc(NULL, opaque(0))) != NULL, "realloc(NULL, 0) gives a block");
    check(sink(realloc(grab(100), opaque(0))) == NULL, "realloc(p, 0) returns NULL");
    check(malloc_usable_size(NULL) == 0, "malloc_usable_size(NULL) is 0");
    check(in_child(odd_memalign, 16) == 0, "memalign rounds an odd alignment up");
    check(aligned_to(aligned_alloc(256, opaque(100)), 256), "aligned_alloc takes any size");

    int kept = 1, usable = 1, aligned = 1;
    for (int i = 0; i < COUNT(sizes); i++) {
        kept &= free_keeps_errno(sizes[i]);
        usable &= usable_size_is_usable(sizes[i]);
    }
    for (long size = 16; size <= 600; size++) aligned &= aligned_to(malloc(size), 16);
    check(kept, "free keeps errno");
    check(usable, "the usable size can be written and survives realloc");
    check(aligned, "blocks of 16 bytes or more are 16-aligned");
    return checks_verdict();
}
