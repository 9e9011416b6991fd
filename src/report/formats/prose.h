/* prose.h - figures and sentences as people read them. */
#ifndef MMX_PROSE_H
#define MMX_PROSE_H
#include "report/advice.h"
#include "report/formats/shares.h"

/* A short piece of text, returned by value so that it can be an argument of mmx_text_add. */
struct mmx_cell {
    char text[40];
};

static inline struct mmx_text mmx_text_in_cell(struct mmx_cell *cell) {
    return mmx_text_in(cell->text, sizeof cell->text);
}

struct mmx_unit_of_size {
    char name[4];
    struct mmx_scale to_tenths;
};

/* KiB below 1 MiB, and MiB from there on. */
struct mmx_unit_of_size mmx_unit_for(size_t bytes);

struct mmx_cell mmx_decimal(size_t number, unsigned decimals, bool estimated, const char *suffix);
struct mmx_cell mmx_grouped(size_t number);
struct mmx_cell mmx_ratio(size_t part, size_t whole, bool estimated);
/* Without its unit, or with the one that suits it. */
struct mmx_cell mmx_tenths(size_t bytes, struct mmx_unit_of_size unit, bool estimated);
struct mmx_cell mmx_amount(size_t bytes, bool estimated);

struct mmx_cell mmx_step_cell(const struct mmx_settings *settings);
struct mmx_cell mmx_size_label(const struct mmx_size_totals *size, bool is_exact);

/* Up to three lines, without the last one's end. */
void mmx_add_advice(struct mmx_text *text, const struct mmx_report *report,
                    const struct mmx_advice *advice);

#endif
