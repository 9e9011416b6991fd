#include "base/text.h"
#include "base/compiler.h"
#include <stdarg.h>

enum { DIGITS_MAX = 20, UNTRUSTED_COLUMNS_MAX = 160 };

struct mmx_span mmx_span_of(const char *string) {
    struct mmx_span span = {string, 0};
    while (string[span.length]) span.length++;
    return span;
}

const char *mmx_after_part(const char *string, const char *part) {
    const char *rest = NULL;
    while (*string && !rest) rest = mmx_after_prefix(string++, part);
    return rest;
}

struct mmx_text mmx_text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (struct mmx_text){buffer, capacity, 0};
}

MMX_NOINLINE void mmx_text_add_char(struct mmx_text *text, char byte) {
    if (mmx_text_is_full(text)) return;
    text->bytes[text->length++] = byte;
    text->bytes[text->length] = '\0';
}

void mmx_text_add_span(struct mmx_text *text, struct mmx_span span) {
    for (size_t i = 0; i < span.length; i++) mmx_text_add_char(text, span.start[i]);
}

/* Stores the lowest digit first, and returns how many there are. */
static unsigned split_digits(char digits[DIGITS_MAX], size_t number, unsigned base,
                             unsigned least_count) {
    unsigned count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number || count < least_count);
    return count;
}

static void add_number(struct mmx_text *text, size_t number, unsigned base, unsigned least_digits) {
    char digits[DIGITS_MAX];
    for (unsigned left = split_digits(digits, number, base, least_digits); left--;)
        mmx_text_add_char(text, digits[left]);
}

void mmx_text_add_grouped(struct mmx_text *text, size_t number) {
    char digits[DIGITS_MAX];
    for (unsigned left = split_digits(digits, number, 10, 1); left--;) {
        mmx_text_add_char(text, digits[left]);
        if (left && left % 3 == 0) mmx_text_add_char(text, ',');
    }
}

void mmx_text_add_decimal(struct mmx_text *text, size_t number, unsigned decimals) {
    char digits[DIGITS_MAX];
    for (unsigned left = split_digits(digits, number, 10, decimals + 1); left--;) {
        mmx_text_add_char(text, digits[left]);
        if (left && left == decimals) mmx_text_add_char(text, '.');
    }
}

void mmx_text_add_untrusted(struct mmx_text *text, struct mmx_span span) {
    size_t end = text->length + UNTRUSTED_COLUMNS_MAX;
    size_t i = 0;
    for (; i < span.length && text->length < end; i++) {
        unsigned char byte = (unsigned char)span.start[i];
        if (byte >= ' ' && byte <= '~') {
            mmx_text_add_char(text, span.start[i]);
        } else {
            mmx_text_add(text, "\\x");
            add_number(text, byte, 16, 2);
        }
    }
    if (i < span.length) mmx_text_add(text, "...");
}

static void add_padded(struct mmx_text *text, struct mmx_span span, size_t width, bool flush_left) {
    if (flush_left) mmx_text_add_span(text, span);
    for (size_t used = span.length; used < width; used++) mmx_text_add_char(text, ' ');
    if (!flush_left) mmx_text_add_span(text, span);
}

void mmx_text_add(struct mmx_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            mmx_text_add_char(text, *at);
            continue;
        }
        bool flush_left = *at == '-';
        size_t width = 0;
        for (at += flush_left; *at >= '0' && *at <= '9'; at++)
            width = width * 10 + (size_t)(*at - '0');
        if (*at == 's')
            add_padded(text, mmx_span_of(va_arg(arguments, const char *)), width, flush_left);
        else
            add_number(text, va_arg(arguments, size_t), *++at == 'x' ? 16 : 10, 1);
    }
    va_end(arguments);
}

/* As in table 3-7 of the Unicode standard: the second byte rules out overlong forms, surrogates and
 * what lies beyond U+10FFFF. */
size_t mmx_utf8_length(struct mmx_span span) {
    const unsigned char *bytes = (const unsigned char *)span.start;
    if (!span.length || bytes[0] < 0x80) return span.length != 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > span.length) return 0;
    unsigned least = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    unsigned most = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, least = 0x80, most = 0xbf)
        if (bytes[i] < least || bytes[i] > most) return 0;
    return length;
}
