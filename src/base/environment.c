#include "base/environment.h"
#include "base/bits.h"
#include "base/os.h"
#include "base/private_memory.h"
#include <limits.h>
#include <sys/auxv.h>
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

/* Many a setproctitle clears all from argv[0] to the end of the last entry, so that must stay one
 * that the kernel made. */
static void put_at(size_t index, char *entry) {
    environ[index] = entry;
    if (environ[index + 1]) return;
    for (size_t i = index; i--;) {
        if (mmx_after_prefix(environ[i] + (*environ[i] == '_'), "MMX_")) continue;
        environ[index] = environ[i];
        environ[i] = entry;
        return;
    }
}

/* Another setproctitle clears as many bytes as the entries have, ours included, and so runs past
 * the kernel's strings, which end the stack. It needs something to land on. */
static void pad_stack(void) {
    static bool is_padded;
    const char *last_string =
        (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    if (is_padded || !last_string) return;
    is_padded = true;
    char *end = mmx_align_up(last_string + mmx_span_of(last_string).length + 1, mmx_page_bytes());
    (void)mmx_os_map(end, (size_t)2 * PATH_MAX, 1);
}

void mmx_environment_put(const char *prefix, char *entry) {
    pad_stack();
    size_t index = environ ? position_of(environ, prefix) : 0;
    if (environ && environ[index]) return put_at(index, entry);
    /* Code that looks for the auxiliary vector beyond the final NULL finds an empty one. */
    enum { ENTRY_AND_NULL = 2, EMPTY_AUXILIARY_VECTOR = 2 };
    char **longer =
        mmx_private_memory((index + ENTRY_AND_NULL + EMPTY_AUXILIARY_VECTOR) * sizeof *longer);
    if (!longer) return;
    for (size_t i = 0; i < index; i++) longer[i] = environ[i];
    environ = longer;
    put_at(index, entry);
}
