#include "api/pool/figures.h"
#include "api/pool/ready.h"
#include "base/bits.h"

/* Objects a multiple of this apart would all compete for a few sets of the processor's cache. */
#define CONFLICT_BYTES (2 * MMX_KIB)

static struct mmx_whole_pool *pool_of(struct mmx_pool *head) {
    return (struct mmx_whole_pool *)head;
}

static void lock(struct mmx_whole_pool *pool, const char *call) {
    mmx_shadows_check_owner(&pool->shadows, call);
    if (pool->has_lock) mmx_lock(&pool->lock.lock);
}

static void unlock(struct mmx_whole_pool *pool) {
    if (pool->has_lock) mmx_unlock(&pool->lock.lock);
}

static void *take(struct mmx_whole_pool *pool, struct mmx_pool_ready_ *array) {
    size_t most = pool->depot.most_out_count, held = pool->depot.supply.held_bytes;
    void *object = mmx_ready_take(pool, array);
    if (most != pool->depot.most_out_count || held != pool->depot.supply.held_bytes)
        mmx_pool_tell_account(pool);
    return object;
}

static MMX_COLD void *take_shadow(struct mmx_whole_pool *pool) {
    lock(pool, "mmx_pool_alloc");
    void *real = take(pool, pool->common);
    struct mmx_shadow *shadow =
        real ? mmx_shadow_add(&pool->shadows, real, pool->size, pool->align) : NULL;
    if (real && !shadow) mmx_ready_give(pool, pool->common, real);
    unlock(pool);
    return shadow ? shadow->range.start : NULL;
}

static MMX_COLD void give_shadow(struct mmx_whole_pool *pool, void *object) {
    static const char call[] = "mmx_pool_free";
    lock(pool, call);
    struct mmx_shadow *shadow = mmx_shadow_of(&pool->shadows, object, call);
    mmx_ready_give(pool, pool->common, mmx_shadow_remove(&pool->shadows, shadow, call));
    unlock(pool);
}

void *mmx_pool_alloc_slow(struct mmx_pool *head) {
    struct mmx_whole_pool *pool = pool_of(head);
    if (mmx_shadows_are_on(&pool->shadows)) return take_shadow(pool);
    if (mmx_pool_is_lock_free(pool))
        return mmx_lock_free_take(&pool->lock_free, pool->depot.reuses);
    struct mmx_pool_ready_ *array = mmx_ready_mine(pool);
    lock(pool, "mmx_pool_alloc");
    void *object = take(pool, array);
    unlock(pool);
    return object;
}

void mmx_pool_free_slow(struct mmx_pool *head, void *object) {
    struct mmx_whole_pool *pool = pool_of(head);
    if (mmx_shadows_are_on(&pool->shadows)) return give_shadow(pool, object);
    if (mmx_pool_is_lock_free(pool)) return mmx_lock_free_give(&pool->lock_free, object);
    struct mmx_pool_ready_ *array = mmx_ready_mine(pool);
    lock(pool, "mmx_pool_free");
    mmx_ready_give(pool, array, object);
    unlock(pool);
}

static bool are_valid(const struct mmx_pool_options *options) {
    return options && options->size && options->size < MMX_TOO_MANY_BYTES &&
           (!options->align || mmx_is_power_of_two(options->align)) &&
           options->align < MMX_TOO_MANY_BYTES &&
           (options->capacity || !(options->realtime || options->locked)) &&
           (!options->shared || options->capacity <= MMX_LOCK_FREE_MAX_CAPACITY);
}

static void describe(struct mmx_whole_pool *pool, const struct mmx_pool_options *options) {
    size_t size = options->size;
    size_t align = options->align ? options->align : mmx_min(size & -size, _Alignof(max_align_t));
    size_t bytes = mmx_round_up(size, mmx_max(align, sizeof(void *)));
    if (bytes % CONFLICT_BYTES == 0 && align <= MMX_CACHE_LINE) bytes += MMX_CACHE_LINE;
    pool->head = (struct mmx_pool){0};
    memset(&pool->common, 0, sizeof *pool - offsetof(struct mmx_whole_pool, common));
    pool->common = &pool->head.ready_;
    pool->ready_max = MMX_PLAIN_READY_MAX;
    pool->size = size;
    pool->align = align;
    pool->reports_live = options->report_live;
    pool->depot.object_bytes = bytes;
    /* Objects that need not straddle cache lines do not. */
    pool->depot.align = mmx_max(align, mmx_min(bytes & -bytes, MMX_CACHE_LINE));
    pool->depot.capacity = options->capacity;
    pool->depot.trade_count = MMX_DEPOT_BATCH;
    pool->depot.reuses = true;
    pool->depot.supply.backing = options->backing;
    pool->depot.supply.residency = mmx_residency_for(options->realtime, options->locked);
    mmx_shadows_start(&pool->shadows, MMX_FAMILY_POOL, &options->backing);
}

static bool equip(struct mmx_whole_pool *pool, bool is_shared) {
    if (!mmx_depot_open(&pool->depot)) return false;
    if (mmx_shadows_are_on(&pool->shadows)) return mmx_ready_hide(pool);
    if (!is_shared) return true;
    if (pool->depot.capacity) {
        mmx_lock_free_start(&pool->lock_free, &pool->depot);
        return true;
    }
    return mmx_ready_open_seats(pool);
}

static void dismantle(struct mmx_whole_pool *pool) {
    mmx_ready_close(pool);
    mmx_depot_close(&pool->depot);
    mmx_memory_give(NULL, pool, sizeof *pool, pool->depot.supply.residency);
}

struct mmx_pool *mmx_pool_create(const struct mmx_pool_options *options) {
    if (!are_valid(options)) return mmx_fail_with(EINVAL);
    struct mmx_whole_pool *pool =
        mmx_memory_take(NULL, sizeof *pool, mmx_residency_for(options->realtime, options->locked));
    if (!pool) return NULL;
    describe(pool, options);
    if (!equip(pool, options->shared)) {
        dismantle(pool);
        return NULL;
    }
    pool->has_lock = options->shared && !mmx_pool_is_lock_free(pool);
    if (pool->has_lock) mmx_owner_lock_register(&pool->lock);
    pool->account = mmx_account_open(MMX_ACCOUNT_POOL, options->name, mmx_pool_holding, pool);
    mmx_pool_tell_account(pool);
    return &pool->head;
}

void mmx_pool_clear(struct mmx_pool *head) {
    static const char call[] = "mmx_pool_clear";
    struct mmx_whole_pool *pool = pool_of(head);
    lock(pool, call);
    mmx_account_set(pool->account, mmx_pool_holding(pool));
    mmx_pool_tell_account(pool);
    mmx_shadows_clear(&pool->shadows, call);
    mmx_depot_rewind(&pool->depot);
    mmx_ready_forget(pool);
    if (mmx_pool_is_lock_free(pool)) mmx_lock_free_clear(&pool->lock_free);
    unlock(pool);
}

size_t mmx_pool_trim(struct mmx_pool *head) {
    struct mmx_whole_pool *pool = pool_of(head);
    lock(pool, "mmx_pool_trim");
    if (!pool->depot.capacity) mmx_ready_drain_idle(pool);
    size_t bytes = mmx_depot_trim(&pool->depot);
    if (bytes) mmx_pool_tell_account(pool);
    unlock(pool);
    return bytes;
}

void mmx_pool_set_reuse(struct mmx_pool *head, bool reuses) {
    struct mmx_whole_pool *pool = pool_of(head);
    lock(pool, "mmx_pool_set_reuse");
    bool changes = pool->depot.reuses != reuses;
    pool->depot.reuses = reuses;
    if (changes && !mmx_pool_is_lock_free(pool)) mmx_ready_drain_all(pool);
    unlock(pool);
}

struct mmx_pool_stats mmx_pool_stats(struct mmx_pool *head) {
    struct mmx_whole_pool *pool = pool_of(head);
    lock(pool, "mmx_pool_stats");
    size_t live = mmx_pool_live_count(pool);
    struct mmx_pool_stats stats = {.object_bytes = pool->depot.object_bytes,
                                   .live_objects = live,
                                   .free_objects = mmx_depot_room(&pool->depot) - live,
                                   .held_bytes = pool->depot.supply.held_bytes};
    unlock(pool);
    return stats;
}

void mmx_pool_destroy(struct mmx_pool *head) {
    static const char call[] = "mmx_pool_destroy";
    struct mmx_whole_pool *pool = pool_of(head);
    if (!pool) return;
    if (mmx_shadows_are_on(&pool->shadows)) mmx_shadows_end(&pool->shadows, call);
    mmx_pool_tell_account(pool);
    if (pool->reports_live && mmx_pool_live_count(pool)) mmx_pool_list_live(pool);
    mmx_account_close(pool->account);
    if (pool->has_lock) mmx_owner_lock_unregister(&pool->lock);
    dismantle(pool);
}
