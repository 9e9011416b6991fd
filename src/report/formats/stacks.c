/* The two formats that profile viewers read. */
#include "report/formats/formats.h"
#include "report/formats/quoting.h"

static void add_counts(struct mmx_text *text, const struct mmx_site_totals *live,
                       const struct mmx_site_totals *ever) {
    mmx_text_add(text, "%zu: %zu [%zu: %zu] @", live->samples, live->sampled_bytes, ever->samples,
                 ever->sampled_bytes);
}

/* Samples are written as seen: given "heap_v2", the reader scales them up. */
static void add_pprof_header(struct mmx_text *text, const struct mmx_report *report,
                             const struct mmx_snapshot *snapshot) {
    struct mmx_site_totals live = {0}, ever = {0};
    for (size_t i = 0; snapshot->sites && i < snapshot->sites->count; i++)
        mmx_site_totals_add(&live, &snapshot->sites->sites[i].totals, 1);
    for (const struct mmx_site *site = NULL; (site = mmx_site_after(site));)
        mmx_site_totals_add(&ever, &site->ever, 1);
    mmx_text_add(text, "heap profile: ");
    add_counts(text, &live, &ever);
    size_t distance = report->settings->profile_bytes;
    distance > 1 ? mmx_text_add(text, " heap_v2/%zu\n", distance)
                 : mmx_text_add(text, " heapprofile\n");
}

void mmx_write_pprof(struct mmx_text *text, const struct mmx_report *report,
                     const struct mmx_snapshot *snapshot) {
    add_pprof_header(text, report, snapshot);
    if (!report->profile) return;
    const struct mmx_live_site *live = snapshot->sites->sites;
    const struct mmx_live_site *live_end = live + snapshot->sites->count;
    for (const struct mmx_site *site = NULL;
         (site = mmx_profile_site_after(report->profile, site));) {
        bool is_live = live < live_end && live->site == site;
        add_counts(text, is_live ? &live++->totals : &(struct mmx_site_totals){0}, &site->ever);
        for (size_t i = 0; i < site->stack->depth; i++)
            mmx_text_add(text, " 0x%zx",
                         (size_t)report->profile->places[site->stack->frames[i]].address);
        mmx_text_add(text, site->stack->depth ? "\n" : " 0x0\n");
    }
    mmx_text_add(text, "\nMAPPED_LIBRARIES:\n");
    mmx_add_lines(text,
                  (struct mmx_span){report->profile->maps.bytes, report->profile->maps.length});
}

static void add_frame(struct mmx_text *text, const struct mmx_place *place) {
    mmx_text_add_char(text, ';');
    if (place->function) return mmx_add_folded_frame(text, mmx_span_of(place->function));
    char buffer[NAME_MAX + sizeof "+0x0123456789abcdef"];
    struct mmx_text name = mmx_text_in(buffer, sizeof buffer);
    mmx_place_add_name(&name, place);
    mmx_add_folded_frame(text, mmx_span_of(buffer));
}

void mmx_write_folded(struct mmx_text *text, const struct mmx_report *report,
                      const struct mmx_snapshot *snapshot) {
    for (size_t i = 0; report->profile && i < snapshot->sites->count; i++) {
        const struct mmx_live_site *live = &snapshot->sites->sites[i];
        const struct mmx_stack *stack = live->site->stack;
        mmx_add_folded_frame(text, mmx_span_of(report->origin.program));
        for (size_t depth = stack->depth; depth--;)
            add_frame(text, &report->profile->places[stack->frames[depth]]);
        mmx_text_add(text, " %zu\n", live->totals.requested);
    }
}
