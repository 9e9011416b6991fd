#include "report/snapshot.h"
#include "base/clock.h"
#include "base/private_memory.h"
#include "report/exact/ledger.h"
#include "report/exact/survey.h"
#include "report/storage.h"
#include "report/watch.h"

struct mmx_snapshot *mmx_snapshots_create(size_t count) {
    size_t bytes = count * sizeof(struct mmx_snapshot);
    if (!mmx_watch.is_on) return mmx_private_memory(bytes);
    struct mmx_snapshot *snapshots = mmx_storage_reserve(bytes);
    for (struct mmx_snapshot *at = snapshots; at && at < snapshots + count; at++) {
        if (mmx_watch.is_exact && mmx_settings.format == MMX_FORMAT_JSON)
            at->map = mmx_storage_reserve(sizeof *at->map);
        if (mmx_watch.is_sampling && !(at->sites = mmx_storage_reserve(sizeof *at->sites)))
            return NULL;
    }
    return snapshots;
}

void mmx_snapshot_take(struct mmx_snapshot *snapshot) {
    snapshot->clock_ms = mmx_clock_ms();
    if (mmx_watch.is_exact && !mmx_peek(mmx_ledger.is_lost)) {
        mmx_survey(snapshot);
    } else {
        snapshot->exact = (struct mmx_exact){0};
        mmx_totals_read(&snapshot->totals);
    }
    if (snapshot->sites) mmx_sites_read(snapshot->sites);
}
