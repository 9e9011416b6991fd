/* The functions of <mmx/gc.h>. */
#include "gc/tracing/blocks.h"
#include "gc/tracing/collector.h"
#include "gc/tracing/cursors.h"
#include "gc/tracing/registry.h"
#include "report/reporter.h"
#include "strategy/dispatch.h"
#include "strategy/upkeep.h"
#include <errno.h>
#include <string.h>

enum { ALIGN = 16 };

static MMX_THREAD_LOCAL bool is_finalizing;

static bool succeeds(bool success, int error) {
    if (!success) errno = error;
    return success;
}

static size_t run_finalizers(bool is_asked) {
    if (mmx_likely(!mmx_registry_has_due()) || is_finalizing) return 0;
    int saved_errno = errno;
    size_t count = 0;
    for (is_finalizing = true;; count++) {
        struct mmx_finalization due = {0};
        mmx_gc_lock();
        if (is_asked || !mmx_collector_defers_finalizers()) due = mmx_registry_take_due();
        mmx_gc_unlock();
        if (!due.finalizer) break;
        due.finalizer(due.block, due.context);
    }
    is_finalizing = false;
    errno = saved_errno;
    return count;
}

static void *try_allocate(enum mmx_gc_kind kind, const struct mmx_request *request) {
    if (request->room > MMX_GC_CLASS_MAX_BYTES) return mmx_gc_block_take(kind, request);
    size_t class = mmx_bin_of(request->room - 1);
    return mmx_cursor_refill(kind, class) ? mmx_cursor_take(kind, class) : NULL;
}

static MMX_COLD void *allocate_at_last(enum mmx_gc_kind kind, const struct mmx_request *request) {
    struct mmx_request exact = *request;
    exact.room = exact.size;
    mmx_collect();
    mmx_gc_heap_give_up();
    mmx_give_back_all(MMX_MIB);
    return mmx_gc_block_take(kind, &exact);
}

/* Finalizers run last, since they may allocate too. */
static MMX_NOINLINE void *allocate_from_heap(enum mmx_gc_kind kind, size_t size, size_t room) {
    struct mmx_request request = {size, room, ALIGN, .zeroed = kind == MMX_GC_SCANNED};
    void *block = NULL;
    mmx_collector_start();
    if (room < MMX_IMPOSSIBLE_BYTES) {
        mmx_collect_if_due();
        mmx_enter_slow_path();
        block = try_allocate(kind, &request);
        if (mmx_unlikely(!block)) block = allocate_at_last(kind, &request);
        mmx_leave_slow_path();
    }
    block ? mmx_peak_note() : mmx_report_refusal(size);
    if (mmx_unlikely(mmx_settings.checkpoints)) mmx_report_checkpoint();
    run_finalizers(false);
    succeeds(block, ENOMEM);
    return block;
}

MMX_INLINE void *allocate(enum mmx_gc_kind kind, size_t size, size_t room) {
    void *block =
        room <= MMX_GC_CLASS_MAX_BYTES ? mmx_cursor_take(kind, mmx_bin_of(room - 1)) : NULL;
    return block ? block : allocate_from_heap(kind, size, room);
}

void *mmx_gc_alloc_slow(size_t size, bool is_leaf) {
    size += !size;
    return allocate(is_leaf ? MMX_GC_LEAF : MMX_GC_SCANNED, size, size);
}

static struct mmx_gc_slot lock_own_block(const void *block, const char *call) {
    struct mmx_gc_slot slot = mmx_gc_block_lock(block, call);
    if (slot.slab->kind != MMX_GC_MALLOC) return slot;
    mmx_gc_unlock();
    mmx_fault(call, block, MMX_FAULT_FOREIGN);
}

static void free_block(void *block, void *successor, const char *call) {
    struct mmx_gc_slot slot = lock_own_block(block, call);
    mmx_registry_pass_finalizer(block, successor);
    mmx_gc_slot_give(slot);
    mmx_gc_unlock();
}

void mmx_gc_free(void *block) {
    if (block) free_block(block, NULL, "mmx_gc_free");
}

void *mmx_gc_realloc(void *block, size_t size) {
    size_t wanted = mmx_max(size, 1);
    if (!block) return allocate(MMX_GC_SCANNED, wanted, wanted);
    struct mmx_gc_slot slot = lock_own_block(block, "mmx_gc_realloc");
    enum mmx_gc_kind kind = slot.slab->kind;
    size_t usable = slot.slab->slot_bytes;
    bool stays = size < MMX_IMPOSSIBLE_BYTES && mmx_gc_block_resize(slot, size);
    size_t kept = mmx_min(usable, slot.slab->slot_bytes);
    mmx_gc_unlock();

    void *moved = stays ? NULL : allocate(kind, wanted, mmx_room_to_grow(usable, wanted));
    if (moved) {
        memcpy(moved, block, mmx_min(usable, size));
        free_block(block, moved, "mmx_gc_realloc");
        return moved;
    }
    if (!stays && size > usable) return NULL;
    /* What is cut off must read as zeros if the block grows again. */
    if (kind == MMX_GC_SCANNED && size < kept) memset((char *)block + size, 0, kept - size);
    return block;
}

static bool change_registry(bool (*change)(const void *), const void *address, int error) {
    mmx_collector_start();
    mmx_gc_lock();
    bool is_changed = change(address);
    mmx_gc_unlock();
    return succeeds(is_changed, error);
}

bool mmx_gc_add_root(const void *pointer) {
    return change_registry(mmx_registry_add_root, pointer, ENOMEM);
}

bool mmx_gc_remove_root(const void *pointer) {
    return change_registry(mmx_registry_remove_root, pointer, ENOENT);
}

bool mmx_gc_remove_range(const void *start) {
    return change_registry(mmx_registry_remove_range, start, ENOENT);
}

bool mmx_gc_add_range(const void *start, size_t size) {
    if (!start || size >= MMX_IMPOSSIBLE_BYTES ||
        (uintptr_t)start > UINTPTR_MAX - MMX_IMPOSSIBLE_BYTES)
        return succeeds(false, EINVAL);
    mmx_collector_start();
    mmx_gc_lock();
    bool is_added = mmx_registry_add_range(start, size);
    mmx_gc_unlock();
    return succeeds(is_added, ENOMEM);
}

bool mmx_gc_set_finalizer(void *block, mmx_gc_finalizer *finalizer, void *context) {
    lock_own_block(block, "mmx_gc_set_finalizer");
    bool is_set = mmx_registry_set_finalizer((struct mmx_finalization){block, finalizer, context});
    mmx_gc_unlock();
    return succeeds(is_set, ENOMEM);
}

size_t mmx_gc_run_finalizers(void) {
    return run_finalizers(true);
}

bool mmx_gc_collect(void) {
    mmx_collector_start();
    enum mmx_collection result = mmx_collect();
    mmx_enter_allocator();
    mmx_upkeep_after();
    mmx_leave_allocator();
    run_finalizers(false);
    return succeeds(result == MMX_COLLECTED, result == MMX_COLLECTION_SKIPPED ? EAGAIN : EBUSY);
}

static void set_disabled(bool disables) {
    mmx_gc_lock();
    mmx_collector_disable(disables);
    mmx_gc_unlock();
}

void mmx_gc_disable(void) {
    set_disabled(true);
}

void mmx_gc_enable(void) {
    set_disabled(false);
}

void mmx_gc_configure(const struct mmx_gc_options *options) {
    mmx_collector_configure(options ? options : &(struct mmx_gc_options){0});
}

struct mmx_gc_stats mmx_gc_stats(void) {
    mmx_gc_lock();
    struct mmx_gc_stats statistics = mmx_collector_statistics();
    mmx_gc_unlock();
    return statistics;
}
