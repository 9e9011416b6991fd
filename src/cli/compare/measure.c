#include "cli/child.h"
#include "cli/collect.h"
#include "cli/compare/comparison.h"
#include "cli/compare/progress.h"
#include "cli/message.h"
#include "cli/preload.h"
#include "cli/reports/processes.h"
#include "cli/reports/restore.h"
#include "cli/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unless told, a run may take this much longer than the very first. */
enum { PATIENCE_FACTOR = 20, PATIENCE_SECONDS = 10 };
enum { LAST_WORDS_BYTES = 1000, STREAM_COUNT = 3 };

static _Noreturn void fail_with(const char *action, const char *subject, const char *reason) {
    cli_progress_clear();
    cli_fail("cannot %s %s: %s", action, subject, reason);
}

/* Above the standard three, even if mmx was started without one of them. */
static int open_stream(const char *path, int flags) {
    int lowest = open(path, flags, 0666);
    int descriptor = lowest < 0 ? -1 : fcntl(lowest, F_DUPFD_CLOEXEC, STREAM_COUNT);
    if (descriptor < 0) fail_with("open", path, g_strerror(errno));
    close(lowest);
    return descriptor;
}

/* A file and not a pipe, so that mmx sleeps while the command is timed. */
static int open_capture(const char *kept_path) {
    if (kept_path) return open_stream(kept_path, O_RDWR | O_CREAT | O_TRUNC);
    g_autofree char *path = g_build_filename(cli_scratch_folder(), "capture", NULL);
    int descriptor = open_stream(path, O_RDWR | O_CREAT | O_EXCL);
    unlink(path);
    return descriptor;
}

static char *digest_of(int descriptor) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    guchar bytes[16 * BUFSIZ];
    for (off_t at = 0, got; (got = pread(descriptor, bytes, sizeof bytes, at)) > 0; at += got)
        g_checksum_update(sum, bytes, got);
    return g_strdup(g_checksum_get_string(sum));
}

static char *last_line_of(int descriptor) {
    char tail[LAST_WORDS_BYTES + 1] = "";
    off_t start = MAX(lseek(descriptor, 0, SEEK_END) - LAST_WORDS_BYTES, 0);
    if (pread(descriptor, tail, LAST_WORDS_BYTES, start) < 0) return g_strdup("");
    const char *line_end = strrchr(g_strchomp(tail), '\n');
    return g_strdup(line_end ? line_end + 1 : tail);
}

/* Whether it ended in time. `child` may be 0, to pause. */
static bool await(pid_t child, double seconds, struct cli_ending *ending) {
    siginfo_t signal;
    enum cli_event event = cli_child_await(child, seconds, ending, &signal);
    if (event == CLI_ENDED) return true;
    if (child) {
        kill(-child, SIGKILL);
        waitpid(child, &ending->status, 0);
    }
    if (event == CLI_TIMED_OUT) return false;
    cli_progress_clear();
    cli_scratch_remove();
    cli_die_of(signal.si_signo);
}

static char *describe_status(int status) {
    if (WIFEXITED(status)) return g_strdup_printf("exit status %d", WEXITSTATUS(status));
    g_autofree char *name = cli_signal_name(WTERMSIG(status));
    return g_strconcat("killed by ", name, NULL);
}

struct attempt {
    struct cli_trial trial;
    char *failure; /* NULL if it ended as the reference does */
    char *last_words;
};

static const struct cli_trial *first_trial(const struct cli_comparison *comparison) {
    const GArray *runs = comparison->results[0].runs;
    return runs->len ? &g_array_index(runs, struct cli_trial, 0) : NULL;
}

static double time_limit(const struct cli_comparison *comparison) {
    const struct cli_trial *first = first_trial(comparison);
    if (comparison->method.timeout_seconds >= 0) return comparison->method.timeout_seconds;
    return first ? PATIENCE_FACTOR * first->seconds + PATIENCE_SECONDS : 0;
}

static bool is_expected(const struct cli_comparison *comparison, int status) {
    const struct cli_trial *first = first_trial(comparison);
    if (first) return status == first->status;
    return status == 0 || (comparison->method.ignores_failure && WIFEXITED(status));
}

static struct attempt attempt(const struct cli_comparison *comparison, char **environment,
                              char *kept_path) {
    int streams[STREAM_COUNT] = {open_stream(comparison->method.input_path, O_RDONLY),
                                 open_capture(kept_path), open_capture(NULL)};
    struct cli_ending ending = {0};
    gint64 start_us = g_get_monotonic_time();
    pid_t child = cli_child_start(&(struct cli_launch){comparison->command, environment, streams});
    const char *program = comparison->command[0];
    if (child < 0) fail_with("run", program, cli_start_problem(program, errno));
    bool is_in_time = await(child, time_limit(comparison), &ending);
    double seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;

    struct attempt attempt = {.trial = {seconds, (double)ending.usage.ru_maxrss * MMX_KIB,
                                        ending.status, NULL, kept_path}};
    if (!is_in_time)
        attempt.failure = g_strdup_printf("stopped after %.1f s (--timeout)", seconds);
    else if (!is_expected(comparison, ending.status))
        attempt.failure = describe_status(ending.status);
    if (attempt.failure)
        attempt.last_words = last_line_of(streams[STDERR_FILENO]);
    else if (!comparison->method.ignores_output)
        attempt.trial.digest = digest_of(streams[STDOUT_FILENO]);
    for (int i = 0; i < STREAM_COUNT; i++) close(streams[i]);
    return attempt;
}

static char *path_to_keep(const struct cli_comparison *comparison,
                          const struct cli_result *result) {
    if (!comparison->method.keep_folder) return NULL;
    g_autofree char *name = g_strdelimit(g_strdup(result->candidate->name), " /", '_');
    return g_strdup_printf("%s/%td-%s.%u.out", comparison->method.keep_folder,
                           result - comparison->results + 1, name, result->runs->len + 1);
}

static void time_once(const struct cli_comparison *comparison, struct cli_result *result) {
    g_auto(GStrv) environment = cli_candidate_environment(result->candidate);
    struct attempt made = attempt(comparison, environment, path_to_keep(comparison, result));
    result->failure = made.failure;
    result->last_words = made.last_words;
    if (!made.failure) g_array_append_val(result->runs, made.trial);
    if (!made.failure || first_trial(comparison)) return;
    cli_progress_clear();
    if (*made.last_words) cli_warn("%s said: %s", comparison->command[0], made.last_words);
    cli_fail("the command fails under %s: %s%s", result->candidate->name, made.failure,
             WIFEXITED(made.trial.status) ? " (if that is as it should be, add --ignore-failure)"
                                          : "");
}

/* The timed runs keep no statistics, so the storage for them is left out. */
static void keep_largest(json_t *report, void *context) {
    struct cli_result *result = context;
    const json_t *peak = json_object_get(report, "peak");
    struct mmx_parts parts;
    size_t total = 0, total_so_far = 0;
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++) {
        parts.bytes[part] = cli_part(peak, part);
        if (part == MMX_METADATA)
            parts.bytes[part] -= MIN(cli_number(peak, "statistics"), parts.bytes[part]);
        total += parts.bytes[part];
        total_so_far += result->parts.bytes[part];
    }
    if (total >= total_so_far) result->parts = parts;
    result->has_parts = true;
}

static void survey(const struct cli_comparison *comparison, struct cli_result *result) {
    g_auto(GStrv) environment = cli_candidate_environment(result->candidate);
    cli_environment_put(&environment, "MMX_STATS=full", true);
    cli_collect_prepare(&environment);
    struct attempt made = attempt(comparison, environment, NULL);
    cli_collect(keep_largest, result);
    if (!made.failure && result->has_parts) return;
    result->has_parts = false;
    cli_progress_clear();
    cli_warn("the run that measures the parts of %s gave none: %s", result->candidate->name,
             made.failure ? made.failure : "no process reported");
}

/* The surveys come last: reading reports makes mmx larger, and a child starts with its size. */
void cli_measure(struct cli_comparison *comparison) {
    const struct cli_method *method = &comparison->method;
    struct cli_result *results = comparison->results, *end = results + comparison->count;
    size_t done = 0, total = comparison->count * method->rounds * method->runs_in_a_row;
    for (struct cli_result *result = results; result < end; result++)
        total += result->candidate->has_parts;

    cli_signals_hold(CLI_FATAL_SIGNALS);
    for (unsigned round = 0; round < method->rounds; round++) {
        for (struct cli_result *result = results; result < end; result++) {
            if (method->pause_seconds > 0) await(0, method->pause_seconds, NULL);
            for (unsigned i = 0; i < method->runs_in_a_row; i++) {
                cli_progress_show(done++, total, result->candidate->name);
                if (!result->failure) time_once(comparison, result);
            }
        }
    }
    for (struct cli_result *result = results; result < end; result++) {
        if (!result->candidate->has_parts) continue;
        cli_progress_show(done++, total, result->candidate->name);
        if (!result->failure) survey(comparison, result);
    }
    cli_progress_clear();
    cli_scratch_remove();
    cli_signals_release();
}
