/* notice.h - the lines on stderr that the options of a pool or a region ask for. */
#ifndef MMX_NOTICE_H
#define MMX_NOTICE_H
#include "base/file.h"
#include "base/stderr.h"
#include "report/accounts/accounts.h"

/* Starts a line that has the owner for its subject. */
static inline struct mmx_text mmx_notice_about(char *buffer, size_t capacity, const char *kind,
                                               const struct mmx_account *account) {
    struct mmx_text line = mmx_text_in(buffer, capacity);
    const char *name = mmx_account_name(account);
    mmx_text_add(&line, "mmx: %s%s %s", *name ? "" : "a ", kind, *name ? "\"" : "");
    mmx_text_add_untrusted(&line, mmx_span_of(name));
    mmx_text_add(&line, "%s", *name ? "\" " : "");
    return line;
}

static inline void mmx_notice_print(const struct mmx_text *line) {
    int descriptor = mmx_stderr_or_log();
    if (descriptor >= 0) mmx_file_write(descriptor, line);
}

#endif
