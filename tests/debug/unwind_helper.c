/* unwind_helper SHAPE [PLUGIN...] - allocates under frames of some shape, twice, so that their
 * rules are remembered, and then frees the second block twice. */
#include "base/compiler.h"
#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void *volatile block;
static volatile size_t length = 100;
static char **plugins;

static MMX_NOINLINE void *innermost(void) {
    return block = malloc(1);
}

static MMX_NOINLINE void with_alloca(void) {
    volatile char *bytes = alloca(length);
    bytes[0] = (char)!innermost();
}

static MMX_NOINLINE void with_big_frame(void) {
    volatile char bytes[1000000];
    with_alloca();
    bytes[length] = 0;
    length += bytes[length];
}

static MMX_NOINLINE void with_realigned_frame(void) {
    _Alignas(256) volatile char aligned[256];
    volatile char *bytes = alloca(length);
    aligned[length] = bytes[0] = (char)!innermost();
    length += aligned[length];
}

static int compare(const void *a, const void *b) {
    return innermost() && a < b;
}

static MMX_NOINLINE void with_libc(void) {
    char pair[2] = {0};
    qsort(pair, 2, 1, compare);
}

static void on_signal(int number) {
    (void)number;
    length += !innermost();
}

static MMX_NOINLINE void with_signal(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    length += raise(SIGUSR1);
}

/* Each is loaded where the one before was. */
static MMX_NOINLINE void with_plugin(void) {
    static void *plugin;
    if (plugin) dlclose(plugin);
    plugin = dlopen(*plugins++, RTLD_NOW);
    void *(*call_through)(void *(*)(void)) = dlsym(plugin, "call_through");
    length += !call_through(innermost);
}

#define ROW(function)                                                                              \
    { #function, function }
static const struct {
    const char *name;
    void (*allocate)(void);
} shapes[] = {ROW(with_alloca), ROW(with_big_frame), ROW(with_realigned_frame),
              ROW(with_libc),   ROW(with_signal),    ROW(with_plugin)};

int main(int argc, char **argv) {
    plugins = argv + 2;
    for (size_t i = 0; argc > 1 && i < 2 * MMX_COUNT(shapes); i++)
        if (strcmp(argv[1], shapes[i / 2].name) == 0) shapes[i / 2].allocate();
    free(block);
    free(block);
    return 0;
}
