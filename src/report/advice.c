#include "report/advice.h"
#include "strategy/segregated/chunks.h"
#include "strategy/segregated/classes.h"

/* The finest classes that keep the ABI's promise. Going below it is never advised. */
enum { FINE = 16 };
/* A setting is named only if it removes at least one part in this many of the rounding. */
enum { WORTHWHILE = 4 };

static bool matters(size_t bytes, size_t total) {
    return bytes > total / 20 && bytes > MMX_MIB;
}

/* What a block of this class would take among the finest classes, on average. */
static double fine_slot_bytes(const struct mmx_size_totals *size) {
    size_t class = mmx_class_for(size->most_bytes, 1);
    if (class == MMX_NO_CLASS) return (double)size->most_bytes;
    size_t below = class ? mmx_class_bytes(class - 1) : 0;
    double mean = mmx_mean_request(size);
    /* These were given room to grow, or were aligned on request, and would be again. */
    if (mean <= (double)below) return (double)(below + size->most_bytes + FINE) / 2;
    /* A mean that is nearly whole comes from one size, and any other from a spread. */
    size_t nearest = (size_t)(mean + 0.5);
    double off = mean - (double)nearest;
    return off * off < 0.01 ? (double)mmx_round_up(nearest, FINE) : mean + (FINE - 1) / 2.0;
}

static size_t saving_in(const struct mmx_size_totals *size, const struct mmx_settings *settings) {
    if (!mmx_is_slot_class(size)) {
        bool is_padded = settings->align_bytes > FINE && size->most_bytes <= MMX_MEDIUM_MAX_BYTES;
        size_t remaining = size->blocks * FINE / 2;
        return is_padded && size->rounding > remaining ? size->rounding - remaining : 0;
    }
    double share = 1 - fine_slot_bytes(size) / (double)size->most_bytes;
    if (share <= 0 || size->most_bytes > MMX_SMALL_MAX_LIMIT) return 0;
    return (size_t)(share * (double)(size->requested + size->rounding));
}

static void advise_on_classes(struct mmx_advice *advice, const struct mmx_totals *totals,
                              const struct mmx_settings *settings) {
    size_t saving = 0, small_max = 0;
    for (const struct mmx_size_totals *size = totals->sizes;
         size < totals->sizes + totals->size_count; size++) {
        size_t bytes = saving_in(size, settings);
        if (mmx_is_slot_class(size) && size->most_bytes > mmx_classes.small_max_bytes) {
            /* Each further class costs a little, so only sizes with much to gain get them. */
            if (bytes < totals->rounding / 20) continue;
            small_max = size->most_bytes;
        }
        saving += bytes;
    }
    if (saving < totals->rounding / WORTHWHILE) return;

    struct mmx_text text = mmx_text_in(advice->settings, sizeof advice->settings);
    if (settings->align_bytes > FINE) mmx_text_add(&text, "MMX_ALIGN=16 ");
    if (settings->strategy == MMX_STRATEGY_SEGREGATED &&
        (settings->step.bytes > FINE || settings->step.per_million))
        mmx_text_add(&text, "MMX_STEP=16 ");
    if (small_max) mmx_text_add(&text, "MMX_SMALL_MAX=%zu ", small_max);
    if (!text.length) return;
    advice->settings[text.length - 1] = '\0';
    advice->saving_bytes = saving;
}

static const struct mmx_size_totals *worst_size(const struct mmx_totals *totals, bool by_holes) {
    const struct mmx_size_totals *worst = NULL;
    for (const struct mmx_size_totals *size = totals->sizes;
         size < totals->sizes + totals->size_count; size++)
        if (!worst || (by_holes ? size->holes > worst->holes : size->rounding > worst->rounding))
            worst = size;
    return worst;
}

/* The program's own memory at its height, less the heap at its. Code and other files are left out,
 * or every small program would be told this. */
static size_t bytes_outside_heap(const struct mmx_report *report) {
    const struct mmx_process_memory *last = &report->history.last->exact.process;
    size_t most = mmx_max(report->kernel_peak_bytes, report->history.most_resident_bytes);
    size_t explained =
        last->resident_bytes - last->anonymous_bytes + mmx_snapshot_total(report->history.peak);
    return most - mmx_min(explained, most);
}

struct mmx_advice mmx_advise(const struct mmx_report *report) {
    const struct mmx_totals *totals = &report->history.peak->totals;
    size_t total = mmx_totals_sum(totals), outside = bytes_outside_heap(report);
    if (outside > total && outside > MMX_MIB)
        return (struct mmx_advice){.kind = MMX_ADVICE_BYPASS, .bytes = outside};

    size_t cached = report->settings->release_ms ? totals->cached : 0;
    size_t largest = mmx_max(mmx_max(totals->rounding, totals->holes), cached);
    if (!matters(largest, total)) return (struct mmx_advice){.kind = MMX_ADVICE_NONE};
    /* The quarantine is cached on purpose, and no delay releases it. */
    if (largest == cached && report->settings->strategy == MMX_STRATEGY_DEBUG)
        return (struct mmx_advice){.kind = MMX_ADVICE_NONE};
    if (largest == cached)
        return (struct mmx_advice){MMX_ADVICE_CACHED, cached, NULL, "MMX_RELEASE_MS=0", cached};

    bool is_holes = largest == totals->holes;
    struct mmx_advice advice = {.kind = is_holes ? MMX_ADVICE_HOLES : MMX_ADVICE_ROUNDING,
                                .bytes = largest};
    if (mmx_report_knows_sizes(report)) advice.size = worst_size(totals, is_holes);
    if (!is_holes) advise_on_classes(&advice, totals, report->settings);
    return advice;
}
