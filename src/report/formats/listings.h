/* listings.h - the tables that follow the five parts in a text report. */
#ifndef MMX_LISTINGS_H
#define MMX_LISTINGS_H
#include "report/formats/prose.h"

/* What the table of parts printed for the peak, so that the rows here add up to it. */
struct mmx_printed_peak {
    struct mmx_unit_of_size unit;
    size_t rounding_tenths, holes_tenths;
    bool is_rounding_estimated;
};

void mmx_list_worst_sizes(struct mmx_text *text, const struct mmx_report *report,
                          const struct mmx_printed_peak *printed);
void mmx_list_sites(struct mmx_text *text, const struct mmx_report *report,
                    const struct mmx_snapshot *snapshot, const char *moment);
void mmx_list_accounts(struct mmx_text *text, const struct mmx_report *report, const char *moment);
/* The first is for the end of a line. */
void mmx_add_leaks_in_brief(struct mmx_text *text, const struct mmx_leaks *leaks);
void mmx_list_leaks(struct mmx_text *text, const struct mmx_report *report, const char *moment);
void mmx_list_holes(struct mmx_text *text, const struct mmx_snapshot *peak);
void mmx_list_all_sizes(struct mmx_text *text, const struct mmx_snapshot *peak);
void mmx_list_threads(struct mmx_text *text, const struct mmx_report *report);

#endif
