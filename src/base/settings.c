#include "base/settings.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/process.h"
#include "base/settings_parse.h"
#include "base/warning.h"
#include <sys/auxv.h>
#include <unistd.h>

enum { STRICT_EXIT_STATUS = 2 };

struct mmx_settings mmx_settings = {
#define MMX_SETTING(name, field, initial, ...) .field = initial, /* NOLINT: may be in braces */
#include "base/settings.def"
#undef MMX_SETTING
    .cache_is_automatic = true,
};

void mmx_settings_stop_if_strict(void) {
    if (!mmx_settings.strict) return;
    char buffer[64];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: stopping, because a setting is bad and MMX_STRICT is on\n");
    mmx_file_write_last(STDERR_FILENO, &line);
    mmx_process_exit(STRICT_EXIT_STATUS);
}

static MMX_COLD void announce(const struct mmx_settings_draft *draft) {
    char buffer[2 * MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: libmmx %s in pid %zu:", PACKAGE_VERSION, mmx_process_id());
    mmx_settings_describe(draft, &line);
    line.length -= mmx_text_is_full(&line);
    mmx_text_add_char(&line, '\n');
    mmx_file_write(STDERR_FILENO, &line);
}

/* Lower case too, so that "mmx_stats" gets a warning. */
static bool has_prefix(const char *entry) {
    return mmx_after_prefix(entry, MMX_SETTING_PREFIX) || mmx_after_prefix(entry, "mmx_");
}

/* Unless told, the user would take a run that looked for nothing for one that found nothing. */
static const char *find_conflict(void) {
    if (mmx_settings.guard_every && mmx_settings.strategy != MMX_STRATEGY_DEBUG)
        return "MMX_GUARD has no effect without MMX_STRATEGY=debug";
    if (mmx_settings.format >= MMX_FORMAT_PPROF && !mmx_settings.profile_bytes)
        return "with MMX_PROFILE=off, a pprof or folded report is empty";
    return NULL;
}

static bool settings_agree(char *const *environment) {
    const char *conflict = find_conflict();
    if (!conflict) return true;
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: %s\n", conflict);
    mmx_warn(environment, &line);
    return false;
}

static MMX_COLD void read_all(char *const *environment) {
    struct mmx_settings_draft draft = {.settings = &mmx_settings};
    bool all_good = true;
    for (char *const *entry = environment; *entry; entry++) {
        if (!has_prefix(*entry)) continue;
        char buffer[MMX_LINE_BYTES];
        struct mmx_text warning = mmx_text_in(buffer, sizeof buffer);
        all_good &= mmx_settings_parse(&draft, *entry, &warning);
        if (warning.length) mmx_warn(environment, &warning);
    }
    all_good &= settings_agree(environment);
    if (!all_good) mmx_settings_stop_if_strict();
    if (mmx_settings.verbose) announce(&draft);
}

void mmx_settings_read(char *const *environment) {
    static bool done;
    if (done || !environment) return;
    done = true;
    if (getauxval(AT_SECURE)) {
        /* A privileged program tells its caller nothing, and trusts no inherited variable. */
        mmx_settings.stats = MMX_STATS_OFF;
        return;
    }
    char *const *entry = environment;
    while (*entry && !has_prefix(*entry)) entry++;
    if (*entry) read_all(environment);
}
