#include "report/profile/sites.h"
#include "report/storage.h"

struct list {
    struct mmx_table table;
    struct mmx_listed *first, *last;
};

static struct list frames, stacks, sites;

static bool append(struct list *list, struct mmx_listed *record, uint64_t key) {
    record->entry.key = key;
    record->number = list->table.count;
    if (!mmx_table_insert(&list->table, &record->entry)) return false;
    __atomic_store_n(list->last ? &list->last->later : &list->first, record, __ATOMIC_RELEASE);
    list->last = record;
    return true;
}

static const void *after(struct list *list, const void *previous) {
    const struct mmx_listed *record = previous;
    return __atomic_load_n(record ? &record->later : &list->first, __ATOMIC_ACQUIRE);
}

const struct mmx_frame *mmx_frame_after(const struct mmx_frame *previous) {
    return after(&frames, previous);
}

const struct mmx_stack *mmx_stack_after(const struct mmx_stack *previous) {
    return after(&stacks, previous);
}

const struct mmx_site *mmx_site_after(const struct mmx_site *previous) {
    return after(&sites, previous);
}

static const struct mmx_frame *frame_for(uintptr_t address) {
    struct mmx_frame *frame = mmx_table_find(&frames.table, address);
    if (frame) return frame;
    frame = mmx_storage_allocate(sizeof *frame);
    return frame && append(&frames, &frame->listed, address) ? frame : NULL;
}

/* A stack is known by its hash alone: among 2^18, two share one with a chance of 2^-29. */
static uint64_t hash_of(const uintptr_t *addresses, size_t depth) {
    uint64_t hash = depth;
    for (size_t i = 0; i < depth; i++) hash = mmx_scramble(hash + addresses[i]);
    return hash;
}

static const struct mmx_stack *stack_for(const uintptr_t *addresses, size_t depth, uint64_t hash) {
    struct mmx_stack *stack = mmx_table_find(&stacks.table, hash);
    if (stack) return stack;
    stack = mmx_storage_allocate(sizeof *stack + depth * sizeof *stack->frames);
    if (!stack) return NULL;
    for (; stack->depth < depth; stack->depth++) {
        const struct mmx_frame *frame = frame_for(addresses[stack->depth]);
        if (!frame) return NULL;
        stack->frames[stack->depth] = (uint32_t)frame->listed.number;
    }
    return append(&stacks, &stack->listed, hash) ? stack : NULL;
}

struct mmx_site *mmx_site_for(const uintptr_t *addresses, size_t depth, size_t block_bytes,
                              bool is_slot) {
    uint64_t hash = hash_of(addresses, depth), size_key = 2 * block_bytes + is_slot;
    struct mmx_site *site = mmx_table_find(&sites.table, hash + size_key);
    if (!site && sites.table.count >= MMX_SITES_MAX) {
        hash = hash_of(addresses, depth = 0);
        site = mmx_table_find(&sites.table, hash + size_key);
    }
    if (site) return site;

    const struct mmx_stack *stack = stack_for(addresses, depth, hash);
    site = stack ? mmx_storage_allocate(sizeof *site) : NULL;
    if (!site) return NULL;
    *site = (struct mmx_site){.stack = stack, .block_bytes = block_bytes, .is_slot = is_slot};
    return append(&sites, &site->listed, hash + size_key) ? site : NULL;
}

MMX_NOINLINE void mmx_sites_read(struct mmx_live_sites *live) {
    live->count = 0;
    for (const struct mmx_site *site = NULL; (site = mmx_site_after(site));) {
        struct mmx_site_totals totals = site->live;
        if (totals.samples) live->sites[live->count++] = (struct mmx_live_site){site, totals};
    }
}
