#include "field/case.h"
#include <stdarg.h>

enum { COULD_NOT_RUN = 99 }; /* automake's status for a hard error */

static struct {
    int run, failed;
    char failed_names[800];
} checks;

int verdict(bool passed, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    return write(STDOUT_FILENO, line, length + 1) < 0 || !passed;
}

void cannot_run(const char *what) {
    verdict(false, "cannot run here: %s (errno %d)", what, errno);
    _exit(COULD_NOT_RUN);
}

void check(bool passed, const char *name) {
    checks.run++;
    if (passed) return;
    size_t used = strlen(checks.failed_names);
    snprintf(checks.failed_names + used, sizeof checks.failed_names - used, "%s%s",
             checks.failed++ ? "; " : ": ", name);
}

int checks_verdict(void) {
    return verdict(!checks.failed, "%d of %d checks failed%s", checks.failed, checks.run,
                   checks.failed_names);
}
