/* spelling.h - reads words and quantities the way people type them. */
#ifndef MMX_SPELLING_H
#define MMX_SPELLING_H
#include "base/text.h"

/* Drops the white space and the quotes that environment files leave around a value. */
struct mmx_span mmx_spelling_trim(struct mmx_span typed);

/* A vocabulary lists meanings, numbered from 0 and separated by spaces; each has one or more
 * spellings, separated by bars: "off|no on|yes". Case does not matter, and '-', '_' and ' ' are
 * the same. */
enum { MMX_NO_MEANING = -1 };
int mmx_spelling_find(struct mmx_span typed, const char *vocabulary);

/* The first spelling of a meaning that exists. */
struct mmx_span mmx_spelling_of(int meaning, const char *vocabulary);

/* The spelling that `typed` was probably meant to be; empty if none is close. */
struct mmx_span mmx_spelling_nearest(struct mmx_span typed, const char *vocabulary);

/* A decimal number and what follows it, as in "1.5 GiB". */
struct mmx_quantity {
    size_t whole; /* SIZE_MAX if it is larger */
    size_t millionths;
    bool has_point;
    struct mmx_span unit;
};

bool mmx_quantity_split(struct mmx_span typed, struct mmx_quantity *quantity);

/* The number times `scale` (at most 2^40), rounded down; SIZE_MAX if that overflows. */
size_t mmx_quantity_scale(const struct mmx_quantity *quantity, size_t scale);

/* As /proc writes numbers. Moves past it, and past the character that ends it. */
size_t mmx_read_hex(const char **at);

#endif
