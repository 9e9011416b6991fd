#include "base/spelling.h"
#include "cli/command.h"
#include "cli/compare/takeover.h"
#include "cli/message.h"
#include <errno.h>
#include <stdio.h>

static const struct cli_command *const commands[] = {&cli_run, &cli_compare, &cli_view, &cli_diff,
                                                     &cli_check};

static void print_help(FILE *stream) {
    fputs("Usage: mmx COMMAND [OPTION...] [ARGUMENT...]\n"
          "Find out where a program's heap memory goes, and what would make it smaller.\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nFor example:\n"
          "  mmx run -o app.json -- ./app input.txt\n"
          "  mmx view app.json -o app.html\n"
          "  mmx compare -- ./app input.txt\n\n"
          "See `mmx COMMAND --help', `mmx --version' and `man mmx'.\n",
          stream);
}

static const struct cli_command *find_command(const char *name) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(name, commands[i]->name)) return commands[i];
        g_string_append_printf(names, "%s%s", i ? " " : "", commands[i]->name);
    }
    struct mmx_span nearest = mmx_spelling_nearest(mmx_span_of(name), names->str);
    if (nearest.length)
        cli_fail("unknown command '%s' (did you mean %.*s?)", name, (int)nearest.length,
                 nearest.start);
    g_autofree char *program = g_find_program_in_path(name);
    if (program) cli_fail("unknown command '%s' (did you mean mmx run -- %s?)", name, name);
    cli_fail("unknown command '%s'; there are: %s", name, names->str);
}

static int dispatch(int argc, char **argv) {
    if (!argc) {
        print_help(stderr);
        return CLI_EXIT_TROUBLE;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", NULL}, argv[0])) {
        puts("mmx (libmmx) " PACKAGE_VERSION);
        return 0;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "-?", "help", NULL}, argv[0])) {
        if (argc > 1) cli_parse_arguments(find_command(argv[1]), 2, (char *[]){"", "--help", NULL});
        print_help(stdout);
        return 0;
    }
    const struct cli_command *command = find_command(argv[0]);
    return command->main(cli_parse_arguments(command, argc, argv));
}

int main(int argc, char **argv) {
    if (argc == 3 && g_str_equal(argv[1], CLI_TAKEOVER_PROBE)) return cli_takeover_probe(argv[2]);
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write the output: %s", g_strerror(errno));
    return status;
}
