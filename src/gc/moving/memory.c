#include "gc/moving/memory.h"
#include "base/settings.h"
#include "report/accounts/accounts.h"
#include "report/peak.h"
#include "report/reporter.h"
#include "space/large.h"
#include "space/map.h"
#include "strategy/dispatch.h"
#include "strategy/upkeep.h"

static size_t held_bytes(const struct mmx_moving *heap) {
    return heap->young.committed_bytes + heap->old.committed_bytes +
           heap->remembered.committed_bytes + heap->large_held_bytes;
}

static bool may_grow(const struct mmx_moving *heap, size_t bytes) {
    return held_bytes(heap) + bytes <= heap->options.max_bytes;
}

/* `room` is 0 for a large object. */
static void *try_take(void *block, size_t size, size_t room) {
    struct mmx_request request = {size, size, mmx_settings.align_bytes, .zeroed = true};
    mmx_enter_slow_path();
    block = room ? mmx_large_reserve(block, size, room) : mmx_large_allocate(&request);
    mmx_leave_slow_path();
    return block;
}

/* What malloc keeps for reuse counts against the limits too. */
static void *take(void *block, size_t size, size_t room) {
    void *taken = try_take(block, size, room);
    if (taken) return taken;
    mmx_trim();
    return try_take(block, size, room);
}

static void give_back(void *block) {
    mmx_free(block, "mmx_heap_collect");
}

static void note_growth(const struct mmx_moving *heap) {
    mmx_moving_publish(heap);
    mmx_peak_note();
    if (mmx_settings.checkpoints) mmx_report_checkpoint();
}

bool mmx_area_resize(struct mmx_moving *heap, struct mmx_area *area, size_t committed_bytes,
                     size_t reserved_bytes) {
    committed_bytes = mmx_large_usable(committed_bytes);
    reserved_bytes = mmx_round_up(reserved_bytes, MMX_TRACT_BYTES);
    if (committed_bytes == area->committed_bytes && reserved_bytes == area->reserved_bytes)
        return true;
    bool grows = committed_bytes > area->committed_bytes;
    if (committed_bytes > reserved_bytes ||
        (grows && !may_grow(heap, committed_bytes - area->committed_bytes)))
        return false;
    char *start = take(area->start, committed_bytes, reserved_bytes);
    if (!start) return false;
    *area = (struct mmx_area){start, committed_bytes, reserved_bytes};
    if (grows) note_growth(heap);
    return true;
}

void mmx_area_release(struct mmx_area *area) {
    if (area->start) give_back(area->start);
    *area = (struct mmx_area){0};
}

struct mmx_large_object *mmx_large_object_new(struct mmx_moving *heap, size_t bytes) {
    size_t size = mmx_large_usable(offsetof(struct mmx_large_object, header) + bytes);
    if (!may_grow(heap, size)) return NULL;
    struct mmx_large_object *large = take(NULL, size, 0);
    if (!large) return NULL;
    large->range = (struct mmx_range){.start = (char *)large, .size = size};
    large->bytes = bytes;
    large->older = heap->newest_large;
    heap->newest_large = large;
    mmx_ranges_insert(&heap->large_by_address, &large->range);
    heap->large_held_bytes += size;
    heap->stats.large_bytes += bytes;
    heap->stats.allocated_bytes += bytes;
    note_growth(heap);
    return large;
}

struct mmx_large_object *mmx_large_object_at(const struct mmx_moving *heap, const void *value) {
    struct mmx_large_object *large = (void *)mmx_ranges_containing(&heap->large_by_address, value);
    return large && large->object == value ? large : NULL;
}

static void sweep(struct mmx_moving *heap, bool old_ones_too) {
    heap->inlined.young_large_bytes_ = 0;
    struct mmx_large_object **link = &heap->newest_large, *large;
    while ((large = *link) && (large->is_young || old_ones_too)) {
        if (large->is_marked) {
            large->is_marked = large->is_young = false;
            link = &large->older;
            continue;
        }
        *link = large->older;
        mmx_ranges_remove(&heap->large_by_address, &large->range);
        heap->large_held_bytes -= large->range.size;
        heap->stats.large_bytes -= large->bytes;
        give_back(large);
    }
}

void mmx_large_objects_sweep(struct mmx_moving *heap) {
    sweep(heap, true);
}

void mmx_large_objects_sweep_young(struct mmx_moving *heap) {
    sweep(heap, false);
}

struct mmx_heap_stats mmx_moving_stats(const struct mmx_moving *heap) {
    struct mmx_heap_stats stats = heap->stats;
    stats.held_bytes = held_bytes(heap);
    stats.reserved_bytes = heap->young.reserved_bytes + heap->old.reserved_bytes +
                           heap->remembered.reserved_bytes + heap->large_held_bytes;
    stats.allocated_bytes += mmx_window_used_bytes(heap);
    *(mmx_window_is_young(heap) ? &stats.young_bytes : &stats.old_bytes) +=
        mmx_window_used_bytes(heap);
    return stats;
}

void mmx_moving_publish(const struct mmx_moving *heap) {
    size_t used = heap->stats.old_bytes + heap->stats.large_bytes + mmx_window_used_bytes(heap);
    mmx_account_set(heap->account,
                    (struct mmx_holding){held_bytes(heap), used, heap->stats.live_objects});
}
