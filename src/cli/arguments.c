#include "cli/command.h"
#include "cli/message.h"
#include "cli/settings.h"
#include <argp.h>

/* argp takes a small key for a letter. */
enum { FIRST_KEY = 0x100 };
enum { OWN_GROUP = 1, SETTINGS_GROUP };

struct parser {
    GArray *options; /* of cli_option */
    GArray *entries; /* of argp_option, for the same and for headings */
};

static int key_of(const struct parser *parser, guint index) {
    char letter = g_array_index(parser->options, struct cli_option, index).letter;
    return letter ? letter : FIRST_KEY + (int)index;
}

static void add_options(struct parser *parser, const struct cli_option *options, int group) {
    for (const struct cli_option *option = options; option && option->name; option++) {
        if (option->values) *option->values = g_ptr_array_new();
        g_array_append_val(parser->options, *option);
        struct argp_option entry = {.name = option->name,
                                    .key = key_of(parser, parser->options->len - 1),
                                    .arg = option->value_name,
                                    .doc = option->help,
                                    .group = group};
        g_array_append_val(parser->entries, entry);
    }
}

static void store(const struct cli_option *option, char *value) {
    if (value && !*value) cli_fail("--%s needs a value", option->name);
    if (option->flag)
        *option->flag = true;
    else if (option->values)
        g_ptr_array_add(*option->values, value);
    else if (*option->value)
        cli_fail("--%s is given twice", option->name);
    else
        *option->value = value;
}

static error_t on_key(int key, char *value, struct argp_state *state) {
    const struct parser *parser = state->input;
    if (key == 'h') argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    for (guint i = 0; parser && i < parser->options->len; i++) {
        if (key != key_of(parser, i)) continue;
        store(&g_array_index(parser->options, struct cli_option, i), value);
        return 0;
    }
    return ARGP_ERR_UNKNOWN;
}

char **cli_parse_arguments(const struct cli_command *command, int argc, char **argv) {
    argp_err_exit_status = command->trouble_status ? command->trouble_status : CLI_EXIT_TROUBLE;
    cli_fail_with_status(argp_err_exit_status);
    g_autoptr(GArray) options = g_array_new(false, false, sizeof(struct cli_option));
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(struct argp_option));
    struct parser parser = {options, entries};
    struct argp_option short_help = {.key = 'h', .flags = OPTION_HIDDEN};
    g_array_append_val(entries, short_help);
    add_options(&parser, command->options, OWN_GROUP);
    if (command->setting_default) {
        struct argp_option heading = {
            .doc = "Settings of the library, as its MMX_ variables (man libmmx):",
            .group = SETTINGS_GROUP};
        g_array_append_val(entries, heading);
        add_options(&parser, cli_setting_options(command), SETTINGS_GROUP);
    }

    g_autofree char *text =
        g_strdup_printf("%s.\v%s", command->summary, command->details ? command->details : "");
    struct argp argp = {.options = (struct argp_option *)entries->data,
                        .parser = on_key,
                        .args_doc = command->operands,
                        .doc = text};
    argv[0] = g_strconcat("mmx ", command->name, NULL);
    int first;
    argp_parse(&argp, argc, argv, command->setting_default ? ARGP_IN_ORDER : 0, &first, &parser);

    int count = argc - first;
    bool too_many = command->most_operands && count > command->most_operands;
    if (too_many || count < command->least_operands)
        cli_fail("too %s arguments; usage: %s [OPTION...] %s", too_many ? "many" : "few", argv[0],
                 command->operands);
    return argv + first;
}
