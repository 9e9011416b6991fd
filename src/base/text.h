/* text.h - builds messages in a caller's buffer, since stdio may allocate. */
#ifndef MMX_TEXT_H
#define MMX_TEXT_H
#include <stdbool.h>
#include <stddef.h>

/* Part of a string that someone else owns. Not terminated. */
struct mmx_span {
    const char *start;
    size_t length;
};

struct mmx_span mmx_span_of(const char *string);

/* What follows `prefix` in `string`, or NULL if it does not start so. */
static inline const char *mmx_after_prefix(const char *string, const char *prefix) {
    while (*prefix)
        if (*string++ != *prefix++) return NULL;
    return string;
}

/* The same for the first `part` anywhere in it. strstr would be one more look-up at start-up. */
const char *mmx_after_part(const char *string, const char *part);

/* Always terminated. What does not fit is dropped. */
struct mmx_text {
    char *bytes;
    size_t capacity;
    size_t length;
};

/* Room for a one-line message with one piece of untrusted text. */
#define MMX_LINE_BYTES 384

struct mmx_text mmx_text_in(char *buffer, size_t capacity);

static inline bool mmx_text_is_full(const struct mmx_text *text) {
    return text->length + 1 == text->capacity;
}

/* Knows only %s (with a width, as in %8s and %-8s), %zu, %zx and %%. */
__attribute__((format(printf, 2, 3))) void mmx_text_add(struct mmx_text *text, const char *format,
                                                        ...);
void mmx_text_add_char(struct mmx_text *text, char byte);
void mmx_text_add_span(struct mmx_text *text, struct mmx_span span);

/* 1234567 becomes 1,234,567. */
void mmx_text_add_grouped(struct mmx_text *text, size_t number);

/* `number` / 10^`decimals`, with that many digits after the point. */
void mmx_text_add_decimal(struct mmx_text *text, size_t number, unsigned decimals);

/* Shortens `span` and escapes all but printable ASCII, so that it can neither drive a terminal nor
 * forge a line in a log. */
void mmx_text_add_untrusted(struct mmx_text *text, struct mmx_span span);

/* The bytes of the well-formed UTF-8 character that starts `span`; 0 if none does. */
size_t mmx_utf8_length(struct mmx_span span);

#endif
