#include "report/output.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/private_memory.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/stderr.h"
#include "base/warning.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define PATH_PREFIX "MMX_OUTPUT="

struct report_file {
    const char *program;
    int descriptor;                     /* that the path names, or -1 */
    struct mmx_file_identity inherited; /* on that descriptor */
    bool warned;
    char entry[sizeof PATH_PREFIX + PATH_MAX]; /* for the environment, which the program owns */
    char pattern[PATH_MAX];                    /* absolute, with %p, %e and %n still in it */
    char path[PATH_MAX];
    char temporary[PATH_MAX];
};

static struct report_file *file; /* NULL for stderr */

static int resolve_pattern(void) {
    struct mmx_text pattern = mmx_text_in(file->pattern, sizeof file->pattern);
    char *directory = file->path;
    bool relative = *mmx_settings.output_path.start != '/';
    if (relative && mmx_file_working_directory(directory, sizeof file->path) == 0) {
        for (const char *at = directory; *at; at++) {
            if (*at == '%') mmx_text_add_char(&pattern, '%');
            mmx_text_add_char(&pattern, *at);
        }
        if (directory[1]) mmx_text_add_char(&pattern, '/');
    }
    mmx_text_add_span(&pattern, mmx_settings.output_path);
    if (mmx_text_is_full(&pattern)) return -ENAMETOOLONG;
    if (relative) {
        struct mmx_text entry = mmx_text_in(file->entry, sizeof file->entry);
        mmx_text_add(&entry, PATH_PREFIX "%s", file->pattern);
        mmx_environment_put(PATH_PREFIX, file->entry);
    }
    return 0;
}

static int expand_pattern(size_t number) {
    struct mmx_text path = mmx_text_in(file->path, sizeof file->path);
    for (const char *at = file->pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            mmx_text_add_char(&path, *at);
        else if (*at == 'p')
            mmx_text_add(&path, "%zu", mmx_process_id());
        else if (*at == 'n')
            mmx_text_add(&path, "%zu", number);
        else
            mmx_text_add(&path, "%s", file->program);
    }
    return mmx_text_is_full(&path) ? -ENAMETOOLONG : 0;
}

/* strerror may load a translation, which allocates and opens files. */
static void add_reason(struct mmx_text *text, int error) {
    switch (error) {
    case ENOENT:
    case ENOTDIR:
        mmx_text_add(text, "no such directory");
        break;
    case EACCES:
    case EPERM:
    case EROFS:
        mmx_text_add(text, "not allowed");
        break;
    case EISDIR:
        mmx_text_add(text, "it is a directory");
        break;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        mmx_text_add(text, "no space");
        break;
    case EPIPE:
    case ENXIO:
    case EAGAIN:
        mmx_text_add(text, "nobody is reading it");
        break;
    case EBADF:
        mmx_text_add(text, "that descriptor is closed, replaced or only for reading");
        break;
    case EMFILE:
    case ENFILE:
        mmx_text_add(text, "too many open files");
        break;
    case ELOOP:
        mmx_text_add(text, "too many symbolic links");
        break;
    case ENAMETOOLONG:
        mmx_text_add(text, "the name is too long");
        break;
    default:
        mmx_text_add(text, "error %zu", (size_t)error);
    }
}

static struct mmx_text describe_failure(char buffer[MMX_LINE_BYTES], int result) {
    struct mmx_text line = mmx_text_in(buffer, MMX_LINE_BYTES);
    mmx_text_add(&line, "mmx: cannot write " PATH_PREFIX);
    mmx_text_add_untrusted(&line, mmx_span_of(file->pattern));
    mmx_text_add(&line, ": ");
    add_reason(&line, -result);
    mmx_text_add_char(&line, '\n');
    return line;
}

bool mmx_output_prepare(const char *program) {
    if (!mmx_settings.output_path.length) return true;
    file = mmx_private_memory(sizeof *file);
    if (!file) return false;
    file->program = program;

    int resolved = resolve_pattern();
    int result = resolved ? resolved : expand_pattern(1);
    file->descriptor = mmx_file_descriptor_named(file->pattern);
    if (file->descriptor >= 0) file->inherited = mmx_file_identify_inherited(file->descriptor);
    if (result == 0) result = mmx_file_check_writable(file->path);
    if (result < 0) {
        char buffer[MMX_LINE_BYTES];
        struct mmx_text line = describe_failure(buffer, result);
        mmx_warn(environ, &line);
        mmx_settings_stop_if_strict();
        file->warned = true;
    }
    return resolved == 0;
}

static int write_to(int descriptor, const struct mmx_text *text, bool is_ending) {
    return is_ending ? mmx_file_write_last(descriptor, text) : mmx_file_write(descriptor, text);
}

static void write_to_stderr(const struct mmx_text *text, bool is_ending) {
    int descriptor = mmx_stderr_first();
    if (descriptor >= 0) write_to(descriptor, text, is_ending);
}

static int replace_file(const struct mmx_text *text) {
    struct mmx_text temporary = mmx_text_in(file->temporary, sizeof file->temporary);
    mmx_text_add(&temporary, "%s.%zu.tmp", file->path, mmx_process_id());
    return mmx_text_is_full(&temporary) ? -ENAMETOOLONG
                                        : mmx_file_replace(file->path, file->temporary, text);
}

static bool is_replaced(void) {
    return mmx_settings.format >= MMX_FORMAT_PROMETHEUS && mmx_file_is_replaceable(file->path);
}

const char *mmx_output_contested_file(void) {
    return file && strcmp(file->pattern, file->path) == 0 && is_replaced() ? file->path : NULL;
}

static int write_to_file(const struct mmx_text *text, struct mmx_delivery delivery) {
    /* Opening its name would reach whichever file has reused the number, even an input. */
    if (file->descriptor >= 0)
        return mmx_file_is(file->descriptor, file->inherited)
                   ? write_to(file->descriptor, text, delivery.is_ending)
                   : -EBADF;
    int result = expand_pattern(delivery.number);
    if (result < 0) return result;
    if (is_replaced()) return replace_file(text);
    int descriptor = mmx_file_open_to_append(file->path);
    if (descriptor < 0) return descriptor;
    result = write_to(descriptor, text, delivery.is_ending);
    mmx_file_close(descriptor);
    return result;
}

void mmx_output_write(const struct mmx_text *report, struct mmx_delivery delivery) {
    if (!file) return write_to_stderr(report, delivery.is_ending);
    int result = write_to_file(report, delivery);
    if (result < 0 && delivery.may_warn && !file->warned) {
        char buffer[MMX_LINE_BYTES];
        struct mmx_text line = describe_failure(buffer, result);
        write_to_stderr(&line, delivery.is_ending);
        file->warned = true;
    }
}
