#include "cli/child.h"
#include "cli/collect.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/preload.h"
#include "cli/reports/processes.h"
#include "cli/reports/restore.h"
#include "cli/run/leaks.h"
#include "cli/settings.h"
#include "cli/symbols.h"
#include "cli/terminal.h"
#include "cli/view/text.h"
#include "report/leaks.h"
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

/* As with env(1), so that a program's own 1 or 2 is not taken for ours. */
enum { EXIT_TROUBLE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char *output_path, *chosen_library;
static bool is_quiet;

static const char *own_default(enum mmx_setting setting) {
    static const char *const defaults[MMX_SETTING_COUNT] = {[MMX_SETTING_STATS] = "full",
                                                            [MMX_SETTING_PROCS] = "all",
                                                            [MMX_SETTING_PROFILE] = "64K",
                                                            [MMX_SETTING_CHECKPOINTS] = "on"};
    return defaults[setting];
}

static const char *setting_default(enum mmx_setting setting, const char *in_library) {
    if (setting == MMX_SETTING_OUTPUT || setting == MMX_SETTING_FORMAT) return NULL;
    return own_default(setting) ? own_default(setting) : in_library;
}

/* An option beats a variable, which beats our default. `settings` gets the first two. */
static char **make_environment(const char *library, struct mmx_settings *settings) {
    char **environment = cli_environment_with(library);
    for (enum mmx_setting setting = 0; setting < MMX_SETTING_COUNT; setting++) {
        const GPtrArray *given = cli_setting_values(setting);
        if (!given) continue;
        g_autofree char *entry = cli_setting_entry(setting, given->pdata[0]);
        if (given->len > 1)
            cli_fail("%s is given more values; to try several, use mmx compare", entry);
        cli_environment_put(&environment, entry, true);
    }
    *settings = cli_check_settings(environment, NULL);
    /* Most leaks are too small to be sampled. The debug strategy keeps every stack itself. */
    if (settings->leaks && settings->strategy != MMX_STRATEGY_DEBUG)
        cli_environment_put(&environment, "MMX_PROFILE=all", false);
    for (enum mmx_setting setting = 0; setting < MMX_SETTING_COUNT; setting++) {
        if (!own_default(setting)) continue;
        g_autofree char *entry = cli_setting_entry(setting, own_default(setting));
        cli_environment_put(&environment, entry, false);
    }
    /* mmx fails at the end instead, since one process's failure may stop the rest or be ignored. */
    if (settings->leaks == MMX_LEAKS_FAIL) cli_environment_put(&environment, "MMX_LEAKS=on", true);
    cli_collect_prepare(&environment);
    return environment;
}

/* The terminal signals the whole job, but hangs up only on the leader of the session. */
static bool is_only_ours(const siginfo_t *signal, pid_t child) {
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != child && signal->si_pid != getpid();
}

struct outcome {
    pid_t child;
    int status;
    bool child_reported, child_finished;
    size_t report_count, unfinished_count;
    GString *saved; /* one report to a line, if there is an output file */
    struct cli_gathering processes;
};

static void execute(char **command, char **environment, struct outcome *outcome) {
    outcome->child = cli_child_start(&(struct cli_launch){command, environment, NULL});
    if (outcome->child < 0) {
        cli_fail_with_status(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
        cli_fail("cannot run %s: %s", command[0], cli_start_problem(command[0], errno));
    }
    struct cli_ending ending;
    siginfo_t signal;
    while (cli_child_await(outcome->child, 0, &ending, &signal) != CLI_ENDED)
        if (is_only_ours(&signal, outcome->child)) kill(outcome->child, signal.si_signo);
    outcome->status = ending.status;
}

static int append_json(const char *bytes, size_t length, void *text) {
    g_string_append_len(text, bytes, (gssize)length);
    return 0;
}

static void take_report(json_t *report, void *context) {
    struct outcome *outcome = context;
    pid_t pid = (pid_t)cli_number(report, "pid");
    const char *reason = cli_string(report, "reason");
    bool is_final = g_str_equal(reason, "exit");
    /* The one from the very start says nothing about a program that went on to exit. */
    bool is_empty = pid == outcome->child && WIFEXITED(outcome->status) &&
                    g_str_equal(reason, "checkpoint") && cli_number(report, "number") == 1;
    outcome->report_count += !is_empty;
    if (pid == outcome->child) {
        outcome->child_reported = true;
        outcome->child_finished = is_final;
        if (WIFSIGNALED(outcome->status) && !is_final)
            json_object_set_new(report, "killed_by", json_integer(WTERMSIG(outcome->status)));
    } else if (g_str_equal(reason, "checkpoint")) {
        outcome->unfinished_count++;
    }
    if (is_empty) return;
    if (output_path) {
        cli_add_symbols(report);
        json_dump_callback(report, append_json, outcome->saved, JSON_COMPACT);
        g_string_append_c(outcome->saved, '\n');
    }
    cli_gather(report, &outcome->processes);
}

static void explain_gaps(const struct outcome *outcome, const char *program) {
    if (outcome->child_reported && !outcome->child_finished && WIFEXITED(outcome->status))
        cli_warn("%s gave no report at exit: it may have become a static or set-user-ID program, "
                 "cleared its environment, changed its user or root, or bypassed exit()",
                 program);
    if (outcome->unfinished_count)
        cli_warn("descendants that were killed or still run, and so have only their last "
                 "snapshot in the report: %zu",
                 outcome->unfinished_count);
}

static _Noreturn void explain_silence(const struct outcome *outcome,
                                      const struct mmx_settings *settings, const char *program,
                                      const char *library) {
    explain_gaps(outcome, program);
    if (outcome->child_reported) cli_fail("no report");
    if (settings->procs.who == MMX_PROCS_MATCHING)
        cli_fail("no report: no program whose name matches '%.*s' reported",
                 (int)settings->procs.pattern.length, settings->procs.pattern.start);
    if (WIFSIGNALED(outcome->status))
        cli_fail("no report: %s was killed by %s before it wrote one", program,
                 cli_signal_name(WTERMSIG(outcome->status)));
    cli_fail("no report: %s exited with %d, and did not load %s or could not write in %s", program,
             WEXITSTATUS(outcome->status), library, g_get_tmp_dir());
}

static void print_reports(const json_t *ranked, bool is_one_line) {
    json_t *largest = json_array_get(ranked, 0);
    if (!is_one_line) cli_add_symbols(largest);
    g_autofree char *text = is_one_line ? cli_report_line(largest) : cli_view_summary(ranked);
    fputs(text, stderr);
}

static void check_output_path(char **command, const char *library) {
    if (cli_names_page(output_path))
        cli_fail("-o saves JSON; mmx view REPORT -o %s makes a page of that", output_path);
    g_autofree char *entry = cli_output_entry(output_path, "");
    if (cli_check_settings((char *[]){entry, NULL}, NULL).format >= MMX_FORMAT_PROMETHEUS)
        cli_fail("-o saves JSON; for that format, use LD_PRELOAD=%s %s", library, entry);
    g_autofree char *program = g_find_program_in_path(command[0]);
    cli_protect_file(output_path, program);
    cli_protect_file(output_path, library);
    cli_require_writable(output_path, command);
}

static int run(char **command) {
    g_autofree char *library = cli_find_library(chosen_library);
    if (output_path) check_output_path(command, library);
    g_autofree char *obstacle = cli_preload_obstacle(command[0]);
    /* A static launcher may yet start programs that can be watched. */
    if (obstacle && !cli_setting_values(MMX_SETTING_PROCS))
        cli_fail("%s, so it cannot use libmmx; to watch only what it starts, add --procs all",
                 obstacle);

    cli_signals_hold(CLI_ALL_SIGNALS);
    struct mmx_settings settings;
    g_auto(GStrv) environment = make_environment(library, &settings);
    if (settings.stats == MMX_STATS_OFF)
        cli_fail("with MMX_STATS=off there would be nothing to report");
    if (g_getenv("MMX_OUTPUT") || g_getenv("MMX_FORMAT"))
        cli_warn("MMX_OUTPUT and MMX_FORMAT have no effect here; use -o FILE");

    g_autoptr(GString) saved = g_string_new(NULL);
    struct outcome outcome = {.saved = saved,
                              .processes = cli_start_gathering(NULL, (struct cli_filter){0})};
    execute(command, environment, &outcome);
    cli_collect(take_report, &outcome);
    if (!outcome.report_count) explain_silence(&outcome, &settings, command[0], library);

    g_autofree char *problem =
        output_path ? cli_try_write_file(output_path, saved->str, saved->len) : NULL;
    const json_t *ranked = cli_rank_processes(&outcome.processes);
    bool is_unscanned = outcome.child_reported && !outcome.child_finished;
    bool fails_for_leaks =
        settings.leaks == MMX_LEAKS_FAIL && (is_unscanned || cli_any_may_leak(ranked));
    if (!is_quiet) print_reports(ranked, settings.stats == MMX_STATS_LINE);
    if (!is_quiet || fails_for_leaks)
        cli_warn_of_leaks(ranked, is_quiet ? NULL : json_array_get(ranked, 0));
    explain_gaps(&outcome, command[0]);
    if (problem) cli_fail("%s", problem);
    if (WIFSIGNALED(outcome.status)) cli_die_of(WTERMSIG(outcome.status));
    return !outcome.status && fails_for_leaks ? MMX_LEAKS_EXIT_STATUS : WEXITSTATUS(outcome.status);
}

const struct cli_command cli_run = {
    .name = "run",
    .summary = "Run a command on libmmx, and report where its memory went",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .details = "The report covers every process of the command, and goes to stderr when it ends. "
               "Input, output, signals and the exit status pass through. If mmx itself fails, as "
               "when there is no report, it exits with 125.",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "Save the reports as JSON, for view, diff and check",
             .value = &output_path},
            {"quiet", 'q', NULL, "Print no report", .flag = &is_quiet},
            {"library", 0, "FILE", "Use this libmmx.so", .value = &chosen_library},
            {0}},
    .least_operands = 1,
    .setting_default = setting_default,
    .trouble_status = EXIT_TROUBLE,
    .main = run,
};
