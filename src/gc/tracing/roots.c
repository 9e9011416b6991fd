#include "gc/tracing/roots.h"
#include "base/stack/sort.h"
#include "gc/tracing/registry.h"
#include "report/accounts/accounts.h"
#include "space/arenas.h"
#include "space/large.h"
#include "space/meta.h"
#include "strategy/plots.h"

#define THREAD_RECORD_BYTES (3 * MMX_KIB) /* at most */
/* Reading pages that may never have been written takes time, and fills those of shared memory. */
#define MAX_BLIND_BYTES (1024 * MMX_MIB)

struct root {
    struct mmx_extent extent;
    enum mmx_mapping_kind kind;
};

struct search {
    struct mmx_marker *marker;
    const struct mmx_world *world;
    enum mmx_stack_rule rule;
    size_t next_ours, blind_bytes;
    struct mmx_extent guard; /* the latest mapping that cannot be read */
    char *thread_record;
};

/* Our own memory, as keyed items: the key is the start, and the index the end. */
static struct mmx_pile ours;
static struct mmx_pile roots;

bool mmx_roots_prepare(void) {
    return mmx_pile_reserve(&ours, 1) && mmx_pile_reserve(&roots, 1);
}

static void add_ours(struct mmx_extent extent, void *context) {
    struct mmx_keyed *item = mmx_pile_add(&ours, sizeof *item);
    if (item)
        *item = (struct mmx_keyed){(uintptr_t)extent.start, (uintptr_t)extent.end};
    else
        ((struct search *)context)->marker->problem = MMX_NO_MEMORY;
}

static void add_root(struct search *search, char *start, char *end, enum mmx_mapping_kind kind) {
    if (start >= end) return;
    if (kind == MMX_MAPPED_OPAQUE || search->marker->pages.pagemap < 0)
        search->blind_bytes += (size_t)(end - start);
    if (search->blind_bytes > MAX_BLIND_BYTES)
        search->marker->problem = "more than 1 GiB of mappings would have to be read whole";
    struct root *root = mmx_pile_add(&roots, sizeof *root);
    if (root)
        *root = (struct root){{start, end}, kind};
    else
        search->marker->problem = MMX_NO_MEMORY;
}

static void add_arenas(struct search *search, const struct mmx_sheet *sheet) {
    for (size_t first = 0, end; first < MMX_SHEET_UNITS; first = end + 1) {
        for (end = first; end < MMX_SHEET_UNITS && sheet->units[end].keeper;) end++;
        if (end > first)
            add_ours((struct mmx_extent){sheet->start + first * MMX_UNIT_BYTES,
                                         sheet->start + end * MMX_UNIT_BYTES},
                     search);
    }
}

static void list_ours(struct search *search) {
    for (struct mmx_sheet *sheet = mmx_highest_sheet(); sheet; sheet = mmx_sheet_below(sheet))
        add_arenas(search, sheet);
    for (const struct mmx_range *block = NULL; (block = mmx_large_next_mapping(block));)
        add_ours((struct mmx_extent){block->start, mmx_range_end(block)}, search);
    mmx_meta_each_supply(add_ours, search);
    mmx_huge_each_record(add_ours, search);
    add_ours((struct mmx_extent){(char *)&mmx_plots, (char *)(&mmx_plots + 1)}, search);
    mmx_piles_each(add_ours, search);
    mmx_sort(ours.items, ours.count);
}

/* Mappings come in order of address. True if some of this one is ours. */
static bool pass_ours(struct search *search, struct mmx_extent extent, enum mmx_mapping_kind kind,
                      bool adds_the_rest) {
    const struct mmx_keyed *items = ours.items;
    while (search->next_ours < ours.count && (char *)items[search->next_ours].index <= extent.start)
        search->next_ours++;
    size_t i = search->next_ours;
    for (; i < ours.count && (char *)items[i].key < extent.end; i++) {
        if (adds_the_rest) add_root(search, extent.start, (char *)items[i].key, kind);
        extent.start = (char *)mmx_max((uintptr_t)extent.start, items[i].index);
    }
    if (adds_the_rest) add_root(search, extent.start, extent.end, kind);
    return i > search->next_ours;
}

/* glibc puts its record of a thread above the thread's stack, and keeps both once it has ended. The
 * record holds its own address twice, and that of the guard page. */
static void find_thread_record(struct mmx_extent stretch, void *context) {
    struct search *search = context;
    for (char *at = stretch.start; at < stretch.end && !search->thread_record;
         at += MMX_CACHE_LINE) {
        char **words = (char **)at;
        if (words[0] != at || words[2] != at) continue;
        size_t count = mmx_min((size_t)(stretch.end - at), THREAD_RECORD_BYTES) / sizeof *words;
        while (count--)
            if (mmx_extent_holds(search->guard, words[count])) search->thread_record = at;
    }
}

/* Ends at its start unless the mapping begins with a thread's stack. */
static struct mmx_extent stack_in(struct search *search, const struct mmx_mapping *mapping) {
    struct mmx_extent extent = mapping->extent;
    if (mapping->kind == MMX_MAPPED_MAIN_STACK) return extent;
    search->thread_record = NULL;
    if (mapping->kind == MMX_MAPPED_ANONYMOUS && extent.start == search->guard.end &&
        !mmx_map_is_ours(extent.start))
        mmx_pages_each_written(&search->marker->pages, extent, mapping->kind, find_thread_record,
                               search);
    extent.end = search->thread_record ? search->thread_record : extent.start;
    return extent;
}

static char *start_of_live_part(struct search *search, const struct mmx_mapping *mapping) {
    struct mmx_extent stack = stack_in(search, mapping);
    if (stack.start == stack.end) return stack.start;
    bool has_ended = mapping->kind != MMX_MAPPED_MAIN_STACK && !search->world->is_forked;
    char *lowest = stack.end; /* one thread's stack may be an array in another's frame */
    for (const struct mmx_stopped_thread *thread = search->world->threads;
         thread < search->world->threads + search->world->thread_count; thread++) {
        if (mmx_extent_holds(stack, thread->stack_end) && thread->stack_end < lowest)
            lowest = thread->stack_end;
        /* It may be running on another stack. */
        if (mmx_extent_holds(mapping->extent, thread->locals)) has_ended = false;
    }
    return has_ended || lowest < stack.end ? lowest : stack.start;
}

/* Data may have been written and then sealed. */
static bool may_hold_pointers(const struct mmx_mapping *mapping) {
    if (mapping->kind == MMX_MAPPED_DEVICE) return false;
    return mapping->is_writable || mapping->kind == MMX_MAPPED_ANONYMOUS ||
           (mapping->kind == MMX_MAPPED_COPY && !mapping->is_executable);
}

static void add_mapping(const struct mmx_mapping *mapping, void *context) {
    struct search *search = context;
    struct mmx_extent extent = mapping->extent;
    if (!mapping->is_readable) {
        search->guard = extent;
        if (!pass_ours(search, extent, mapping->kind, false)) return;
        /* The program has protected a part of a block, perhaps as the guard of a stack. */
        search->marker->pages.distrusts_access = true;
        search->marker->careful_bytes = mmx_page_bytes();
        return;
    }
    if (!may_hold_pointers(mapping)) return;
    if ((uintptr_t)extent.end >> MMX_WORDS_SHIFT)
        search->marker->problem = "a mapping lies above 48 bits";
    if (search->rule == MMX_LIVE_FRAMES) extent.start = start_of_live_part(search, mapping);
    pass_ours(search, extent, mapping->kind, true);
}

/* A pile that moves meanwhile would be taken for a root, and could move again before it is read. */
static void list_roots(struct search search) {
    for (size_t pile_bytes = 0; pile_bytes != mmx_piles_bytes() && !search.marker->problem;) {
        pile_bytes = mmx_piles_bytes();
        ours.count = roots.count = search.next_ours = search.blind_bytes = 0;
        list_ours(&search);
        if (!mmx_mappings_each(add_mapping, &search)) search.marker->problem = MMX_NO_PROC;
    }
}

static void mark_stretch(struct mmx_extent stretch, void *context) {
    struct mmx_marker *marker = context;
    marker->root_bytes += mmx_extent_bytes(stretch);
    mmx_marker_stretch(stretch, marker);
}

static void mark_owner(const void *owner, void *marker) {
    mmx_marker_word(marker, owner);
}

void mmx_mark_roots(struct mmx_marker *marker, const struct mmx_world *world,
                    enum mmx_stack_rule rule) {
    list_roots((struct search){marker, world, .rule = rule});
    for (size_t i = 0; i < roots.count && !marker->problem; i++) {
        const struct root *root = (struct root *)roots.items + i;
        mmx_pages_each_written(&marker->pages, root->extent, root->kind, mark_stretch, marker);
    }
    mark_stretch(world->registers, marker);
    /* Either stack may be a block to which nothing else points. */
    mmx_marker_word(marker, world->threads->stack_end);
    mmx_marker_word(marker, world->signal_stack);
    mmx_accounts_each_owner(mark_owner, marker);
    mmx_registry_mark(marker);
    mmx_marker_finish(marker);
}

void mmx_mark_from_piece(const struct mmx_piece *piece, void *context) {
    struct mmx_marker *marker = context;
    if (piece->kind != MMX_PIECE_LIVE) return;
    marker->root_bytes += piece->size;
    mmx_marker_block(marker, (struct mmx_extent){piece->start, piece->start + piece->size});
}
