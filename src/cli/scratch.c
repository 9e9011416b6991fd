#include "cli/scratch.h"
#include "cli/message.h"
#include <errno.h>
#include <glib/gstdio.h>

static char *folder;

const char *cli_scratch_folder(void) {
    static gboolean is_registered;
    if (folder) return folder;
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    char *pattern = g_build_filename(parent, "mmx-XXXXXX", NULL);
    if (!g_mkdtemp(pattern))
        cli_fail("cannot make a temporary folder in %s: %s", parent, g_strerror(errno));
    if (!is_registered) is_registered = atexit(cli_scratch_remove) == 0;
    return folder = pattern;
}

void cli_scratch_remove(void) {
    if (!folder) return;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
    g_clear_pointer(&folder, g_free);
}
