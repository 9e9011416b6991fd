#include "base/process.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/private_memory.h"
#include "base/syscall.h"
#include <sys/prctl.h>
#include <sys/utsname.h>

/* Of /proc/self/stat: see proc(5). */
enum { NAME_FIELD = 2, THREADS_FIELD = 20, START_TIME_FIELD = 22 };

size_t mmx_process_id(void) {
    return (size_t)mmx_syscall(SYS_getpid);
}

size_t mmx_process_parent_id(void) {
    return (size_t)mmx_syscall(SYS_getppid);
}

void mmx_process_add_host_name(struct mmx_text *text) {
    struct utsname names;
    if (mmx_syscall(SYS_uname, &names) == 0) mmx_text_add(text, "%s", names.nodename);
}

/* The number that follows `skipped` spaces and any further blanks. */
static size_t number_after(const char *at, int skipped) {
    for (; skipped && *at; at++) skipped -= *at == ' ';
    while (*at == ' ' || *at == '\t') at++;
    size_t number = 0;
    for (; *at >= '0' && *at <= '9'; at++) number = number * 10 + (size_t)(*at - '0');
    return number;
}

enum { STAT_BYTES = 512 };

/* Returns what follows the name. */
static const char *read_stat(const char *path, char buffer[STAT_BYTES]) {
    struct mmx_text line = mmx_text_in(buffer, STAT_BYTES);
    mmx_file_read_once(path, &line);
    size_t at = line.length;
    while (at > 0 && buffer[at - 1] != ')') at--; /* the name may hold spaces and brackets */
    return buffer + at;
}

static size_t stat_field(int field) {
    char buffer[STAT_BYTES];
    return number_after(read_stat("/proc/self/stat", buffer), field - NAME_FIELD);
}

char mmx_process_state(const char *stat_path) {
    char buffer[STAT_BYTES];
    const char *fields = read_stat(stat_path, buffer);
    return fields[*fields == ' '];
}

size_t mmx_process_thread_count(void) {
    return stat_field(THREADS_FIELD);
}

void mmx_process_add_start_time(struct mmx_text *text) {
    size_t ticks = stat_field(START_TIME_FIELD);
    if (ticks) mmx_text_add(text, "%zu", ticks);
}

/* Memory is read through this thread, since /proc/self is empty once the main one has ended. */
struct mmx_process_memory mmx_process_memory(void) {
    char buffer[160];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_file_read_once("/proc/thread-self/statm", &line);
    size_t resident = number_after(buffer, 1), shared = number_after(buffer, 2);
    return (struct mmx_process_memory){resident << mmx_page_shift, (resident - shared)
                                                                       << mmx_page_shift};
}

enum { STATUS_BYTES = 2048 };

/* The list of groups, which precedes all that we want, can be of any length. The caller discards
 * the text. */
static struct mmx_text read_status(const char *path, char buffer[STATUS_BYTES]) {
    struct mmx_text status = mmx_text_in(buffer, STATUS_BYTES);
    do mmx_file_read_once(path, &status);
    while (mmx_text_is_full(&status) && mmx_text_enlarge(&status));
    return status;
}

/* What follows `key`, or an empty string. */
static const char *status_value(const char *status, const char *key) {
    const char *value = mmx_after_part(status, key);
    return value ? value : "";
}

static size_t status_number(const char *path, const char *key) {
    char buffer[STATUS_BYTES];
    struct mmx_text status = read_status(path, buffer);
    size_t number = number_after(status_value(status.bytes, key), 0);
    mmx_text_discard(&status);
    return number;
}

size_t mmx_process_peak_resident_bytes(void) {
    return status_number("/proc/thread-self/status", "\nVmHWM:") * MMX_KIB;
}

/* A container engine's filter answers a forbidden call with an error. It is one that this process
 * could not have installed, for want of no_new_privs and CAP_SYS_ADMIN, and that process 1 has too.
 * A launcher that drops its privileges after installing one leaves process 1 without. */
static bool is_filtered_by_engine(const char *status) {
    enum { SYS_ADMIN_DIGIT = 10 }; /* of 16, in which that capability is worth 2 */
    char digit = status_value(status, "\nCapEff:\t")[SYS_ADMIN_DIGIT];
    bool is_admin = (digit <= '9' ? digit - '0' : digit - 'a' + 10) & 2;
    if (is_admin || *status_value(status, "\nNoNewPrivs:\t") != '0') return false;
    /* Linux counts them from 5.9. */
    const char *key =
        *status_value(status, "\nSeccomp_filters:") ? "\nSeccomp_filters:" : "\nSeccomp:";
    return number_after(status_value(status, key), 0) == status_number("/proc/1/status", key);
}

bool mmx_process_may_be_sandboxed(void) {
    char buffer[STATUS_BYTES];
    struct mmx_text status = read_status("/proc/thread-self/status", buffer);
    char mode = *status_value(status.bytes, "\nSeccomp:\t");
    bool is_safe = mode == '0' || (mode == '2' && is_filtered_by_engine(status.bytes));
    mmx_text_discard(&status);
    return !is_safe;
}

size_t mmx_process_thread_id(void) {
    return (size_t)mmx_syscall(SYS_gettid);
}

void mmx_process_read_thread_name(char name[MMX_THREAD_NAME_BYTES]) {
    (void)mmx_syscall(SYS_prctl, PR_GET_NAME, name);
}

bool mmx_process_has_thread(size_t thread_id) {
    return mmx_syscall(SYS_tgkill, mmx_process_id(), thread_id, 0) != -ESRCH;
}

/* The main thread is counted for as long as the process lasts. */
bool mmx_process_is_down_to_this_thread(void) {
    return mmx_process_thread_count() <= 2;
}

void mmx_process_exit(int status) {
    for (;;) {
        (void)mmx_syscall(SYS_exit_group, status);
        (void)mmx_syscall(SYS_exit, status); /* as libc does, if a filter refused that */
    }
}
