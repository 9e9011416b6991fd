#include "report/formats/quoting.h"

#define REPLACEMENT "\xef\xbf\xbd"

/* Gets each character below U+00A0, where all the controls lie. False to have it copied. */
typedef bool escaper(struct mmx_text *text, unsigned character);

static bool is_low(struct mmx_span span, size_t length) {
    const unsigned char *bytes = (const unsigned char *)span.start;
    return length == 1 || (length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void add_escaped(struct mmx_text *text, struct mmx_span span, escaper *escape) {
    while (span.length) {
        const unsigned char *bytes = (const unsigned char *)span.start;
        size_t length = mmx_utf8_length(span);
        if (!length)
            mmx_text_add(text, REPLACEMENT);
        else if (!is_low(span, length) || !escape(text, bytes[length - 1]))
            mmx_text_add_span(text, (struct mmx_span){span.start, length});
        length += !length;
        span = (struct mmx_span){span.start + length, span.length - length};
    }
}

static bool is_control(unsigned character) {
    return character < ' ' || character > '~';
}

static bool replace_if(struct mmx_text *text, bool condition) {
    if (condition) mmx_text_add(text, REPLACEMENT);
    return condition;
}

static bool escape_as_in_c(struct mmx_text *text, unsigned character) {
    if (character != '"' && character != '\\' && character != '\n') return false;
    mmx_text_add_char(text, '\\');
    mmx_text_add_char(text, (char)(character == '\n' ? 'n' : character));
    return true;
}

static bool escape_for_json(struct mmx_text *text, unsigned character) {
    if (escape_as_in_c(text, character)) return true;
    if (is_control(character))
        mmx_text_add(text, "\\u00%zx%zx", (size_t)character / 16, (size_t)character % 16);
    return is_control(character);
}

static bool escape_for_label(struct mmx_text *text, unsigned character) {
    return escape_as_in_c(text, character) || replace_if(text, is_control(character));
}

static bool escape_for_frame(struct mmx_text *text, unsigned character) {
    return replace_if(text, is_control(character) || character == ';');
}

static bool escape_for_lines(struct mmx_text *text, unsigned character) {
    return replace_if(text, is_control(character) && character != '\n');
}

static void add_quoted(struct mmx_text *text, struct mmx_span span, escaper *escape) {
    mmx_text_add_char(text, '"');
    add_escaped(text, span, escape);
    mmx_text_add_char(text, '"');
}

void mmx_add_json_string(struct mmx_text *text, struct mmx_span span) {
    add_quoted(text, span, escape_for_json);
}

void mmx_add_label_value(struct mmx_text *text, struct mmx_span span) {
    add_quoted(text, span, escape_for_label);
}

bool mmx_is_fit_for_label(struct mmx_span span) {
    for (size_t length; span.length; span.start += length, span.length -= length) {
        length = mmx_utf8_length(span);
        unsigned last = length ? (unsigned char)span.start[length - 1] : 0;
        if (!length || (is_low(span, length) && is_control(last) && last != '\n')) return false;
    }
    return true;
}

void mmx_add_folded_frame(struct mmx_text *text, struct mmx_span span) {
    add_escaped(text, span, escape_for_frame);
}

void mmx_add_lines(struct mmx_text *text, struct mmx_span span) {
    add_escaped(text, span, escape_for_lines);
}
