#include "base/warning.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/stderr.h"
#include <stdint.h>

#define GIVEN_PREFIX "_MMX_WARNED="

static char entry[256];
static struct mmx_text given; /* in `entry`, from the first warning on */

static uint32_t hash_of(const struct mmx_text *line) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < line->length; i++)
        hash = (hash ^ (unsigned char)line->bytes[i]) * 16777619U;
    return hash;
}

void mmx_warn(char *const *environment, const struct mmx_text *line) {
    if (!given.bytes) {
        const char *inherited = mmx_environment_find(environment, GIVEN_PREFIX);
        given = mmx_text_in(entry, sizeof entry);
        mmx_text_add(&given, GIVEN_PREFIX "%s", inherited ? inherited : "");
    }
    char buffer[sizeof "ffffffff."];
    struct mmx_text mark = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&mark, "%zx.", (size_t)hash_of(line));
    /* A warning that cannot be listed would be repeated by every child. */
    if (mmx_text_is_full(&given) || mmx_after_part(given.bytes, mark.bytes)) return;
    mmx_text_add(&given, "%s", mark.bytes);
    int descriptor = mmx_stderr_or_log();
    if (descriptor >= 0) mmx_file_write(descriptor, line);
}

void mmx_warnings_bequeath(void) {
    if (given.bytes) mmx_environment_put(GIVEN_PREFIX, entry);
}
