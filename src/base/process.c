#include "base/process.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/os.h"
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

static void read_status(char status[STATUS_BYTES]) {
    struct mmx_text lines = mmx_text_in(status, STATUS_BYTES);
    mmx_file_read_once("/proc/thread-self/status", &lines);
}

/* What follows `key`, or an empty string. */
static const char *status_value(const char *status, const char *key) {
    for (; *status; status++) {
        const char *value = mmx_after_prefix(status, key);
        if (value) return value;
    }
    return status;
}

size_t mmx_process_peak_resident_bytes(void) {
    char status[STATUS_BYTES];
    read_status(status);
    return number_after(status_value(status, "\nVmHWM:"), 0) * MMX_KIB;
}

/* Installing a filter takes no_new_privs or CAP_SYS_ADMIN. A process that has neither got its own
 * from a container engine, which answers a forbidden call with an error. */
bool mmx_process_may_be_sandboxed(void) {
    enum { SYS_ADMIN_DIGIT = 10 }; /* of 16, in which that capability is worth 2 */
    char status[STATUS_BYTES];
    read_status(status);
    char filter = *status_value(status, "\nSeccomp:\t");
    if (filter != '2') return filter != '0';
    char digit = status_value(status, "\nCapEff:\t")[SYS_ADMIN_DIGIT];
    bool is_admin = (digit <= '9' ? digit - '0' : digit - 'a' + 10) & 2;
    return is_admin || *status_value(status, "\nNoNewPrivs:\t") != '0';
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
