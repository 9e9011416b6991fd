#include "base/bits.h"
#include "base/private_memory.h"
#include "report/reporter.h"
#include "space/pages.h"
#include "strategy/dispatch.h"
#include "strategy/totals.h"
#include "strategy/unrouted.h"
#include <errno.h>
#include <mmx/stats.h>
#include <stdlib.h>
#include <string.h>

#define LINES_BYTES (MMX_ACCOUNT_LINES_MAX * sizeof(struct mmx_account_line))

_Static_assert(sizeof((struct mmx_stats_account){0}.name) == MMX_ACCOUNT_NAME_BYTES, "fits");
_Static_assert(MMX_STATS_AS_TEXT == (int)MMX_FORMAT_TEXT &&
                   MMX_STATS_AS_JSON == (int)MMX_FORMAT_JSON &&
                   MMX_STATS_AS_PROMETHEUS == (int)MMX_FORMAT_PROMETHEUS,
               "the formats have the numbers of the setting's");

struct mmx_stats mmx_stats_read(void) {
    struct mmx_usage usage = mmx_usage_read();
    size_t held_bytes = usage.live_bytes + usage.metadata_bytes + usage.free_bytes;
    size_t limit_bytes = mmx_settings.limit_bytes;
    return (struct mmx_stats){.held_bytes = held_bytes,
                              .live_bytes = usage.live_bytes,
                              .metadata_bytes = usage.metadata_bytes,
                              .hole_bytes = usage.free_bytes - usage.cached_bytes,
                              .cached_bytes = usage.cached_bytes,
                              .peak_held_bytes =
                                  mmx_report_is_due() ? mmx_max(mmx_peak_bytes(), held_bytes) : 0,
                              .limit_bytes = limit_bytes == MMX_NEVER ? SIZE_MAX : limit_bytes};
}

static void export_line(struct mmx_stats_account *account, const struct mmx_account_line *line) {
    *account = (struct mmx_stats_account){.held_bytes = line->last.held_bytes,
                                          .used_bytes = line->last.used_bytes,
                                          .objects = line->last.objects,
                                          .peak_held_bytes = line->peak.held_bytes,
                                          .peak_used_bytes = line->peak.used_bytes,
                                          .peak_objects = line->peak.objects,
                                          .collections = line->collections.count,
                                          .pause_ns = line->collections.pause_ns,
                                          .longest_pause_ns = line->collections.longest_pause_ns};
    memcpy(account->family, line->family.start, line->family.length);
    memcpy(account->name, line->name, mmx_span_of(line->name).length);
}

size_t mmx_stats_accounts(struct mmx_stats_account *accounts, size_t capacity) {
    struct mmx_account_line *lines = mmx_private_memory(LINES_BYTES);
    if (!lines) {
        errno = ENOMEM;
        return 0;
    }
    size_t count = mmx_accounts_read(lines).count;
    for (size_t i = 0; i < mmx_min(count, capacity); i++) export_line(&accounts[i], &lines[i]);
    mmx_os_unmap(lines, LINES_BYTES);
    return count;
}

char *mmx_stats_snapshot(enum mmx_stats_format format) {
    if ((unsigned)format > MMX_STATS_AS_PROMETHEUS) {
        errno = EINVAL;
        return NULL;
    }
    char none[1], *copy = NULL;
    struct mmx_text text = mmx_text_in(none, sizeof none);
    if (mmx_text_enlarge(&text) && mmx_report_compose(&text, (enum mmx_format)format))
        copy = mmx_unrouted(malloc(text.length + 1));
    if (copy)
        memcpy(copy, text.bytes, text.length + 1);
    else
        errno = ENOMEM;
    mmx_text_discard(&text);
    return copy;
}

bool mmx_stats_report(void) {
    if (mmx_report_is_due()) {
        mmx_report_live(MMX_FOR_REQUEST);
        return true;
    }
    errno = ENOTSUP;
    return false;
}

size_t mmx_stats_trim(void) {
    size_t before = mmx_held_bytes();
    mmx_trim();
    return before - mmx_min(mmx_held_bytes(), before);
}
