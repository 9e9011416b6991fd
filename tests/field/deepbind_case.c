/* Users saw "invalid pointer" aborts from plugins loaded with RTLD_DEEPBIND, which bind straight
 * to glibc's malloc and free. Blocks must cross that boundary in both directions,
 * and the plugin must still prefer its own symbols (dropping the flag is no cure). */
#include "field/case.h"
#include "field/deepbind_plugin.h"
#include <dlfcn.h>

enum step { OWN_SYMBOLS, FREES_LIBC_BLOCK, FREES_HOST_BLOCK, HOST_FREES };

static char path[4096];

int whose_symbol(void) {
    return 'h';
}

static int child(long step) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    if (!handle) return 1;
    const struct plugin *plugin = dlsym(handle, "plugin");
    if (step == OWN_SYMBOLS) return plugin->call_whose_symbol() != 'p';

    for (long size = 40; size < 2 * MIB; size *= 30) {
        if (step == FREES_LIBC_BLOCK) {
            plugin->free_a_libc_block();
        } else if (step == FREES_HOST_BLOCK) {
            plugin->call_free(grab(size));
        } else {
            char *block = memset(need(plugin->call_malloc(size)), 0x5a, size);
            block = need(realloc(block, 2 * size));
            if (!all_equal(block, 0x5a, size)) return 1;
            free(block);
        }
    }
    return 0;
}

int main(void) {
    snprintf(path, sizeof path, "%s/field/.libs/deepbind_plugin.so", getenv("TEST_BUILD") ?: "..");
    require(access(path, R_OK) == 0, path);
    check(in_child(child, OWN_SYMBOLS) == 0, "plugin keeps its own symbols");
    check(in_child(child, FREES_LIBC_BLOCK) == 0, "plugin frees a libc block");
    check(in_child(child, FREES_HOST_BLOCK) == 0, "plugin frees a host block");
    check(in_child(child, HOST_FREES) == 0, "host frees a plugin block");
    return checks_verdict();
}
