/* quoting.h - puts any bytes into a format as valid text. Bytes that are not UTF-8 become U+FFFD,
 * and so does a character that the format has no way to write. */
#ifndef MMX_QUOTING_H
#define MMX_QUOTING_H
#include "base/text.h"

/* These two add the quotes too. */
void mmx_add_json_string(struct mmx_text *text, struct mmx_span span);
void mmx_add_label_value(struct mmx_text *text, struct mmx_span span);

/* Whether no character is replaced in a label. */
bool mmx_is_fit_for_label(struct mmx_span span);

void mmx_add_folded_frame(struct mmx_text *text, struct mmx_span span);
/* Whole lines, which stay lines. */
void mmx_add_lines(struct mmx_text *text, struct mmx_span span);

#endif
