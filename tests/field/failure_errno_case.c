/* Users saw impossible requests crash, wrap around to a tiny block, or fail with errno unset.
 * Each must return NULL with ENOMEM (posix_memalign: the error number),
 * and a failed realloc must leave the old block as it was. */
#include "field/case.h"

#define REFUSED(call) (errno = 0, sink(call) == NULL && errno == ENOMEM)
#define EVERY_SIZE(name, test)                                                                     \
    do {                                                                                           \
        bool ok = true;                                                                            \
        for (int i = 0; i < COUNT(huge); i++) {                                                    \
            size_t n = opaque(huge[i]);                                                            \
            ok &= (test);                                                                          \
        }                                                                                          \
        check(ok, name);                                                                           \
    } while (0)

static const size_t huge[] = {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX - 4095, SIZE_MAX / 2 + 1,
                              (size_t)1 << 60};

static bool realloc_refused(size_t from, size_t count, size_t each) {
    char *p = memset(grab(from), 0x5a, from);
    errno = 0;
    if (count == 1 ? realloc(sink(p), each) : reallocarray(sink(p), count, each)) return false;
    bool ok = errno == ENOMEM && all_equal(p, 0x5a, from);
    free(p);
    return ok;
}

int main(void) {
    void *p;
    size_t root = opaque((size_t)1 << 32); /* its square wraps to zero */
    EVERY_SIZE("malloc", REFUSED(malloc(n)));
    EVERY_SIZE("calloc", REFUSED(calloc(1, n)));
    EVERY_SIZE("aligned_alloc", REFUSED(aligned_alloc(64, n & ~(size_t)63)));
    EVERY_SIZE("memalign", REFUSED(memalign(4096, n)));
    EVERY_SIZE("valloc", REFUSED(valloc(n)));
    EVERY_SIZE("pvalloc", REFUSED(pvalloc(n)));
    EVERY_SIZE("posix_memalign", posix_memalign(&p, 64, n) == ENOMEM);
    EVERY_SIZE("realloc", realloc_refused(100, 1, n) && realloc_refused(MIB, 1, n));
    check(REFUSED(calloc(root, root + 1)), "calloc overflow");
    check(realloc_refused(100, root, root), "reallocarray overflow");
    check(posix_memalign(&p, opaque(24), 8) == EINVAL && posix_memalign(&p, opaque(4), 8) == EINVAL,
          "posix_memalign with a bad alignment");
    free(grab(100));
    return checks_verdict();
}
