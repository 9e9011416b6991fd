#include "cli/settings.h"
#include "cli/message.h"

static const struct {
    const char *name, *default_value, *valid_values;
} rows[] = {
#define MMX_SETTING(name, field, initial, default_value, valid_values, help)                       \
    {#name, default_value, valid_values},
#include "base/settings.def"
#undef MMX_SETTING
};

static GPtrArray *given[MMX_SETTING_COUNT];

const char *cli_setting_option(enum mmx_setting setting) {
    g_autofree char *name = g_ascii_strdown(rows[setting].name, -1);
    return g_intern_string(g_strdelimit(name, "_", '-'));
}

const struct cli_option *cli_setting_options(const struct cli_command *command) {
    static struct cli_option options[MMX_SETTING_COUNT + 1];
    struct cli_option *option = options;
    for (enum mmx_setting setting = 0; setting < MMX_SETTING_COUNT; setting++) {
        const char *fallback = command->setting_default(setting, rows[setting].default_value);
        if (!fallback) continue;
        *option++ = (struct cli_option){
            .name = cli_setting_option(setting),
            .value_name = "VALUE",
            .help = g_strdup_printf("%s (default: %s)", rows[setting].valid_values, fallback),
            .values = &given[setting]};
    }
    return options;
}

const GPtrArray *cli_setting_values(enum mmx_setting setting) {
    return given[setting] && given[setting]->len ? given[setting] : NULL;
}

char *cli_setting_entry(enum mmx_setting setting, const char *value) {
    return g_strconcat(MMX_SETTING_PREFIX, rows[setting].name, "=", value, NULL);
}

char *cli_output_entry(const char *literal, const char *pattern) {
    g_autoptr(GString) value = g_string_new(literal);
    g_string_replace(value, "%", "%%", 0);
    return cli_setting_entry(MMX_SETTING_OUTPUT, g_string_append(value, pattern)->str);
}

struct mmx_settings cli_check_settings(char *const *entries, char **caution) {
    struct mmx_settings settings = mmx_settings; /* never read here, so the defaults */
    struct mmx_settings_draft draft = {.settings = &settings};
    if (caution) *caution = NULL;
    for (; *entries; entries++) {
        if (!g_str_has_prefix(*entries, MMX_SETTING_PREFIX)) continue;
        char line[MMX_LINE_BYTES];
        struct mmx_text warning = mmx_text_in(line, sizeof line);
        bool is_good = mmx_settings_parse(&draft, *entries, &warning);
        if (!warning.length) continue;
        const char *message = g_strchomp(line) + strlen("mmx: ");
        if (!is_good) cli_fail("%s", message);
        if (caution && !*caution) *caution = g_strdup(message);
    }
    return settings;
}
