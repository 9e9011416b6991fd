#include "report/role.h"
#include "base/environment.h"
#include "base/process.h"
#include "base/settings.h"
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

/* The value is "<pid>:<start time>:". */
#define FIRST_PREFIX "_MMX_FIRST="

const char *mmx_role_program(void) {
    return program_invocation_short_name ? program_invocation_short_name : "";
}

const char *mmx_role_mark_of_first(void) {
    const char *mark = mmx_environment_find(environ, FIRST_PREFIX);
    return mark ? mark : "";
}

/* If this is the first process, `self` is left with its mark. */
static bool mark_if_first(struct mmx_text *self) {
    const char *first = mmx_role_mark_of_first();
    /* The id alone rules out nearly every descendant, and saves it reading /proc. */
    mmx_text_add(self, "%zu:", mmx_process_id());
    if (*first && !mmx_after_prefix(first, self->bytes)) return false;
    mmx_process_add_start_time(self);
    mmx_text_add_char(self, ':');
    return !*first || mmx_after_prefix(first, self->bytes);
}

bool mmx_role_is_first(void) {
    char buffer[MMX_ROLE_MARK_BYTES];
    struct mmx_text self = mmx_text_in(buffer, sizeof buffer);
    return mark_if_first(&self);
}

bool mmx_role_claim_first(void) {
    static char entry[sizeof FIRST_PREFIX + MMX_ROLE_MARK_BYTES];
    char buffer[MMX_ROLE_MARK_BYTES];
    struct mmx_text self = mmx_text_in(buffer, sizeof buffer);
    if (!mark_if_first(&self)) return false;
    struct mmx_text claim = mmx_text_in(entry, sizeof entry);
    mmx_text_add(&claim, FIRST_PREFIX "%s", self.bytes);
    mmx_environment_put(FIRST_PREFIX, entry);
    return true;
}

bool mmx_role_reports(bool is_first) {
    if (mmx_settings.procs.who != MMX_PROCS_MATCHING)
        return is_first || mmx_settings.procs.who == MMX_PROCS_ALL;
    char buffer[MMX_PATTERN_BYTES];
    struct mmx_text pattern = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add_span(&pattern, mmx_settings.procs.pattern);
    return fnmatch(pattern.bytes, mmx_role_program(), 0) == 0;
}
