#include "cli/output.h"
#include "cli/message.h"
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail_to_write(const char *path, int error) {
    cli_fail("cannot write %s: %s", path, g_strerror(error));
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

void cli_require_writable(const char *path) {
    if (own_stream(path)) return;
    if (!*path) cli_fail("the name of the output file is empty");
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) fail_to_write(path, EISDIR);
    if (access(path, W_OK) != 0 && errno != ENOENT) fail_to_write(path, errno);
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    if (!is_special(path) && access(folder, W_OK | X_OK) != 0) fail_to_write(path, errno);
}

static void write_in_place(const char *path, const char *bytes, size_t length) {
    FILE *own = own_stream(path), *stream = own ? own : fopen(path, "we");
    if (!stream || fwrite(bytes, 1, length, stream) != length ||
        (own ? fflush(stream) : fclose(stream)) != 0)
        fail_to_write(path, errno);
}

void cli_write_file(const char *path, const char *bytes, size_t length) {
    cli_require_writable(path);
    if (own_stream(path) || is_special(path)) return write_in_place(path, bytes, length);
    g_autofree char *target = follow_links(path);
    struct stat old;
    int mode = stat(target, &old) == 0 ? (int)(old.st_mode & ACCESSPERMS) : DEFFILEMODE;
    GError *error = NULL;
    if (!g_file_set_contents_full(target, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                  mode, &error))
        cli_fail("cannot write %s: %s", path, error->message);
}
