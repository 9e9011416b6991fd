#include "cli/output.h"
#include "cli/message.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The output, if it is a device or a pipe and has been opened ahead. */
static FILE *opened_ahead;

static char *cannot_write(const char *path, const char *reason) {
    return g_strdup_printf("cannot write %s: %s", path, reason);
}

/* Our own stdout or stderr may be a file that a shell is appending to. */
static FILE *own_stream(const char *path) {
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) return stdout;
    return g_str_equal(path, "/dev/stderr") ? stderr : NULL;
}

static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static char *follow_links(const char *path) {
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

/* Returns 0, or an errno. */
static int obstacle_to(const char *path) {
    if (own_stream(path)) return 0;
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) return EISDIR;
    if (access(path, W_OK) != 0 && errno != ENOENT) return errno;
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    return !is_special(path) && access(folder, W_OK | X_OK) != 0 ? errno : 0;
}

static bool is_file(const char *path, const struct stat *file) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

/* A file that does not exist yet may be one that the command is about to make. */
static bool names_same_file(const char *path, const char *other) {
    struct stat status;
    if (stat(other, &status) == 0) return is_file(path, &status);
    g_autofree char *one = g_canonicalize_filename(path, NULL);
    g_autofree char *two = g_canonicalize_filename(other, NULL);
    return g_str_equal(one, two);
}

void cli_protect_file(const char *path, const char *input) {
    if (!path || !input || own_stream(path) || is_special(path)) return;
    if (names_same_file(path, input))
        cli_fail("cannot write %s: it would replace %s; choose another name", path, input);
}

static void protect_streams(const char *path) {
    static const char *const names[] = {"input", "output", "error"};
    struct stat status;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !own_stream(path); stream++)
        if (fstat(stream, &status) == 0 && S_ISREG(status.st_mode) && is_file(path, &status))
            cli_fail("cannot write %s: it would replace the standard %s; choose another name", path,
                     names[stream]);
}

void cli_require_writable(const char *path, char *const *operands) {
    if (!*path) cli_fail("the name of the output file is empty");
    protect_streams(path);
    for (; *operands; operands++) {
        const char *equals = strchr(*operands, '=');
        cli_protect_file(path, *operands);
        cli_protect_file(path, equals ? equals + 1 : NULL);
    }
    int error = obstacle_to(path);
    if (!error && !own_stream(path) && is_special(path)) {
        opened_ahead = fopen(path, "we");
        if (!opened_ahead) error = errno;
    }
    if (error) cli_fail("%s", cannot_write(path, g_strerror(error)));
}

static char *write_in_place(const char *path, const char *bytes, size_t length) {
    FILE *own = own_stream(path), *stream = own ? own : g_steal_pointer(&opened_ahead);
    if (!stream) stream = fopen(path, "we");
    if (!stream) return cannot_write(path, g_strerror(errno));
    bool is_written = fwrite(bytes, 1, length, stream) == length;
    is_written &= (own ? fflush(stream) : fclose(stream)) == 0;
    return is_written ? NULL : cannot_write(path, g_strerror(errno));
}

char *cli_try_write_file(const char *path, const char *bytes, size_t length) {
    int obstacle = obstacle_to(path);
    if (obstacle) return cannot_write(path, g_strerror(obstacle));
    if (own_stream(path) || is_special(path)) return write_in_place(path, bytes, length);
    g_autofree char *target = follow_links(path);
    struct stat old;
    int mode = stat(target, &old) == 0 ? (int)(old.st_mode & ACCESSPERMS) : DEFFILEMODE;
    g_autoptr(GError) error = NULL;
    g_file_set_contents_full(target, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, mode,
                             &error);
    return error ? cannot_write(path, error->message) : NULL;
}

void cli_write_file(const char *path, const char *bytes, size_t length) {
    g_autofree char *problem = cli_try_write_file(path, bytes, length);
    if (problem) cli_fail("%s", problem);
}

bool cli_names_page(const char *path) {
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".html") || g_str_has_suffix(lower, ".htm");
}
