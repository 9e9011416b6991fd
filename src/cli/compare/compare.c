#include "cli/command.h"
#include "cli/compare/comparison.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/preload.h"
#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_ROUNDS = 5, COUNT_MAX = 10000, SECONDS_MAX = 1000000, EXIT_FLAGGED = 1 };

static struct cli_wishes wishes;
static struct cli_method method;
static const char *json_path, *rounds, *repeat, *pause_seconds, *timeout_seconds;
static bool prints_json;

/* Only the settings that shape the heap. */
static const char *setting_default(enum mmx_setting setting, const char *in_library) {
    switch (setting) {
    case MMX_SETTING_LEAKS:
    case MMX_SETTING_STATS:
    case MMX_SETTING_PROCS:
    case MMX_SETTING_OUTPUT:
    case MMX_SETTING_FORMAT:
    case MMX_SETTING_PROFILE:
    case MMX_SETTING_SIGNAL:
    case MMX_SETTING_INTERVAL:
    case MMX_SETTING_CHECKPOINTS:
    case MMX_SETTING_STRICT:
    case MMX_SETTING_VERBOSE:
        return NULL;
    default:
        return in_library;
    }
}

static unsigned read_count(const char *option, const char *typed, unsigned fallback) {
    guint64 count = fallback;
    if (typed && !g_ascii_string_to_unsigned(typed, 10, 1, COUNT_MAX, &count, NULL))
        cli_fail("bad --%s=%s: expected a whole number from 1 to %d", option, typed, COUNT_MAX);
    return (unsigned)count;
}

static double read_seconds(const char *option, const char *typed, double fallback) {
    if (!typed) return fallback;
    char *unit;
    double seconds = g_ascii_strtod(typed, &unit);
    bool is_in_range = seconds >= 0 && seconds <= SECONDS_MAX;
    if (unit == typed || (*unit && !g_str_equal(unit, "s")) || !is_in_range)
        cli_fail("bad --%s=%s: expected seconds, from 0 to %d", option, typed, SECONDS_MAX);
    return seconds;
}

/* Every run needs the same input, and only a file can be read again. */
static const char *choose_input(const char *path) {
    struct stat status;
    if (path) {
        if (stat(path, &status) != 0) cli_fail("cannot read %s: %s", path, g_strerror(errno));
        if (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode)) return path;
        cli_fail("--input needs a file that each run can read anew, which %s is not", path);
    }
    if (fstat(STDIN_FILENO, &status) != 0) return "/dev/null";
    return S_ISREG(status.st_mode) ? "/proc/self/fd/0" : "/dev/null";
}

/* Returns whether it warned. An idle pipe is no mistake: CI jobs and ssh leave one on stdin. */
static bool warn_of_piped_input(void) {
    struct stat status;
    struct pollfd waiting = {.fd = STDIN_FILENO, .events = POLLIN};
    bool has_input = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
                     poll(&waiting, 1, 0) > 0 && waiting.revents & POLLIN;
    if (has_input) cli_warn("the command gets no input from a pipe; use --input FILE");
    return has_input;
}

static void prepare_method(void) {
    method.rounds = read_count("runs", rounds, DEFAULT_ROUNDS);
    method.runs_in_a_row = read_count("repeat", repeat, 1);
    method.pause_seconds = read_seconds("pause", pause_seconds, 0);
    method.timeout_seconds = read_seconds("timeout", timeout_seconds, -1);
    method.input_path = choose_input(method.input_path);
    if (method.keep_folder && g_mkdir_with_parents(method.keep_folder, ACCESSPERMS) != 0)
        cli_fail("cannot make the folder %s: %s", method.keep_folder, g_strerror(errno));
    if (method.denies_huge_pages && prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L) != 0)
        cli_fail("cannot disable huge pages: %s", g_strerror(errno));
}

static int compare(char **command) {
    g_autofree char *program = g_find_program_in_path(command[0]);
    cli_protect_file(json_path, program);
    cli_protect_file(json_path, method.input_path);
    if (json_path) cli_require_writable(json_path, command);
    g_autofree char *obstacle = cli_preload_obstacle(command[0]);
    if (obstacle) cli_fail("%s, so every candidate would be the same", obstacle);
    const char *preloaded = g_getenv("LD_PRELOAD");
    if (preloaded && *preloaded)
        cli_warn("every candidate, system too, inherits LD_PRELOAD=%s", preloaded);
    bool watches_pipe = !method.input_path && !warn_of_piped_input();
    prepare_method();

    g_autoptr(GArray) candidates = cli_choose_candidates(&wishes);
    g_autofree struct cli_result *results = g_new0(struct cli_result, candidates->len);
    for (guint i = 0; i < candidates->len; i++) {
        results[i].candidate = &g_array_index(candidates, struct cli_candidate, i);
        cli_protect_file(json_path, results[i].candidate->library);
        results[i].runs = g_array_new(false, false, sizeof(struct cli_trial));
    }
    struct cli_comparison comparison = {
        .command = command, .method = method, .results = results, .count = candidates->len};
    cli_measure(&comparison);
    if (watches_pipe) warn_of_piped_input(); /* its writer may have been slow to start */
    cli_judge(&comparison);

    if (prints_json || g_strcmp0(json_path, "-") == 0)
        cli_save_comparison(&comparison, "-");
    else
        cli_print_comparison(&comparison);
    if (json_path && !g_str_equal(json_path, "-")) cli_save_comparison(&comparison, json_path);
    for (guint i = 0; i < candidates->len; i++)
        if (!cli_is_sound(&results[i])) return EXIT_FLAGGED;
    return 0;
}

static const struct cli_option options[] = {
    {"with", 'w', "LIBRARY,...",
     "Other allocators: system, glibc, jemalloc, tcmalloc, mimalloc or a file",
     .values = &wishes.with},
    {"candidate", 'c', "NAME=LIBRARY[,VAR=VALUE...]",
     "A candidate with variables of its own; LIBRARY is mmx, or as for --with",
     .values = &wishes.named},
    {"runs", 'n', "N", "Turns for each candidate (default: 5)", .value = &rounds},
    {"repeat", 0, "N", "Runs in a row at each turn (default: 1)", .value = &repeat},
    {"best", 0, NULL, "Take the best time, not the median", .flag = &method.takes_best_time},
    {"pause", 0, "SECONDS", "Idle before each turn", .value = &pause_seconds},
    {"timeout", 0, "SECONDS",
     "Stop a longer run; 0 for never (default: 20 times the first run, plus 10)",
     .value = &timeout_seconds},
    {"no-huge-pages", 0, NULL, "Deny them to every candidate", .flag = &method.denies_huge_pages},
    {"input", 'i', "FILE", "The standard input of each run", .value = &method.input_path},
    {"keep-output", 0, "FOLDER", "Save the standard output of each run",
     .value = &method.keep_folder},
    {"ignore-output", 0, NULL, "Do not compare the output", .flag = &method.ignores_output},
    {"ignore-failure", 0, NULL, "Accept an exit status other than 0, if it is always the same",
     .flag = &method.ignores_failure},
    {"json", 0, NULL, "Print JSON instead of the table", .flag = &prints_json},
    {"output", 'o', "FILE", "Save the result as JSON", .value = &json_path},
    {"library", 0, "FILE", "Use this libmmx.so", .value = &wishes.libmmx},
    {0},
};

const struct cli_command cli_compare = {
    .name = "compare",
    .summary = "Time a command under several allocators and settings",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .details =
        "A setting takes a list, as in --step 16,12.5%, and every combination is tried. With "
        "no candidates given, mmx tries the allocators that are installed, and libmmx with "
        "a few settings. The command runs many times, and its output is not shown. Exits "
        "with 1 if a candidate fails or changes the output, and 2 if mmx cannot compare.",
    .options = options,
    .least_operands = 1,
    .setting_default = setting_default,
    .main = compare,
};
