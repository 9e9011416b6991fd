#include "base/environment.h"
#include "base/private_memory.h"
#include <unistd.h>

/* The index of the entry, or else of the final NULL. */
static size_t position_of(char *const *environment, const char *prefix) {
    size_t index = 0;
    while (environment[index] && !mmx_after_prefix(environment[index], prefix)) index++;
    return index;
}

const char *mmx_environment_find(char *const *environment, const char *prefix) {
    const char *entry = environment ? environment[position_of(environment, prefix)] : NULL;
    return entry ? mmx_after_prefix(entry, prefix) : NULL;
}

void mmx_environment_put(const char *prefix, char *entry) {
    size_t index = environ ? position_of(environ, prefix) : 0;
    if (environ && environ[index]) {
        environ[index] = entry;
        return;
    }
    /* Code that looks for the auxiliary vector beyond the final NULL finds an empty one. */
    enum { ENTRY_AND_NULL = 2, EMPTY_AUXILIARY_VECTOR = 2 };
    char **longer =
        mmx_private_memory((index + ENTRY_AND_NULL + EMPTY_AUXILIARY_VECTOR) * sizeof *longer);
    if (!longer) return;
    for (size_t i = 0; i < index; i++) longer[i] = environ[i];
    longer[index] = entry;
    environ = longer;
}
