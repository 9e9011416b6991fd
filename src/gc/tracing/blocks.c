#include "gc/tracing/blocks.h"
#include "gc/tracing/collector.h"

/* Old contents would keep garbage alive, so a block that will be scanned starts as zeros. */
void *mmx_gc_block_take(enum mmx_gc_kind kind, const struct mmx_request *request) {
    struct mmx_claim claim;
    mmx_gc_lock();
    struct mmx_gc_slot slot = mmx_gc_slot_take(kind, request, &claim);
    char *block = slot.slab ? mmx_gc_slot_start(slot) : NULL;
    size_t size = slot.slab ? slot.slab->slot_bytes : 0;
    /* The next collection must find the pointer itself, not just the parts to make it from. */
    __asm__ volatile("" : "+r"(block) : : "memory");
    if (block && claim.busy_bytes) mmx_collector_note_growth();
    mmx_gc_unlock();
    if (block && kind != MMX_GC_LEAF) mmx_pages_zero(block, size, &claim);
    return block;
}

struct mmx_gc_slot mmx_gc_block_lock(const void *block, const char *call) {
    struct mmx_gc_slot slot;
    enum mmx_fault fault;
    mmx_gc_lock();
    if (mmx_likely(mmx_gc_find_block(block, &slot, &fault))) return slot;
    mmx_gc_unlock();
    mmx_fault(call, block, fault);
}

bool mmx_gc_block_resize(struct mmx_gc_slot slot, size_t size) {
    if (slot.slab->class == MMX_GC_LONE)
        return size > MMX_GC_CLASS_MAX_BYTES && mmx_gc_slot_fit(slot, size);
    return size <= slot.slab->slot_bytes && size + 16 > slot.slab->slot_bytes / 2;
}
