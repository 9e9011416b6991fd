/* owner_helper LIBRARY - succeeds if LIBRARY serves this process's allocations. A preload that
 * fails to load, or that exports no malloc, leaves a program on glibc and passes every test. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool defined_in(const void *symbol, const char *path) {
    Dl_info info;
    struct stat found, wanted;
    return dladdr(symbol, &info) && !stat(info.dli_fname, &found) && !stat(path, &wanted) &&
           found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino;
}

/* True of a library that only passes the calls on. */
static bool blocks_come_from_glibc(void) {
#ifdef __GLIBC__
    enum { BLOCKS = 2048, BLOCK_BYTES = 512 };
    static void *blocks[BLOCKS];
    struct mallinfo (*glibc_mallinfo)(void) = dlsym(dlopen("libc.so.6", RTLD_NOW), "mallinfo");
    for (int i = 0; i < BLOCKS; i++) blocks[i] = malloc(BLOCK_BYTES);
    int used_bytes = glibc_mallinfo().uordblks;
    for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
    return used_bytes >= BLOCKS * BLOCK_BYTES;
#else
    return false;
#endif
}

int main(int argc, char **argv) {
    static const char *const names[] = {"malloc", "free", "calloc", "realloc", NULL};
    if (argc != 2) {
        fputs("usage: owner_helper LIBRARY\n", stderr);
        return 2;
    }
    for (const char *const *name = names; *name; name++) {
        if (defined_in(dlsym(RTLD_DEFAULT, *name), argv[1])) continue;
        fprintf(stderr, "%s does not take over %s\n", argv[1], *name);
        return 1;
    }
    if (blocks_come_from_glibc()) {
        fprintf(stderr, "%s leaves its blocks to glibc\n", argv[1]);
        return 1;
    }
    return 0;
}
