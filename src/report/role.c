#include "report/role.h"
#include "base/environment.h"
#include "base/process.h"
#include "base/settings.h"
#include <fnmatch.h>
#include <unistd.h>

/* The value is "<pid>:<start time>:". */
#define FIRST_PREFIX "_MMX_FIRST="

enum { ENTRY_BYTES = 64 };

bool mmx_role_claim_first(void) {
    static char entry[ENTRY_BYTES];
    char buffer[ENTRY_BYTES];
    struct mmx_text self = mmx_text_in(buffer, sizeof buffer);
    const char *first = mmx_environment_find(environ, FIRST_PREFIX);
    bool claimed = first && *first;

    /* The id alone rules out nearly every descendant, and saves it reading /proc. */
    mmx_text_add_decimal(&self, mmx_process_id(), 0);
    mmx_text_add_char(&self, ':');
    if (claimed && !mmx_after_prefix(first, self.bytes)) return false;
    mmx_process_add_start_time(&self);
    mmx_text_add_char(&self, ':');
    if (claimed) return mmx_after_prefix(first, self.bytes);

    struct mmx_text claim = mmx_text_in(entry, sizeof entry);
    mmx_text_add(&claim, FIRST_PREFIX "%s", self.bytes);
    mmx_environment_put(FIRST_PREFIX, entry);
    return true;
}

bool mmx_role_reports(bool is_first, const char *program) {
    if (mmx_settings.procs.who != MMX_PROCS_MATCHING)
        return is_first || mmx_settings.procs.who == MMX_PROCS_ALL;
    char buffer[MMX_PATTERN_BYTES];
    struct mmx_text pattern = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add_span(&pattern, mmx_settings.procs.pattern);
    return fnmatch(pattern.bytes, program, 0) == 0;
}
