#include "space/large.h"
#include "base/fault.h"
#include "base/settings.h"
#include "space/arenas.h"
#include <string.h>

/* From here, remapping a growing block beats copying it, and never holds two copies. */
#define REMAP_MIN_BYTES (8 * MMX_MIB)
/* Above this, glibc's calloc never touches a page, and programs count on that. */
#define ZEROED_RUN_MAX_BYTES (32 * MMX_MIB)

/* Both under the space lock. */
static struct mmx_ranges mappings;
static struct mmx_large_totals totals;

static bool is_mapping(const void *block) {
    return mmx_tag_of(block) != MMX_TAG_LARGE;
}

/* `sign` is 1 or -1. */
static void count(const struct mmx_range *block, size_t sign) {
    size_t bytes = sign * mmx_large_usable(block->requested);
    mmx_bump(totals.blocks, sign);
    mmx_bump(totals.requested, sign * block->requested);
    mmx_bump(totals.bytes, bytes);
    if (!is_mapping(block->start)) return;
    mmx_bump(totals.own_mappings, sign);
    mmx_bump(totals.own_mapping_bytes, bytes);
    mmx_poke(totals.most_mappings, mmx_max(totals.most_mappings, totals.own_mappings));
    mmx_poke(totals.most_mapping_bytes,
             mmx_max(totals.most_mapping_bytes, totals.own_mapping_bytes));
}

struct mmx_large_totals mmx_large_totals(void) {
    return (struct mmx_large_totals){mmx_peek(totals.blocks),
                                     mmx_peek(totals.requested),
                                     mmx_peek(totals.bytes),
                                     mmx_peek(totals.own_mappings),
                                     mmx_peek(totals.own_mapping_bytes),
                                     mmx_peek(totals.most_mappings),
                                     mmx_peek(totals.most_mapping_bytes)};
}

const struct mmx_range *mmx_large_next_mapping(const struct mmx_range *previous) {
    return mmx_ranges_first_fit(&mappings, previous ? mmx_range_end(previous) : NULL, 1);
}

static enum mmx_use expected_use(const struct mmx_request *request) {
    if (request->zeroed) return MMX_USE_SPARSE; /* programs count on calloc being lazy */
    return request->growing ? MMX_USE_DENSE : MMX_USE_UNKNOWN;
}

static void *allocate_run(const struct mmx_request *request) {
    struct mmx_claim claim;
    char *start = NULL;
    mmx_lock(&mmx_space.lock);
    struct mmx_range *run =
        mmx_arenas_take(mmx_round_up(mmx_large_usable(request->room), MMX_UNIT_BYTES),
                        request->align, expected_use(request));
    if (run && mmx_pages_claim(&mmx_space, run->start, mmx_large_usable(request->size), &claim)) {
        start = run->start;
        run->requested = request->size;
        mmx_set_tag(start, MMX_TAG_LARGE);
        count(run, 1);
    } else if (run) {
        mmx_arenas_give(run);
    }
    mmx_unlock(&mmx_space.lock);
    if (start && request->zeroed) mmx_pages_zero(start, request->size, &claim);
    return start;
}

/* Whole tracts, so that the last huge page need not be split or built from small ones. */
static size_t mapping_bytes(size_t requested) {
    return mmx_round_up(mmx_large_usable(requested), MMX_TRACT_BYTES);
}

static void list_mapping(struct mmx_range *mapping) {
    mmx_ranges_insert(&mappings, mapping);
    count(mapping, 1);
}

static void unlist_mapping(struct mmx_range *mapping) {
    mmx_ranges_remove(&mappings, mapping);
    count(mapping, (size_t)-1);
}

static void *allocate_mapping(size_t requested, size_t room, size_t align, enum mmx_use use) {
    if (!mmx_pages_hold(mmx_large_usable(requested))) return NULL;
    size_t size = mapping_bytes(room);
    char *start = mmx_os_map(NULL, size, align);
    struct mmx_range *mapping = NULL;
    bool huge = false;
    mmx_lock(&mmx_space.lock);
    if (start && (mapping = mmx_range_new(start, size))) {
        mapping->requested = requested;
        list_mapping(mapping);
        huge = mmx_huge_wanted(mmx_large_usable(requested), use);
    }
    mmx_unlock(&mmx_space.lock);
    if (mapping) {
        mmx_os_allow_huge_pages(start, size, huge);
        return start;
    }
    if (start) mmx_os_unmap(start, size);
    mmx_pages_unhold(mmx_large_usable(requested));
    return NULL;
}

void *mmx_large_allocate(const struct mmx_request *request) {
    size_t max_run = request->growing  ? REMAP_MIN_BYTES
                     : request->zeroed ? ZEROED_RUN_MAX_BYTES
                                       : mmx_max(MMX_RUN_MAX_BYTES, mmx_settings.cache_max_bytes);
    bool fits_run = request->size <= max_run && request->align <= MMX_RUN_MAX_BYTES;
    if (fits_run) return allocate_run(request);
    return allocate_mapping(request->size, request->size, request->align, expected_use(request));
}

static enum mmx_fault fault_at(const void *address, const struct mmx_range *container) {
    if (container) return MMX_FAULT_INTERIOR;
    if (!mmx_map_is_ours(address)) return MMX_FAULT_FOREIGN;
    return mmx_page_is_busy(address) ? MMX_FAULT_INTERIOR : MMX_FAULT_FREED;
}

/* Returns with the space lock held. */
static struct mmx_range *lock_block(const void *block, const char *call) {
    mmx_lock(&mmx_space.lock);
    struct mmx_range *range =
        is_mapping(block) ? mmx_ranges_containing(&mappings, block) : mmx_unit_of(block)->run;
    if (mmx_likely(range && range->start == block)) return range;
    enum mmx_fault fault = fault_at(block, range);
    mmx_unlock(&mmx_space.lock);
    mmx_fault(call, block, fault);
}

size_t mmx_large_usable_size(const void *block, const char *call) {
    size_t size = mmx_large_usable(lock_block(block, call)->requested);
    mmx_unlock(&mmx_space.lock);
    return size;
}

void mmx_large_free(void *block, const char *call) {
    struct mmx_range *range = lock_block(block, call);
    struct mmx_range was = *range;
    mmx_huge_observe(block, was.requested);
    if (!is_mapping(block)) {
        count(range, (size_t)-1);
        mmx_set_tag(block, MMX_TAG_NONE);
        mmx_pages_idle(&mmx_space, was.start, was.start + mmx_large_usable(was.requested));
        mmx_arenas_give(range);
        return mmx_unlock(&mmx_space.lock);
    }
    unlist_mapping(range);
    mmx_range_delete(range);
    mmx_unlock(&mmx_space.lock);
    /* At the kernel's limit on mappings, only the pages can go back. */
    if (!mmx_os_unmap(block, was.size)) mmx_os_release(block, was.size);
    mmx_pages_unhold(mmx_large_usable(was.requested));
}

static bool resize_run(struct mmx_range *run, size_t size) {
    size_t run_size = mmx_round_up(mmx_large_usable(size), MMX_UNIT_BYTES);
    char *end = run->start + mmx_large_usable(run->requested);
    char *new_end = run->start + mmx_large_usable(size);
    struct mmx_claim claim;
    if (new_end < end) {
        mmx_pages_idle(&mmx_space, new_end, end);
        mmx_arenas_resize(run, run_size, MMX_USE_SPARSE);
    } else if (new_end > end) {
        if (run_size > run->size && !mmx_arenas_resize(run, run_size, MMX_USE_DENSE)) return false;
        if (!mmx_pages_claim(&mmx_space, end, (size_t)(new_end - end), &claim)) return false;
    }
    count(run, (size_t)-1);
    run->requested = size;
    count(run, 1);
    return true;
}

/* The mapping is not listed, and no lock is held. */
static bool resize_unlisted(struct mmx_range *mapping, size_t size, size_t room) {
    size_t before = mmx_large_usable(mapping->requested);
    size_t after = mmx_large_usable(size);
    if (after > before && !mmx_pages_hold(after - before)) return false;
    if (mapping_bytes(room) != mapping->size) {
        char *start = mmx_os_remap(mapping->start, mapping->size, mapping_bytes(room));
        if (!start) {
            if (after > before) mmx_pages_unhold(after - before);
            return false;
        }
        mapping->start = start;
        mapping->size = mapping_bytes(room);
    }
    if (after < before) {
        if (after < mapping->size) mmx_os_release(mapping->start + after, mapping->size - after);
        mmx_pages_unhold(before - after);
    }
    mapping->requested = size;
    return true;
}

/* Lets go of the space lock meanwhile. */
static bool resize_mapping(struct mmx_range *mapping, size_t size, size_t room) {
    unlist_mapping(mapping);
    mmx_unlock(&mmx_space.lock);
    bool resized = resize_unlisted(mapping, size, room);
    mmx_lock(&mmx_space.lock);
    list_mapping(mapping);
    return resized;
}

void *mmx_large_resize(void *block, size_t size, const char *call) {
    struct mmx_range *range = lock_block(block, call);
    bool resized = is_mapping(block) ? resize_mapping(range, size, size) : resize_run(range, size);
    block = resized ? range->start : NULL;
    mmx_unlock(&mmx_space.lock);
    return block;
}

void *mmx_large_reserve(void *block, size_t size, size_t room) {
    if (!block) return allocate_mapping(size, room, 1, MMX_USE_SPARSE);
    struct mmx_range *range = lock_block(block, __func__);
    block = resize_mapping(range, size, room) ? range->start : NULL;
    mmx_unlock(&mmx_space.lock);
    return block;
}

void mmx_large_move(char *to, char *from, size_t size) {
    bool releases = size >= MMX_RUN_MAX_BYTES / 2 && is_mapping(to) && !is_mapping(from);
    for (char *end = from + mmx_round_down(size, mmx_page_bytes()); releases && from < end;) {
        size_t part =
            mmx_min((size_t)(end - from), (size_t)(mmx_align_up(from + 1, MMX_TRACT_BYTES) - from));
        memcpy(to, from, part);
        mmx_huge_demote(from, part);
        mmx_os_release(from, part);
        to += part, from += part, size -= part;
    }
    memcpy(to, from, size);
}
