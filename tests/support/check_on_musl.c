/* check_on_musl.c - what a Check that was compiled for glibc calls and musl lacks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* _FORTIFY_SOURCE, without its checks. */
int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments) {
    (void)level;
    return vfprintf(stream, format, arguments);
}

int __vsnprintf_chk(char *text, size_t most, int level, size_t room, const char *format,
                    va_list arguments) {
    (void)level, (void)room;
    return vsnprintf(text, most, format, arguments);
}

int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = __vfprintf_chk(stream, level, format, arguments);
    va_end(arguments);
    return length;
}

int __snprintf_chk(char *text, size_t most, int level, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = __vsnprintf_chk(text, most, level, room, format, arguments);
    va_end(arguments);
    return length;
}

void __longjmp_chk(jmp_buf target, int value) {
    longjmp(target, value);
}

/* No thread is cancelled while it is inside Check. */
void __pthread_register_cancel(void) {}
void __pthread_unregister_cancel(void) {}

/* Never called, for that reason or because nobody asks for subunit output. */
#define UNUSED(name)                                                                               \
    void name(void) {                                                                              \
        abort();                                                                                   \
    }
UNUSED(__pthread_unwind_next)
UNUSED(subunit_test_error)
UNUSED(subunit_test_fail)
UNUSED(subunit_test_pass)
UNUSED(subunit_test_start)
