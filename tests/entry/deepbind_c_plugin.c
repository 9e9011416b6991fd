/* Not linked with -z now, so that RTLD_LAZY takes effect. */
#include "entry/deepbind_plugins.h"
#include <stdlib.h>
#include <string.h>

char *plugin_trade(char *text) {
    size_t size = strlen(text) + 1;
    char *from_libc = strdup(text), *copy = malloc(size);
    if (!from_libc || !copy) abort();
    memcpy(copy, from_libc, size);
    free(from_libc);
    free(text);
    return copy;
}
