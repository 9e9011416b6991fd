#include "report/profile/sites.h"
#include "report/storage.h"

static struct mmx_list sites;

const struct mmx_site *mmx_site_after(const struct mmx_site *previous) {
    return mmx_list_after(&sites, previous);
}

struct mmx_site *mmx_site_for(const uintptr_t *addresses, size_t depth, size_t block_bytes,
                              bool is_slot) {
    uint64_t hash = mmx_stack_hash(addresses, depth), size_key = 2 * block_bytes + is_slot;
    struct mmx_site *site = mmx_table_find(&sites.table, hash + size_key);
    if (!site && sites.table.count >= MMX_SITES_MAX) {
        hash = mmx_stack_hash(addresses, depth = 0);
        site = mmx_table_find(&sites.table, hash + size_key);
    }
    if (site) return site;

    const struct mmx_stack *stack = mmx_stack_store(addresses, depth, mmx_storage_allocate);
    site = stack ? mmx_storage_allocate(sizeof *site) : NULL;
    if (!site) return NULL;
    *site = (struct mmx_site){.stack = stack, .block_bytes = block_bytes, .is_slot = is_slot};
    return mmx_list_append(&sites, &site->listed, hash + size_key, mmx_storage_allocate) ? site
                                                                                         : NULL;
}

MMX_NOINLINE void mmx_sites_read(struct mmx_live_sites *live) {
    live->count = 0;
    for (const struct mmx_site *site = NULL; (site = mmx_site_after(site));) {
        struct mmx_site_totals totals = site->live;
        if (totals.samples) live->sites[live->count++] = (struct mmx_live_site){site, totals};
    }
}
