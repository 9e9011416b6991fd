/* A program may use the heap before libmmx's constructor has run, and so before the settings are
 * read. Those blocks must stay valid, and be resized and freed later, whatever the settings then
 * choose. The 40 thread keys made first push any key of the allocator's to where
 * pthread_setspecific allocates, and the fork handlers run inside the allocator's own. */
#include "field/restart.h"
#include "field/workload.h"
#include <dlfcn.h>

enum { COPIES = 4 };
static const long sizes[] = {1, 24, 100, 1000, 5000, 70000, 600 * KIB, 5 * MIB};
static char *early[COPIES][COUNT(sizes)];
static pthread_key_t keys[40];

static void allocate_around_fork(void) {
    use_every_size(MIB);
}

/* glibc passes main's arguments. */
static void start_early(int argc) {
    if (argc == 1) return;
    for (long i = 0; i < COUNT(keys); i++) pthread_key_create(&keys[i], free);
    pthread_atfork(allocate_around_fork, allocate_around_fork, allocate_around_fork);
    for (long copy = 0; copy < COPIES; copy++)
        for (long i = 0; i < COUNT(sizes); i++)
            early[copy][i] = memset(grab(sizes[i]), 0x5a, sizes[i]);
    use_every_size(MIB); /* leaves cached blocks of the default alignment */
}
__attribute__((used, section(".preinit_array"))) static void (*const hook)(int) = start_early;

static void *free_copy(void *copy) {
    for (long i = 0; i < COUNT(sizes); i++) free(early[(long)copy][i]);
    for (long i = 0; i < COUNT(keys); i++) pthread_setspecific(keys[i], grab(100));
    return NULL;
}

static int go_on(long align) {
    const int *came_first = dlsym(RTLD_DEFAULT, "plugin_came_first");
    require(early[0][0] && came_first && *came_first, "a plugin linked with -z initfirst");
    free_copy((void *)0);
    pthread_join(start_thread(free_copy, 1), NULL);
    for (long size = 16; size < MIB; size += 1 + size / 8)
        if ((uintptr_t)sink(grab(size)) % align) FAIL("a new block is not aligned to %ld", align);
    for (long i = 0; i < COUNT(sizes); i++) {
        long size = sizes[i];
        if (malloc_usable_size(early[2][i]) < (size_t)size) FAIL("an early block shrank");
        early[2][i] = need(realloc(early[2][i], 2 * size));
        if (!all_equal(early[2][i], 0x5a, size)) FAIL("an early block lost its contents");
    }
    if (in_child(use_heap, MIB)) FAIL("a forked child hung or crashed");
    free_copy((void *)2); /* the last copy is left for the exit report */
    malloc_trim(0);
    return 0;
}

/* Only the last object loaded with -z initfirst keeps that privilege. This preloads the plugin
 * into later restarts, so that .preinit_array runs before libmmx's constructor. */
static void displace_first_constructor(void) {
    char preload[8192];
    snprintf(preload, sizeof preload, "%s %s/field/.libs/initfirst_plugin.so",
             getenv("LD_PRELOAD") ?: "", getenv("TEST_BUILD") ?: "..");
    require(setenv("LD_PRELOAD", preload, 1) == 0, "setenv");
}

int main(int argc, char **argv) {
    if (argc > 1) return go_on(strtol(argv[1], NULL, 10));
    displace_first_constructor();
    check(restart("16", NULL, NULL) == 0, "default settings");
    check(restart("16", "MMX_STRATEGY=bump", NULL) == 0, "MMX_STRATEGY=bump");
    check(restart("64", "MMX_ALIGN=64", NULL) == 0, "MMX_ALIGN=64");
    check(restart("16", "MMX_STEP=25%", "MMX_SMALL_MAX=8K") == 0, "other size classes");
    return checks_verdict();
}
