#include "gc/tracing/leaks.h"
#include "base/private_memory.h"
#include "base/stack/sort.h"
#include "gc/tracing/inventory.h"
#include "gc/tracing/pause.h"
#include "gc/tracing/roots.h"
#include "report/profile/sampler.h"
#include "report/reporter.h"
#include "strategy/collected/slabs.h"
#include "strategy/debug/slots.h"
#include "strategy/segregated/fast.h"
#include <errno.h>
#include <mmx/leaks.h>
#include <string.h>

/* Sizes or sites beyond this many count only in the totals. */
#define MAX_GROUPS ((size_t)1 << 17)

struct search {
    struct mmx_marker marker;            /* first, so that it leads back here */
    struct mmx_listed_block *lost_block; /* whose words are being read */
};

static struct mmx_pile groups, ranking;

static struct mmx_extent words_of(const struct mmx_listed_block *block) {
    return (struct mmx_extent){block->start,
                               block->start + mmx_round_down(block->size, sizeof(void *))};
}

MMX_INLINE bool mark_reachable(uintptr_t word, struct mmx_extent *words, void *unused) {
    (void)unused;
    struct mmx_listed_block *block = mmx_inventory_find(word);
    if (!block || block->is_reachable) return false;
    block->is_reachable = true;
    *words = words_of(block);
    return words->start < words->end;
}

MMX_INLINE bool mark_indirect(uintptr_t word, struct mmx_extent *words, void *lost_block) {
    (void)words;
    struct mmx_listed_block *block = mmx_inventory_find(word);
    if (block && block != lost_block) block->is_indirect = true;
    return false;
}

static void follow_reachable(struct mmx_marker *marker, struct mmx_extent extent) {
    mmx_marker_follow(marker, extent, mark_reachable, NULL);
}

static void follow_indirect(struct mmx_marker *marker, struct mmx_extent extent) {
    mmx_marker_follow(marker, extent, mark_indirect, ((struct search *)marker)->lost_block);
}

/* A thread that was stopped inside malloc may have taken a slot, and not yet read its address. */
static bool is_lost(const struct mmx_listed_block *block) {
    if (block->is_reachable) return false;
    return mmx_tag_of(block->start) < MMX_TAG_SLAB ||
           (block->size >= mmx_page_bytes() && !mmx_os_is_readable(block->start)) ||
           *(const mmx_mark *)block->start != MMX_FREE_MARK;
}

static const char *classify(const struct mmx_inventory *inventory, const struct mmx_world *world) {
    struct search search = {.marker = {follow_reachable, inventory->low, .high = inventory->high}};
    struct mmx_marker *marker = &search.marker;
    mmx_marker_open(marker);
    mmx_mark_roots(marker, world, MMX_LIVE_FRAMES);
    mmx_gc_heap_walk(MMX_GC_SCANNED, &(struct mmx_visitor){mmx_mark_from_piece, marker});
    mmx_marker_finish(marker);
    marker->follow = follow_indirect;
    for (size_t i = 0; i < inventory->count; i++) {
        struct mmx_listed_block *block = &inventory->blocks[i];
        block->is_reachable = !is_lost(block);
        if (block->is_reachable) continue;
        search.lost_block = block;
        mmx_marker_block(marker, words_of(block));
        mmx_marker_finish(marker);
    }
    return mmx_marker_close(marker);
}

static size_t bytes_of(const struct mmx_listed_block *block) {
    return (size_t)block->size - block->slack;
}

static void count_in(struct mmx_tally *tally, const struct mmx_listed_block *block) {
    tally->blocks++;
    tally->bytes += bytes_of(block);
}

static void count_lost(struct mmx_lost *lost, const struct mmx_listed_block *block) {
    count_in(&lost->all, block);
    if (block->is_indirect) count_in(&lost->indirect, block);
}

/* Fills in the row's key. False if the block has none. */
typedef bool grouper(const struct mmx_listed_block *block, struct mmx_leak_row *row);

static bool by_size(const struct mmx_listed_block *block, struct mmx_leak_row *row) {
    row->block_bytes = bytes_of(block);
    return true;
}

static bool by_site(const struct mmx_listed_block *block, struct mmx_leak_row *row) {
    const struct mmx_record *record =
        mmx_is_debugging() ? mmx_slot_around(block->start).record : NULL;
    row->stack = record ? record->allocated_at : mmx_sampler_stack_of(block->start);
    return row->stack;
}

/* The groups are a hash table that is at most half full. */
static void gather(const struct mmx_inventory *inventory, grouper *group_of, size_t slots) {
    struct mmx_leak_row *table = memset(groups.items, 0, slots * sizeof *table);
    ranking.count = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct mmx_listed_block *block = &inventory->blocks[i];
        struct mmx_leak_row wanted = {0};
        if (block->is_reachable || !group_of(block, &wanted)) continue;
        size_t at = mmx_scramble(wanted.block_bytes) % slots;
        while (table[at].lost.all.blocks && table[at].block_bytes != wanted.block_bytes)
            at = (at + 1) % slots;
        if (!table[at].lost.all.blocks) {
            if (ranking.count == slots / 2) continue;
            table[at] = wanted;
            ((struct mmx_keyed *)ranking.items)[ranking.count++].index = at;
        }
        count_lost(&table[at].lost, block);
    }
}

static void group(const struct mmx_inventory *inventory, size_t lost_blocks, grouper *group_of,
                  struct mmx_leak_rows *rows) {
    size_t most = mmx_min(lost_blocks, MAX_GROUPS);
    if (!most || !mmx_pile_reserve(&groups, 2 * most * sizeof(struct mmx_leak_row)) ||
        !mmx_pile_reserve(&ranking, most * sizeof(struct mmx_keyed)))
        return;
    gather(inventory, group_of, 2 * most);
    const struct mmx_leak_row *table = groups.items;
    struct mmx_keyed *ranks = ranking.items;
    for (size_t i = 0; i < ranking.count; i++) ranks[i].key = ~table[ranks[i].index].lost.all.bytes;
    mmx_sort(ranks, ranking.count);
    for (; rows->count < mmx_min(ranking.count, MMX_LEAK_ROWS_MAX); rows->count++)
        rows->rows[rows->count] = table[ranks[rows->count].index];
}

static const char *search_heap(const struct mmx_world *world, void *context) {
    struct mmx_leaks *leaks = context;
    struct mmx_inventory inventory;
    const char *problem =
        mmx_inventory_take(&inventory) ? classify(&inventory, world) : MMX_NO_MEMORY;
    if (problem) return problem;
    for (const struct mmx_listed_block *block = inventory.blocks;
         block < inventory.blocks + inventory.count; block++)
        block->is_reachable ? count_in(&leaks->reachable, block) : count_lost(&leaks->lost, block);
    group(&inventory, leaks->lost.all.blocks, by_size, &leaks->sizes);
    group(&inventory, leaks->lost.all.blocks, by_site, &leaks->sites);
    return NULL;
}

static MMX_COLD void find(struct mmx_leaks *leaks) {
    leaks->reachable = (struct mmx_tally){0};
    leaks->lost = (struct mmx_lost){0};
    leaks->sizes.count = leaks->sites.count = 0;
    leaks->problem = "a signal or a fork has interrupted the allocator";
    if (mmx_is_in_allocator() || mmx_holds_every_lock) return;
    uint64_t signal_mask = mmx_pause_begin();
    leaks->problem = mmx_world_run(search_heap, leaks);
    mmx_pause_end(signal_mask);
    mmx_wipe_stack();
}

MMX_COLD void mmx_leaks_start(void) {
    mmx_report_leak_finder = find;
    uint64_t signal_mask = mmx_pause_begin();
    mmx_world_prepare(); /* so that a forked child knows that it is one */
    mmx_pause_end(signal_mask);
}

static MMX_NOINLINE bool summarise(struct mmx_leaks_summary *summary) {
    struct mmx_leaks *leaks = mmx_private_memory(sizeof *leaks);
    if (!leaks) return false;
    find(leaks);
    bool is_found = !leaks->problem;
    *summary = (struct mmx_leaks_summary){leaks->lost.all.blocks,      leaks->lost.all.bytes,
                                          leaks->lost.indirect.blocks, leaks->lost.indirect.bytes,
                                          leaks->reachable.blocks,     leaks->reachable.bytes};
    mmx_os_unmap(leaks, sizeof *leaks);
    return is_found;
}

bool mmx_leaks_find(struct mmx_leaks_summary *summary) {
    *summary = (struct mmx_leaks_summary){0};
    mmx_wipe_stack();
    if (summarise(summary)) return true;
    errno = EAGAIN;
    return false;
}

bool mmx_leaks_report(void) {
    mmx_wipe_stack();
    if (mmx_report_with_leaks(MMX_FOR_REQUEST, find)) return true;
    errno = ENOTSUP;
    return false;
}
