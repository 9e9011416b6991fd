/* Objects are taken from and freed into an array, which trades batches with the depot. Only a plain
 * pool opens the array in its head, which the header's inline functions use. The others have:
 *
 *     shared                   an array for each seat, and a common one for threads with no seat
 *     shared, with a capacity  no array, but a stack that needs no lock
 *     any, with shadows        the common array alone
 */
#include "api/notice.h"
#include "api/pool/lock_free.h"
#include "api/pool/seats.h"
#include "api/shadows.h"
#include "base/bits.h"
#include "report/accounts/owner_locks.h"
#include "space/meta.h"
#include "strategy/unrouted.h"
#include <mmx/pool.h>

typedef struct mmx_pool_ready_ ready;

enum { PLAIN_READY = 2 * MMX_DEPOT_BATCH, LISTED_MAX = 8 };
/* A trade costs a shared pool a lock and cache misses, so its threads keep more, within these. */
enum { SHARED_READY_MAX = 4096, SHARED_READY_BYTES = 2 * MMX_MIB };
/* Objects a multiple of this apart would all compete for a few sets of the processor's cache. */
#define CONFLICT_BYTES (2 * MMX_KIB)

struct pool {
    struct mmx_pool head; /* a seat with no array yet has the head's. Release on giving it one */
    void *head_entries[PLAIN_READY + 1];
    ready *common; /* the head's, if the pool is plain */
    size_t ready_max;
    size_t size, align; /* of a shadow */
    bool has_lock;      /* it is shared, and has no stack */
    bool reports_live;
    struct mmx_account *account;
    /* The lock guards the next two, and the common array. */
    struct mmx_owner_lock lock;
    struct mmx_shadows shadows;
    struct mmx_depot depot;
    struct mmx_lock_free stack;
};

_Static_assert(offsetof(struct pool, head_entries) ==
                   offsetof(struct mmx_pool, ready_) + sizeof(ready),
               "entries follow their array's count");

static struct pool *pool_of(struct mmx_pool *head) {
    return (struct pool *)head;
}

static void lock(struct pool *pool, const char *call) {
    mmx_shadows_check_owner(&pool->shadows, call);
    if (pool->has_lock) mmx_lock(&pool->lock.lock);
}

static void unlock(struct pool *pool) {
    if (pool->has_lock) mmx_unlock(&pool->lock.lock);
}

static void **entries(ready *array) {
    return mmx_pool_entry_(array, 0);
}

static ready *array_of_seat(const struct pool *pool, size_t seat) {
    ready *array = __atomic_load_n(&pool->head.seated_[seat], __ATOMIC_ACQUIRE);
    return array == &pool->head.ready_ ? NULL : array;
}

/* The common array stands at index 0, where nobody sits. */
static ready *array_at(const struct pool *pool, size_t index) {
    return index ? array_of_seat(pool, index) : pool->common;
}

static size_t array_count(const struct pool *pool) {
    return pool->head.seated_ ? MMX_SEATS : 1;
}

static size_t live_count(const struct pool *pool) {
    if (pool->stack.first) return mmx_lock_free_live_count(&pool->stack);
    size_t ready_count = 0, out_count = mmx_peek(pool->depot.out_count);
    for (size_t i = 0; i < array_count(pool); i++)
        if (array_at(pool, i)) ready_count += mmx_peek(array_at(pool, i)->count);
    return out_count - mmx_min(ready_count, out_count);
}

static struct mmx_holding holding_with(const struct pool *pool, size_t count) {
    return (struct mmx_holding){mmx_peek(pool->depot.supply.held_bytes),
                                count * pool->depot.object_bytes, count};
}

static struct mmx_holding read_holding(const void *pool) {
    return holding_with(pool, live_count(pool));
}

/* For the peak: a report reads the present for itself. */
static void tell_account(struct pool *pool) {
    size_t most = pool->stack.first && pool->depot.reuses ? pool->stack.used_count
                                                          : pool->depot.most_out_count;
    mmx_account_set(pool->account, holding_with(pool, most));
}

/* The free that empties a plain pool goes the slow way, if there are batches to save unpacking. */
static void set_limit(struct pool *pool, ready *array) {
    size_t limit = pool->depot.reuses ? pool->ready_max : 0, out_count = pool->depot.out_count;
    if (!pool->has_lock && pool->depot.batches) limit = mmx_min(limit, out_count - !!out_count);
    array->limit = (uint32_t)limit;
}

static void *take(struct pool *pool, ready *array) {
    uint32_t count = array->count;
    if (!count) {
        size_t most = pool->depot.most_out_count, held = pool->depot.supply.held_bytes;
        count = (uint32_t)mmx_depot_take(&pool->depot, entries(array));
        set_limit(pool, array);
        if (most != pool->depot.most_out_count || held != pool->depot.supply.held_bytes)
            tell_account(pool);
        if (!count) return NULL;
    }
    mmx_poke(array->count, count - 1);
    return entries(array)[count - 1];
}

static void give(struct pool *pool, ready *array, void *object) {
    uint32_t count = array->count;
    if (!pool->depot.reuses) return mmx_depot_give(&pool->depot, object);
    if (pool->depot.batches && count + 1 == pool->depot.out_count) {
        mmx_depot_rewind(&pool->depot);
        count = 0;
    } else {
        if (count == pool->ready_max) {
            count -= (uint32_t)pool->depot.trade_count;
            mmx_depot_give_many(&pool->depot, entries(array) + count);
        }
        entries(array)[count++] = object;
    }
    mmx_poke(array->count, count);
    set_limit(pool, array);
}

static void drain(struct pool *pool, ready *array) {
    if (!array) return;
    for (uint32_t i = 0; i < array->count; i++) mmx_depot_give(&pool->depot, entries(array)[i]);
    mmx_poke(array->count, 0);
    set_limit(pool, array);
}

static void drain_all(struct pool *pool) {
    for (size_t i = 0; i < array_count(pool); i++) drain(pool, array_at(pool, i));
}

/* It stays closed until its first trade. */
static ready *new_array(const struct pool *pool) {
    size_t size =
        mmx_round_up(sizeof(ready) + (pool->ready_max + 1) * sizeof(void *), MMX_CACHE_LINE);
    ready *array = mmx_unrouted(aligned_alloc(MMX_CACHE_LINE, size));
    if (array) array->count = array->limit = 0;
    return array;
}

static MMX_COLD ready *sit_down(struct pool *pool) {
    int saved_errno = errno;
    ready *array = NULL;
    if (mmx_seat_find() && !(array = array_of_seat(pool, mmx_my_seat)) && (array = new_array(pool)))
        __atomic_store_n(&pool->head.seated_[mmx_my_seat], array, __ATOMIC_RELEASE);
    errno = saved_errno;
    return array ? array : pool->common;
}

static ready *my_array(struct pool *pool) {
    if (!pool->head.seated_) return pool->common;
    ready *array = array_of_seat(pool, mmx_my_seat);
    return array ? array : sit_down(pool);
}

static MMX_COLD void *take_shadow(struct pool *pool) {
    lock(pool, "mmx_pool_alloc");
    void *real = take(pool, pool->common);
    struct mmx_shadow *shadow =
        real ? mmx_shadow_add(&pool->shadows, real, pool->size, pool->align) : NULL;
    if (real && !shadow) give(pool, pool->common, real);
    unlock(pool);
    return shadow ? shadow->range.start : NULL;
}

static MMX_COLD void give_shadow(struct pool *pool, void *object) {
    static const char call[] = "mmx_pool_free";
    lock(pool, call);
    struct mmx_shadow *shadow = mmx_shadow_of(&pool->shadows, object, call);
    give(pool, pool->common, mmx_shadow_remove(&pool->shadows, shadow, call));
    unlock(pool);
}

void *mmx_pool_alloc_slow(struct mmx_pool *head) {
    struct pool *pool = pool_of(head);
    if (mmx_shadows_are_on(&pool->shadows)) return take_shadow(pool);
    if (pool->stack.first) return mmx_lock_free_take(&pool->stack, pool->depot.reuses);
    ready *array = my_array(pool);
    lock(pool, "mmx_pool_alloc");
    void *object = take(pool, array);
    unlock(pool);
    return object;
}

void mmx_pool_free_slow(struct mmx_pool *head, void *object) {
    struct pool *pool = pool_of(head);
    if (mmx_shadows_are_on(&pool->shadows)) return give_shadow(pool, object);
    if (pool->stack.first) return mmx_lock_free_give(&pool->stack, object);
    ready *array = my_array(pool);
    lock(pool, "mmx_pool_free");
    give(pool, array, object);
    unlock(pool);
}

static bool are_valid(const struct mmx_pool_options *options) {
    return options && options->size && options->size < MMX_TOO_MANY_BYTES &&
           (!options->align || mmx_is_power_of_two(options->align)) &&
           options->align < MMX_TOO_MANY_BYTES &&
           (options->capacity || !(options->realtime || options->locked)) &&
           (!options->shared || options->capacity <= MMX_LOCK_FREE_MAX_CAPACITY);
}

static void describe(struct pool *pool, const struct mmx_pool_options *options) {
    size_t size = options->size;
    size_t align = options->align ? options->align : mmx_min(size & -size, _Alignof(max_align_t));
    size_t bytes = mmx_round_up(size, mmx_max(align, sizeof(void *)));
    if (bytes % CONFLICT_BYTES == 0 && align <= MMX_CACHE_LINE) bytes += MMX_CACHE_LINE;
    pool->head = (struct mmx_pool){0};
    memset(&pool->common, 0, sizeof *pool - offsetof(struct pool, common));
    pool->common = &pool->head.ready_;
    pool->ready_max = PLAIN_READY;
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

static bool equip(struct pool *pool, bool is_shared) {
    if (!mmx_depot_open(&pool->depot)) return false;
    if (mmx_shadows_are_on(&pool->shadows)) return (pool->common = new_array(pool));
    if (!is_shared) return true;
    if (pool->depot.capacity) {
        mmx_lock_free_start(&pool->stack, &pool->depot);
        return true;
    }
    pool->depot.serves_threads = true;
    pool->ready_max = mmx_clamp(SHARED_READY_BYTES / pool->depot.object_bytes, 2, SHARED_READY_MAX);
    pool->depot.trade_count = mmx_min(pool->ready_max / 2, MMX_DEPOT_BATCH);
    if (!(pool->common = new_array(pool))) return false;
    ready **seated = pool->head.seated_ = mmx_unrouted(malloc(MMX_SEATS * sizeof(ready *)));
    for (size_t seat = 0; seated && seat < MMX_SEATS; seat++) seated[seat] = &pool->head.ready_;
    return seated;
}

static void dismantle(struct pool *pool) {
    for (size_t i = 0; i < array_count(pool); i++)
        if (array_at(pool, i) != &pool->head.ready_) free(array_at(pool, i));
    free(pool->head.seated_);
    mmx_depot_close(&pool->depot);
    mmx_memory_give(NULL, pool, sizeof *pool, pool->depot.supply.residency);
}

struct mmx_pool *mmx_pool_create(const struct mmx_pool_options *options) {
    if (!are_valid(options)) return mmx_fail_with(EINVAL);
    struct pool *pool =
        mmx_memory_take(NULL, sizeof *pool, mmx_residency_for(options->realtime, options->locked));
    if (!pool) return NULL;
    describe(pool, options);
    if (!equip(pool, options->shared)) {
        dismantle(pool);
        return NULL;
    }
    pool->has_lock = options->shared && !pool->stack.first;
    if (pool->has_lock) mmx_owner_lock_register(&pool->lock);
    pool->account = mmx_account_open(MMX_ACCOUNT_POOL, options->name, read_holding, pool);
    tell_account(pool);
    return &pool->head;
}

void mmx_pool_clear(struct mmx_pool *head) {
    static const char call[] = "mmx_pool_clear";
    struct pool *pool = pool_of(head);
    lock(pool, call);
    mmx_account_set(pool->account, read_holding(pool));
    tell_account(pool);
    mmx_shadows_clear(&pool->shadows, call);
    mmx_depot_rewind(&pool->depot);
    for (size_t i = 0; i < array_count(pool); i++) {
        ready *array = array_at(pool, i);
        if (!array) continue;
        mmx_poke(array->count, 0);
        array->limit = 0;
    }
    if (pool->stack.first) mmx_lock_free_start(&pool->stack, &pool->depot);
    unlock(pool);
}

/* The arrays of other living threads are theirs alone. */
size_t mmx_pool_trim(struct mmx_pool *head) {
    struct pool *pool = pool_of(head);
    lock(pool, "mmx_pool_trim");
    for (unsigned i = 0; !pool->depot.capacity && i < array_count(pool); i++) {
        if (!i || i == mmx_my_seat) {
            drain(pool, array_at(pool, i));
        } else if (array_at(pool, i) && mmx_seat_try_take(i)) {
            drain(pool, array_at(pool, i));
            mmx_seat_leave(i);
        }
    }
    size_t bytes = mmx_depot_trim(&pool->depot);
    if (bytes) tell_account(pool);
    unlock(pool);
    return bytes;
}

void mmx_pool_set_reuse(struct mmx_pool *head, bool reuses) {
    struct pool *pool = pool_of(head);
    lock(pool, "mmx_pool_set_reuse");
    bool changes = pool->depot.reuses != reuses;
    pool->depot.reuses = reuses;
    if (changes && !pool->stack.first) drain_all(pool);
    unlock(pool);
}

struct mmx_pool_stats mmx_pool_stats(struct mmx_pool *head) {
    struct pool *pool = pool_of(head);
    lock(pool, "mmx_pool_stats");
    size_t live = live_count(pool);
    struct mmx_pool_stats stats = {.object_bytes = pool->depot.object_bytes,
                                   .live_objects = live,
                                   .free_objects = mmx_depot_room(&pool->depot) - live,
                                   .held_bytes = pool->depot.supply.held_bytes};
    unlock(pool);
    return stats;
}

static MMX_COLD void report_live(struct pool *pool) {
    if (pool->stack.first)
        mmx_lock_free_stop(&pool->stack, &pool->depot);
    else
        drain_all(pool);
    void *objects[LISTED_MAX];
    size_t live = pool->depot.out_count;
    size_t listed = mmx_depot_list_out(&pool->depot, objects, LISTED_MAX);
    char buffer[2 * MMX_LINE_BYTES];
    struct mmx_text line = mmx_notice_about(buffer, sizeof buffer, "pool", pool->account);
    mmx_text_add(&line, "was destroyed with %zu live object%s of %zu bytes:", live,
                 live == 1 ? "" : "s", pool->size);
    for (size_t i = 0; i < listed; i++)
        mmx_text_add(&line, " 0x%zx", (size_t)(uintptr_t)objects[i]);
    mmx_text_add(&line, "%s\n", live > listed ? " ..." : "");
    mmx_notice_print(&line);
}

void mmx_pool_destroy(struct mmx_pool *head) {
    static const char call[] = "mmx_pool_destroy";
    struct pool *pool = pool_of(head);
    if (!pool) return;
    if (mmx_shadows_are_on(&pool->shadows)) mmx_shadows_end(&pool->shadows, call);
    tell_account(pool);
    if (pool->reports_live && live_count(pool)) report_live(pool);
    mmx_account_close(pool->account);
    if (pool->has_lock) mmx_owner_lock_unregister(&pool->lock);
    dismantle(pool);
}
