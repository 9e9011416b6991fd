#include "base/stderr.h"
#include "base/file.h"
#include <unistd.h>

static struct mmx_file_identity first, copied;
static int copy; /* if `copied` is known. An exit handler may have reused its number too. */

void mmx_stderr_start(void) {
    first = mmx_file_identify_inherited(STDERR_FILENO);
}

static bool takes_messages(void) {
    return mmx_file_is(STDERR_FILENO, first) || mmx_file_is_like_log(STDERR_FILENO);
}

void mmx_stderr_keep(void) {
    if (!takes_messages()) return;
    copied = mmx_file_identify_inherited(STDERR_FILENO);
    copy = mmx_file_duplicate(STDERR_FILENO);
}

int mmx_stderr_first(void) {
    if (copied.known && mmx_file_is(copy, first)) return copy;
    return mmx_file_is(STDERR_FILENO, first) ? STDERR_FILENO : -1;
}

int mmx_stderr_or_log(void) {
    if (takes_messages()) return STDERR_FILENO;
    return mmx_file_is(copy, copied) ? copy : -1;
}
