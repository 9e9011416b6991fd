#include "strategy/dispatch.h"
#include "space/arenas.h"
#include "space/large.h"
#include "strategy/collected/slabs.h"
#include "strategy/segregated/threads.h"
#include "strategy/strategy.h"
#include "strategy/upkeep.h"
#include <string.h>

enum { MAX_RETRIES = 8 };

const struct mmx_strategy *mmx_other_strategy;

/* Not an array, which would need relocating in every process. */
static const struct mmx_strategy *strategy_named(enum mmx_strategy_name name) {
#define RETURN_IF_NAMED(suffix, functions, ...)                                                    \
    if (name == MMX_STRATEGY_##suffix) return &(functions);
    MMX_STRATEGIES(RETURN_IF_NAMED)
    __builtin_unreachable();
}

void mmx_dispatch_start(void) {
    mmx_os_start();
    const struct mmx_strategy *chosen = strategy_named(mmx_settings.strategy);
    if (chosen->start) chosen->start();
    if (chosen != &mmx_segregated) mmx_other_strategy = chosen;
}

/* NULL for large blocks, and for addresses that are no block at all. */
static const struct mmx_strategy *owner_of(const void *block) {
    size_t tag = mmx_tag_of(block);
    if (tag == MMX_TAG_NONE || tag == MMX_TAG_LARGE) return NULL;
    return tag == MMX_TAG_CHOSEN ? mmx_other_strategy : &mmx_segregated;
}

static bool is_possible(size_t size, size_t align) {
    return size < MMX_IMPOSSIBLE_BYTES && align < MMX_IMPOSSIBLE_BYTES &&
           size <= mmx_settings.limit_bytes;
}

static void *try_allocate(const struct mmx_request *request) {
    return mmx_other_strategy ? mmx_other_strategy->allocate(request)
                              : mmx_segregated.allocate(request);
}

static bool give_back_all(size_t min_unmapped_bytes) {
    if (mmx_other_strategy && mmx_other_strategy->give_up) mmx_other_strategy->give_up();
    mmx_gc_heap_give_up();
    return mmx_give_back_all(min_unmapped_bytes);
}

/* Whether a request that failed should be tried again. Other threads may be freeing or releasing
 * pages meanwhile, so once is not always enough. */
static MMX_COLD bool give_back_for_retry(size_t retries) {
    if (retries == MAX_RETRIES) return false;
    return give_back_all(MMX_MIB) || !retries;
}

void *mmx_allocate(size_t size, size_t align, bool zeroed) {
    if (!is_possible(size, align)) return NULL;
    struct mmx_request request = {size, size, mmx_max(align, mmx_settings.align_bytes), zeroed,
                                  false};
    mmx_enter_slow_path();
    void *block = try_allocate(&request);
    for (size_t retries = 0; mmx_unlikely(!block) && give_back_for_retry(retries); retries++)
        block = try_allocate(&request);
    mmx_leave_slow_path();
    return block;
}

static void free_block(void *block, const char *call) {
    const struct mmx_strategy *owner = owner_of(block);
    owner ? owner->free(block, call) : mmx_large_free(block, call);
}

void mmx_free(void *block, const char *call) {
    /* A signal handler has interrupted us and called exit, which frees a few blocks. Keeping them
     * is safe; waiting for our own lock is not. */
    if (mmx_unlikely(mmx_is_in_allocator())) return;
    mmx_enter_slow_path();
    free_block(block, call);
    mmx_leave_slow_path();
}

size_t mmx_usable_size(const void *block, const char *call) {
    const struct mmx_strategy *owner = owner_of(block);
    mmx_enter_allocator();
    size_t size = owner ? owner->usable_size(block, call) : mmx_large_usable_size(block, call);
    mmx_leave_allocator();
    return size;
}

static void *resize_in_place(void *block, const struct mmx_request *request) {
    const struct mmx_strategy *owner = owner_of(block);
    if (owner) return owner->resize(block, request) ? block : NULL;
    /* What has become much smaller than a unit should not keep one. */
    if (request->size < MMX_UNIT_BYTES && !request->growing) return NULL;
    return mmx_large_resize(block, request->size, "realloc");
}

__attribute__((nonnull)) static void *try_reallocate(void *block, size_t usable,
                                                     const struct mmx_request *request) {
    void *moved = resize_in_place(block, request);
    if (moved) return moved;
    moved = try_allocate(request);
    if (!moved) return NULL;
    size_t kept = mmx_min(usable, request->size);
    if (owner_of(block) || owner_of(moved))
        memcpy(moved, block, kept);
    else
        mmx_large_move(moved, block, kept);
    free_block(block, "realloc");
    return moved;
}

/* Shrinking never fails, even if there is no memory for a better place. */
static MMX_COLD void *shrink_where_it_is(void *block, size_t size) {
    void *resized = owner_of(block) ? NULL : mmx_large_resize(block, size, "realloc");
    return resized ? resized : block;
}

void *mmx_reallocate(void *block, size_t size) {
    size_t usable = mmx_usable_size(block, "realloc");
    if (!is_possible(size, 1)) return NULL;
    struct mmx_request request = {size, mmx_room_to_grow(usable, size), mmx_settings.align_bytes,
                                  false, size > usable};
    mmx_enter_slow_path();
    void *moved = try_reallocate(block, usable, &request);
    for (size_t retries = 0; mmx_unlikely(!moved) && give_back_for_retry(retries); retries++) {
        request.room = size;
        moved = try_reallocate(block, usable, &request);
    }
    if (!moved && !request.growing) moved = shrink_where_it_is(block, size);
    mmx_leave_slow_path();
    return moved;
}

bool mmx_trim(void) {
    mmx_enter_slow_path();
    bool released = give_back_all(MMX_WORTH_UNMAPPING_BYTES);
    mmx_leave_slow_path();
    return released;
}

/* This is the lock order. */
static void each_lock(mmx_lock_action *action) {
    mmx_upkeep_each_lock(action);
    mmx_segregated.each_lock(action);
    if (mmx_other_strategy) mmx_other_strategy->each_lock(action);
    mmx_gc_heap_each_lock(action);
    mmx_space_each_lock(action);
}

void mmx_lock_everything(void) {
    if (!mmx_locks_needed()) return;
    mmx_enter_allocator();
    each_lock(mmx_lock_for_fork);
    mmx_holds_every_lock = true;
    mmx_leave_allocator();
}

void mmx_unlock_everything(void) {
    if (!mmx_holds_every_lock) return;
    mmx_enter_allocator();
    mmx_holds_every_lock = false;
    each_lock(mmx_unlock_after_fork);
    mmx_leave_allocator();
}

void mmx_unlock_everything_in_child(void) {
    mmx_caches_forget_other_threads();
    mmx_unlock_everything();
}
