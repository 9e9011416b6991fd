/* settings_parse.h - turns the text of one variable into a setting, or into a warning. Keeps no
 * state and prints nothing. */
#ifndef MMX_SETTINGS_PARSE_H
#define MMX_SETTINGS_PARSE_H
#include "base/settings.h"
#include "base/text.h"

#define MMX_SETTING_PREFIX "MMX_"

enum mmx_setting {
#define MMX_SETTING(name, ...) MMX_SETTING_##name,
#include "base/settings.def"
#undef MMX_SETTING
    MMX_SETTING_COUNT
};

/* The settings so far, and the text that each came from: empty if it still has its default. */
struct mmx_settings_draft {
    struct mmx_settings *settings;
    struct mmx_span typed[MMX_SETTING_COUNT];
};

/* Applies one "NAME=value" whose name starts with the prefix, in either case. If it is bad, changes
 * nothing and returns false. May add a line to `warning`, also for a value that it accepts. */
bool mmx_settings_parse(struct mmx_settings_draft *draft, const char *entry,
                        struct mmx_text *warning);

/* Adds " NAME=value" for every setting. */
void mmx_settings_describe(const struct mmx_settings_draft *draft, struct mmx_text *text);

#endif
