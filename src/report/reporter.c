#include "report/reporter.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/private_memory.h"
#include "report/formats/formats.h"
#include "report/output.h"
#include "report/role.h"
#include "report/watch.h"
#include "space/pages.h"

/* A report that is under way in another thread gets this long to finish. */
enum { WAIT_MS = 2, WAITS_MAX = 1500 };
/* Checkpoints grow apart, so that together they cost a small multiple of the last one. */
enum { CHECKPOINT_STEP = 8, CHECKPOINT_MIN_BYTES = 1 << 20, CHECKPOINT_MIN_MS = 250 };
/* One with many stacks is dear. The next waits for growth of this many times its text, or for the
 * heap to double. */
enum { CHECKPOINT_TEXTS = 8 };
/* Enough for a profile's tables and a text that has been enlarged twice. */
#define SPARE_BYTES (6 * MMX_MIB)

/* Not on a stack, since the reporting thread's may be tiny. */
struct reporter {
    size_t due_pid; /* 0 if no report is due. A vfork child shares this, but has another id. */
    bool is_first;
    size_t checkpoint_bytes, checkpoint_ms; /* reaching either calls for the next; any thread */
    size_t last_text_bytes;                 /* of a report, as a measure of the next one's cost */
    bool is_busy; /* guards the rest; setting it acquires, and clearing it releases */
    void *spare;  /* untouched addresses, for a report after the program has used up the rest */
    struct mmx_report report;
    struct mmx_profile profile;
    char program[NAME_MAX + 1]; /* a copy, since servers overwrite their arguments */
    char text[4 * MMX_KIB];     /* most reports need no more */
    char host[HOST_NAME_MAX + 1];
    char command[32 * MMX_KIB];
    struct mmx_account_line accounts[MMX_ACCOUNT_LINES_MAX];
    struct mmx_leaks leaks;
};

/* NULL in a process that never meant to report. Where nothing sets it, GCC warns of dead code. */
static __attribute__((used)) struct reporter *reporter;
static MMX_THREAD_LOCAL bool is_reporting;
mmx_leak_finder *mmx_report_leak_finder;

bool mmx_report_is_due(void) {
    size_t pid = reporter ? mmx_peek(reporter->due_pid) : 0;
    return pid && pid == mmx_process_id();
}

static void write_report(struct mmx_text *text, const struct mmx_report *report,
                         enum mmx_format format) {
    const struct mmx_history *history = &report->history;
    switch (format) {
    case MMX_FORMAT_TEXT:
        return mmx_write_text(text, report);
    case MMX_FORMAT_JSON:
        return mmx_write_json(text, report);
    case MMX_FORMAT_PROMETHEUS:
        return mmx_write_prometheus(text, report);
    case MMX_FORMAT_PPROF:
        return mmx_write_pprof(text, report, history->peak);
    case MMX_FORMAT_PPROF_EXIT:
        return mmx_write_pprof(text, report, history->last);
    case MMX_FORMAT_FOLDED:
        return mmx_write_folded(text, report, history->peak);
    case MMX_FORMAT_FOLDED_EXIT:
        return mmx_write_folded(text, report, history->last);
    }
}

/* True if there is more room now. */
static bool give_up_spare(void) {
    void *spare = reporter->spare;
    reporter->spare = NULL;
    if (spare) mmx_os_unmap(spare, SPARE_BYTES);
    return spare;
}

static bool open_profile(void) {
    return mmx_profile_open(&reporter->profile) ||
           (give_up_spare() && mmx_profile_open(&reporter->profile));
}

static void gather_accounts(struct mmx_report *report, struct mmx_account_line *lines) {
    report->accounts = mmx_accounts_read(lines);
    if (report->history.peak != report->history.last) return;
    for (size_t i = 0; i < report->accounts.count; i++)
        lines[i].held_at_heap_peak = lines[i].last.held_bytes;
}

static void gather(struct mmx_report *report, enum mmx_format format) {
    report->number++;
    report->history = mmx_history_open();
    if (mmx_watch.is_exact) {
        report->kernel_peak_bytes = mmx_process_peak_resident_bytes();
        report->threads = mmx_calls_first_record();
        report->ended_threads = mmx_calls_of_ended_threads();
    }
    bool has_stacks = mmx_watch.is_sampling || (report->leaks && report->leaks->sites.count);
    bool wants_profile = has_stacks && format != MMX_FORMAT_PROMETHEUS;
    report->profile = wants_profile && open_profile() ? &reporter->profile : NULL;
    mmx_children_read(&report->children);
    gather_accounts(report, reporter->accounts);
}

static MMX_COLD void compose(struct mmx_text *text, enum mmx_format format, enum mmx_reason reason,
                             int exit_status) {
    struct mmx_report *report = &reporter->report;
    report->reason = reason;
    report->exit_status = exit_status;
    gather(report, format);
    do write_report(text, report, format);
    while (mmx_text_is_full(text) && (mmx_text_enlarge(text) || give_up_spare()));
    mmx_history_close();
    if (report->profile) mmx_profile_close(&reporter->profile);
    report->leaks = NULL;
}

/* For the next report. */
static void find_leaks(mmx_leak_finder *find) {
    if (!find) return;
    find(&reporter->leaks);
    reporter->report.leaks = &reporter->leaks;
}

static bool may_replace_others(bool is_ending) {
    const char *file = mmx_output_contested_file();
    return !file || mmx_children_claim_file(file, mmx_snapshot_total(reporter->report.history.peak),
                                            is_ending);
}

static MMX_COLD void issue(enum mmx_reason reason, int exit_status) {
    struct mmx_text text = mmx_text_in(reporter->text, sizeof reporter->text);
    compose(&text, mmx_settings.format, reason, exit_status);

    /* When all report, the first speaks for them about a full disk at exit. */
    bool is_ending = reason == MMX_FOR_EXIT;
    bool may_warn = !is_ending || reporter->is_first || mmx_settings.procs.who != MMX_PROCS_ALL;
    /* A person can use the start of a report, but a program would choke on it. */
    bool is_usable = !mmx_text_is_full(&text) || mmx_settings.format == MMX_FORMAT_TEXT;
    mmx_poke(reporter->last_text_bytes, text.length);
    if (is_usable && may_replace_others(is_ending))
        mmx_output_write(&text,
                         (struct mmx_delivery){reporter->report.number, is_ending, may_warn});
    mmx_text_discard(&text);
}

static bool take_turn(void) {
    for (int waits = 0; __atomic_exchange_n(&reporter->is_busy, true, __ATOMIC_ACQUIRE); waits++) {
        if (waits == WAITS_MAX) return false;
        mmx_clock_sleep_ms(WAIT_MS);
    }
    return true;
}

/* A run that could not be checked must not pass for a clean one. */
static int status_after_leaks(int status) {
    const struct mmx_leaks *leaks = reporter->report.leaks;
    bool fails = mmx_settings.leaks == MMX_LEAKS_FAIL && (leaks->problem || leaks->lost.all.blocks);
    return fails && (status == 0 || status == MMX_STATUS_UNKNOWN) ? MMX_LEAKS_EXIT_STATUS : status;
}

int mmx_report_exit(int status) {
    if (!mmx_report_is_due() || !__atomic_exchange_n(&reporter->due_pid, 0, __ATOMIC_RELAXED))
        return status;
    /* A report of this thread's that a signal interrupted will never go on. */
    if (!is_reporting && !take_turn()) return status;
    find_leaks(mmx_report_leak_finder);
    status = status_after_leaks(status);
    issue(MMX_FOR_EXIT, status);
    return status;
}

static bool begin_live_report(void) {
    if (!mmx_report_is_due() || !take_turn()) return false;
    mmx_poke(is_reporting, true);
    mmx_peak_note(); /* an idle program's timeline gets its points from here */
    return true;
}

static void end_live_report(void) {
    mmx_poke(is_reporting, false);
    __atomic_store_n(&reporter->is_busy, false, __ATOMIC_RELEASE);
}

MMX_COLD bool mmx_report_with_leaks(enum mmx_reason reason, mmx_leak_finder *find) {
    if (!begin_live_report()) return false;
    if (mmx_peek(reporter->due_pid)) {
        find_leaks(find);
        issue(reason, MMX_STATUS_UNKNOWN);
    }
    end_live_report();
    return true;
}

/* The other reasons arise inside malloc, and checkpoints arise often. */
MMX_COLD void mmx_report_live(enum mmx_reason reason) {
    bool is_asked_for = reason == MMX_FOR_SIGNAL || reason == MMX_FOR_INTERVAL;
    mmx_report_with_leaks(reason, is_asked_for ? mmx_report_leak_finder : NULL);
}

void mmx_report_refusal(size_t size) {
    size_t limit = mmx_settings.limit_bytes, none = 0;
    if (limit == MMX_NEVER || size > PTRDIFF_MAX || !mmx_report_is_due()) return;
    /* With this much room left, it was the kernel that refused. */
    size_t room = limit - mmx_min(mmx_held_bytes() + MMX_TRACT_BYTES, limit);
    if (size >= room &&
        __atomic_compare_exchange_n(&reporter->report.refused_bytes, &none, mmx_max(size, 1), false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        mmx_report_live(MMX_FOR_LIMIT);
}

static void plan_checkpoint(size_t last_took_ms) {
    size_t bytes = mmx_held_bytes(), now_ms = mmx_clock_ms();
    size_t age_ms = mmx_report_ms_to(&reporter->report, now_ms);
    size_t dear_bytes = mmx_min(CHECKPOINT_TEXTS * mmx_peek(reporter->last_text_bytes), bytes);
    bytes += mmx_max(mmx_max(bytes / CHECKPOINT_STEP, dear_bytes), CHECKPOINT_MIN_BYTES);
    if (bytes > mmx_peek(reporter->checkpoint_bytes)) mmx_poke(reporter->checkpoint_bytes, bytes);
    size_t wait_ms = mmx_max(age_ms / CHECKPOINT_STEP, last_took_ms * CHECKPOINT_STEP);
    mmx_poke(reporter->checkpoint_ms, now_ms + mmx_max(wait_ms, CHECKPOINT_MIN_MS));
}

MMX_COLD void mmx_report_checkpoint(void) {
    if (!reporter || !mmx_peek(reporter->due_pid) || is_reporting || mmx_is_in_allocator()) return;
    if (mmx_held_bytes() < mmx_peek(reporter->checkpoint_bytes) &&
        mmx_clock_ms() < mmx_peek(reporter->checkpoint_ms))
        return;
    uint64_t start_ms = mmx_clock_ms();
    plan_checkpoint(0); /* so that other threads go on */
    mmx_report_live(MMX_FOR_CHECKPOINT);
    plan_checkpoint(mmx_clock_ms() - start_ms);
}

static MMX_COLD void describe_for_programs(struct reporter *writer) {
    struct mmx_origin *origin = &writer->report.origin;
    origin->parent_pid = mmx_process_parent_id();
    origin->start_unix_ms = mmx_clock_unix_ms() - (mmx_clock_ms() - origin->start_clock_ms);
    if (origin->host.start) return; /* a forked child keeps the rest */
    struct mmx_text host = mmx_text_in(writer->host, sizeof writer->host);
    mmx_process_add_host_name(&host);
    origin->host = (struct mmx_span){host.bytes, host.length};
    struct mmx_text command = mmx_text_in(writer->command, sizeof writer->command);
    mmx_file_read("/proc/self/cmdline", &command);
    origin->command = (struct mmx_span){command.bytes, command.length};
    origin->is_command_cut = mmx_text_is_full(&command);
}

/* For a process that keeps no history. */
static bool compose_moment(struct mmx_text *text, enum mmx_format format) {
    struct {
        struct reporter writer;
        struct mmx_snapshot now;
    } *moment = mmx_private_memory(sizeof *moment);
    if (!moment) return false;
    moment->now.clock_ms = mmx_clock_ms();
    mmx_totals_read(&moment->now.totals);
    struct mmx_report *report = &moment->writer.report;
    *report = (struct mmx_report){.origin = {.program = mmx_role_program(),
                                             .pid = mmx_process_id(),
                                             .start_clock_ms = moment->now.clock_ms},
                                  .reason = MMX_FOR_REQUEST,
                                  .number = 1,
                                  .exit_status = MMX_STATUS_UNKNOWN,
                                  .settings = &mmx_settings,
                                  .history = {.peak = &moment->now, .last = &moment->now}};
    if (format != MMX_FORMAT_TEXT) describe_for_programs(&moment->writer);
    gather_accounts(report, moment->writer.accounts);
    do write_report(text, report, format);
    while (mmx_text_is_full(text) && mmx_text_enlarge(text));
    mmx_os_unmap(moment, sizeof *moment);
    return !mmx_text_is_full(text);
}

MMX_COLD bool mmx_report_compose(struct mmx_text *text, enum mmx_format format) {
    if (!begin_live_report()) return compose_moment(text, format);
    if (format != MMX_FORMAT_TEXT && !reporter->report.origin.start_unix_ms)
        describe_for_programs(reporter);
    compose(text, format, MMX_FOR_REQUEST, MMX_STATUS_UNKNOWN);
    end_live_report();
    return !mmx_text_is_full(text);
}

static bool start_reporting(void) {
    struct mmx_origin *origin = &reporter->report.origin;
    origin->pid = mmx_process_id();
    origin->start_clock_ms = mmx_clock_ms();
    origin->start_unix_ms = 0;
    if (mmx_settings.format != MMX_FORMAT_TEXT) describe_for_programs(reporter);
    plan_checkpoint(0);
    reporter->due_pid = mmx_peak_start() ? origin->pid : 0;
    /* The command itself leaves a report however soon it is killed. */
    if (mmx_settings.checkpoints && reporter->is_first) mmx_report_live(MMX_FOR_CHECKPOINT);
    return reporter->due_pid;
}

bool mmx_reporter_restart(void) {
    reporter->is_first = reporter->is_busy = false;
    reporter->report.number = reporter->report.refused_bytes = reporter->checkpoint_bytes = 0;
    if (mmx_settings.procs.who != MMX_PROCS_FIRST) {
        mmx_watch_restart();
        mmx_accounts_restart();
        return start_reporting();
    }
    reporter->due_pid = 0;
    mmx_watch_stop();
    mmx_peak_only_publish();
    return false;
}

/* The first process looks at the output even if it will not report, so that a bad path gets one
 * warning and not one from each descendant. */
static MMX_COLD bool prepare(bool is_first, bool reports) {
    reporter = mmx_private_memory(sizeof *reporter);
    if (!reporter) return false;
    reporter->is_first = is_first;
    struct mmx_text name = mmx_text_in(reporter->program, sizeof reporter->program);
    mmx_text_add(&name, "%s", mmx_role_program());
    reporter->report.origin.program = reporter->program;
    reporter->report.settings = &mmx_settings;
    if (!mmx_output_prepare(reporter->program)) return false;
    const char *contested = mmx_output_contested_file();
    if (is_first && (contested || mmx_settings.procs.who == MMX_PROCS_FIRST))
        mmx_children_start(reporter->program, contested);
    else if (contested)
        mmx_children_join(reporter->program);
    if (!reports) return false;
    if (mmx_settings.format != MMX_FORMAT_TEXT || mmx_settings.stats == MMX_STATS_FULL ||
        mmx_settings.profile_bytes)
        reporter->spare = mmx_private_memory(SPARE_BYTES);
    return start_reporting();
}

bool mmx_reporter_start(void) {
    if (mmx_settings.stats == MMX_STATS_OFF) return false;
    bool is_first = mmx_role_claim_first();
    bool reports = mmx_role_reports(is_first);
    if (is_first || reports) return prepare(is_first, reports);
    if (mmx_children_join(mmx_role_program())) mmx_peak_only_publish();
    return false;
}
