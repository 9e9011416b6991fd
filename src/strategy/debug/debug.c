/* The debug strategy: checks all that a program says about a block, and all that it did around it.
 * A block's usable size is exactly its request, so the very next byte is a guard. */
#include "base/fault.h"
#include "base/stack/capture.h"
#include "space/meta.h"
#include "strategy/debug/finding.h"
#include "strategy/debug/paint.h"
#include "strategy/debug/quarantine.h"
#include "strategy/strategy.h"

/* Below these sizes realloc always moves a block, which exposes pointers to its old place. Above
 * them that could take quadratic time. */
#define ALWAYS_MOVED_BYTES 256
#define ALWAYS_MOVED_GUARDED_BYTES (64 * MMX_KIB)

static struct mmx_lock *const lock = &mmx_debug_keeper.lock; /* guards the rest */
static size_t live_blocks, requested_bytes, guard_bytes;     /* read without the lock */
static uint64_t draws;

static const char makers[][sizeof "mmx_realtime_alloc"] = {
    [MMX_FAMILY_MALLOC] = "malloc",           [MMX_FAMILY_NEW] = "new",
    [MMX_FAMILY_NEW_ARRAY] = "new[]",         [MMX_FAMILY_POOL] = "mmx_pool_alloc",
    [MMX_FAMILY_REGION] = "mmx_region_alloc", [MMX_FAMILY_REALTIME] = "mmx_realtime_alloc",
    [MMX_FAMILY_REF] = "mmx_ref_alloc",       [MMX_FAMILY_ARRAY] = "mmx_array_create",
    [MMX_FAMILY_STORE] = "mmx_store_create",
};

static void start(void) {
    draws = (uintptr_t)&draws; /* so that each run guards another sample */
    mmx_slots_start();
    mmx_capture_start();
    mmx_fault_epilogue = mmx_finding_add_stack;
}

/* `sign` is 1 or -1. */
static void count_block(struct mmx_slot slot, size_t sign) {
    mmx_bump(live_blocks, sign);
    mmx_bump(requested_bytes, sign * slot.record->size);
    mmx_bump(guard_bytes, sign * (slot.slab->slot_bytes - slot.record->size));
}

/* A big block that grows needs room after it, where the page would be. */
static bool wants_guard_page(const struct mmx_request *request) {
    size_t every = mmx_settings.guard_every;
    return every && mmx_scramble(++draws) % every == 0 &&
           !(request->growing && request->size >= ALWAYS_MOVED_GUARDED_BYTES);
}

static void *allocate(const struct mmx_request *request) {
    const struct mmx_stack *stack = mmx_capture(mmx_meta_allocate);
    struct mmx_claim claim;
    char *block = NULL;
    mmx_lock(lock);
    struct mmx_slot slot = mmx_slot_take(request, wants_guard_page(request), &claim);
    if (slot.record) {
        block = mmx_slot_block(slot);
        slot.record->allocated_at = stack;
        mmx_paint_guards(slot);
        count_block(slot, 1);
    }
    mmx_unlock(lock);
    if (!block) return NULL;
    request->zeroed ? mmx_pages_zero(block, request->size, &claim)
                    : mmx_paint_junk(block, request->size);
    return block;
}

static void check_family(struct mmx_slot slot, enum mmx_family family, const char *call) {
    if (mmx_likely(slot.record->family == family)) return;
    char buffer[MMX_FAULT_PHRASE_BYTES];
    struct mmx_text fault = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&fault, "mismatched %s and %s", makers[slot.record->family], call);
    mmx_finding(slot, call, buffer);
}

static bool frees(const char *call) {
    return mmx_after_part(call, "free") || mmx_after_part(call, "delete");
}

static MMX_COLD _Noreturn void refuse_freed(struct mmx_slot slot, const char *call) {
    mmx_finding(slot, call, frees(call) ? "double free" : "use after free");
}

static MMX_COLD _Noreturn void refuse(struct mmx_slot slot, const char *address, const char *call) {
    if (!slot.record) {
        mmx_unlock(lock);
        mmx_fault(call, address, MMX_FAULT_INTERIOR);
    }
    if (address == mmx_slot_block(slot)) refuse_freed(slot, call);
    bool is_live = slot.record->state == MMX_SLOT_LIVE;
    if (is_live && slot.record->family >= MMX_FAMILY_POOL)
        check_family(slot, MMX_FAMILY_MALLOC, call);
    mmx_finding_at(slot, call, is_live ? "interior pointer" : "stale pointer", address);
}

/* Returns with the lock held. */
MMX_INLINE struct mmx_slot lock_live(const void *block, const char *call) {
    mmx_lock(lock);
    struct mmx_slot slot = mmx_slot_around(block);
    if (mmx_unlikely(!slot.record || slot.record->state != MMX_SLOT_LIVE ||
                     block != mmx_slot_block(slot)))
        refuse(slot, block, call);
    return slot;
}

MMX_INLINE struct mmx_slot lock_intact(const void *block, const char *call) {
    struct mmx_slot slot = lock_live(block, call);
    check_family(slot, MMX_FAMILY_MALLOC, call);
    mmx_paint_check(slot, call);
    return slot;
}

static void free_block(void *block, const char *call) {
    __builtin_prefetch((char *)block - 1, 1);
    const struct mmx_stack *stack = mmx_capture(mmx_meta_allocate);
    mmx_capture_note_free(block);
    struct mmx_slot slot = lock_intact(block, call);
    count_block(slot, (size_t)-1);
    slot.record->freed_at = stack;
    mmx_quarantine_add(slot, call);
    mmx_unlock(lock);
}

static size_t usable_size(const void *block, const char *call) {
    size_t size = lock_live(block, call).record->size;
    mmx_unlock(lock);
    return size;
}

static bool set_size(struct mmx_slot slot, size_t size) {
    count_block(slot, (size_t)-1);
    bool fits =
        size <= mmx_slot_room(slot) && (!mmx_slot_is_lone(slot) || mmx_slot_fit(slot, size));
    if (fits) {
        slot.record->size = size;
        mmx_paint_guards(slot);
    }
    count_block(slot, 1);
    return fits;
}

/* A block shrinks here even if it is to move, since there may be no memory for that. */
static bool resize(void *block, const struct mmx_request *request) {
    struct mmx_slot slot = lock_intact(block, "realloc");
    size_t size = request->size, old_size = slot.record->size;
    bool stays =
        size >= (slot.slab->guard_page ? ALWAYS_MOVED_GUARDED_BYTES : ALWAYS_MOVED_BYTES) &&
        size >= mmx_slot_room(slot) / 4;
    if (stays || size < old_size) stays &= set_size(slot, size);
    mmx_unlock(lock);
    if (!stays) return false;
    if (size > old_size) mmx_paint_junk((char *)block + old_size, size - old_size);
    const struct mmx_stack *stack = mmx_capture(mmx_meta_allocate);
    mmx_lock(lock);
    slot.record->allocated_at = stack;
    mmx_unlock(lock);
    return true;
}

static MMX_COLD _Noreturn void refuse_number(struct mmx_slot slot, const char *call,
                                             const char *what, size_t number) {
    char buffer[MMX_FAULT_PHRASE_BYTES];
    struct mmx_text fault = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&fault, "wrong %s %zu in %s", what, number, call);
    mmx_finding(slot, call, buffer);
}

static bool is_checkable(const void *block) {
    return mmx_is_debugging() && mmx_tag_of(block) == MMX_TAG_CHOSEN && !mmx_is_in_allocator();
}

/* pvalloc rounds its request up to whole pages, and operator new asks for at least a byte. */
static bool may_have_asked_for(const struct mmx_record *record, size_t size) {
    return size == record->size ||
           (record->family != MMX_FAMILY_MALLOC && !size && record->size == 1) ||
           (record->align_shift == mmx_page_shift &&
            mmx_round_up(size, mmx_page_bytes()) == record->size);
}

void mmx_debug_check_claim(const void *block, struct mmx_release_claim claim) {
    if (!is_checkable(block)) return;
    mmx_enter_allocator();
    struct mmx_slot slot = lock_live(block, claim.call);
    check_family(slot, claim.family, claim.call);
    if (claim.size != MMX_ANY_SIZE && !may_have_asked_for(slot.record, claim.size))
        refuse_number(slot, claim.call, "size", claim.size);
    if (claim.align &&
        mmx_max(claim.align, mmx_settings.align_bytes) != (size_t)1 << slot.record->align_shift)
        refuse_number(slot, claim.call, "alignment", claim.align);
    slot.record->family = MMX_FAMILY_MALLOC;
    mmx_unlock(lock);
    mmx_leave_allocator();
}

void mmx_debug_set_family(const void *block, enum mmx_family family) {
    if (!is_checkable(block)) return;
    mmx_enter_allocator();
    lock_live(block, makers[family]).record->family = family;
    mmx_unlock(lock);
    mmx_leave_allocator();
}

void mmx_debug_expect(const void *address, enum mmx_family family, const char *call) {
    if (!mmx_is_debugging() || mmx_is_in_allocator()) return;
    /* Blocks from before the settings were read are another strategy's. */
    size_t tag = mmx_tag_of(address);
    if (tag != MMX_TAG_CHOSEN && tag != MMX_TAG_NONE) return;
    mmx_enter_allocator();
    mmx_lock(lock);
    struct mmx_slot slot = mmx_slot_around(address);
    if (!slot.record) refuse(slot, address, call);
    if (slot.record->state != MMX_SLOT_LIVE) refuse_freed(slot, call);
    check_family(slot, family, call);
    mmx_unlock(lock);
    mmx_leave_allocator();
}

void mmx_misuse(const char *call, const void *address, const char *fault) {
    if (is_checkable(address)) {
        mmx_enter_allocator();
        mmx_lock(lock);
        struct mmx_slot slot = mmx_slot_around(address);
        if (slot.record) mmx_finding(slot, call, fault);
        mmx_unlock(lock);
    }
    mmx_fault_named(call, address, fault);
}

static void check_slot(struct mmx_slot slot, const void *call) {
    mmx_paint_check(slot, call);
}

void mmx_debug_check_at_exit(void) {
    if (mmx_is_in_allocator()) return; /* a signal handler has called exit */
    mmx_enter_allocator();
    mmx_lock(lock);
    mmx_slots_each(check_slot, "exit");
    mmx_unlock(lock);
    mmx_leave_allocator();
}

static void give_up(void) {
    mmx_lock(lock);
    mmx_quarantine_empty("a trim of the heap");
    mmx_slots_drop_spare();
    mmx_unlock(lock);
}

static void count(struct mmx_census *census) {
    size_t requested = mmx_peek(requested_bytes), guards = mmx_peek(guard_bytes);
    size_t quarantined = mmx_quarantine_bytes(), used = requested + guards + quarantined;
    census->metadata += guards + mmx_slots_record_bytes();
    census->cached += quarantined;
    census->quarantined_bytes += quarantined;
    census->idle_drift += mmx_peek(mmx_debug_keeper.idle_drift);
    mmx_census_add(census,
                   (struct mmx_size_totals){0, SIZE_MAX, mmx_peek(live_blocks), requested, 0,
                                            mmx_max(mmx_slots_busy_bytes(), used) - used});
}

static struct mmx_piece piece_of(struct mmx_slot slot) {
    size_t state = slot.record->state, size = slot.record->size;
    if (state != MMX_SLOT_LIVE)
        return (struct mmx_piece){.kind = state == MMX_SLOT_FREE ? MMX_PIECE_GAP
                                                                 : MMX_PIECE_QUARANTINED,
                                  .start = mmx_slot_start(slot),
                                  .size = slot.slab->slot_bytes};
    char *block = mmx_slot_block(slot);
    return (struct mmx_piece){.kind = MMX_PIECE_LIVE,
                              .start = block,
                              .size = size,
                              .header_bytes = (size_t)(block - mmx_slot_start(slot)),
                              .requested = size,
                              .trailer_bytes = (size_t)(mmx_slot_end(slot) - block) - size};
}

static void visit_slot(struct mmx_slot slot, const void *visitor) {
    mmx_visit(visitor, piece_of(slot));
}

static void walk(const struct mmx_visitor *visitor) {
    mmx_slots_each(visit_slot, visitor);
}

/* A shape is never empty, so a block of no bytes borrows one of its guards. */
static struct mmx_shape shape(const void *block, const char *call) {
    mmx_enter_allocator();
    struct mmx_piece piece = piece_of(lock_live(block, call));
    mmx_unlock(lock);
    mmx_leave_allocator();
    return (struct mmx_shape){.size = piece.size + !piece.size,
                              .header_bytes = piece.header_bytes,
                              .requested = piece.size,
                              .class = MMX_NOT_A_SLOT,
                              .trailer_bytes = piece.trailer_bytes - !piece.size};
}

static void each_lock(mmx_lock_action *action) {
    mmx_stacks_each_lock(action);
    action(lock);
}

const struct mmx_strategy mmx_debug_strategy = {
    .start = start,
    .allocate = allocate,
    .free = free_block,
    .usable_size = usable_size,
    .resize = resize,
    .give_up = give_up,
    .count = count,
    .walk = walk,
    .shape = shape,
    .each_lock = each_lock,
};
