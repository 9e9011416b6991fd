#include "api/pool/ready.h"
#include "api/pool/seats.h"
#include "base/bits.h"
#include "strategy/unrouted.h"

typedef struct mmx_pool_ready_ ready;

/* A trade costs a shared pool a lock and cache misses, so its threads keep more, within these. */
enum { SHARED_READY_MAX = 4096, SHARED_READY_BYTES = 2 * MMX_MIB };

static void **entries(ready *array) {
    return mmx_pool_entry_(array, 0);
}

static ready *array_of_seat(const struct mmx_whole_pool *pool, size_t seat) {
    ready *array = __atomic_load_n(&pool->head.seated_[seat], __ATOMIC_ACQUIRE);
    return array == &pool->head.ready_ ? NULL : array;
}

/* The common array stands at index 0, where nobody sits. */
static ready *array_at(const struct mmx_whole_pool *pool, size_t index) {
    return index ? array_of_seat(pool, index) : pool->common;
}

static size_t array_count(const struct mmx_whole_pool *pool) {
    return pool->head.seated_ ? MMX_SEATS : 1;
}

/* The free that empties a plain pool goes the slow way, if there are batches to save unpacking. */
static void set_limit(struct mmx_whole_pool *pool, ready *array) {
    size_t limit = pool->depot.reuses ? pool->ready_max : 0, out_count = pool->depot.out_count;
    if (!pool->has_lock && pool->depot.batches) limit = mmx_min(limit, out_count - !!out_count);
    array->limit = (uint32_t)limit;
}

void *mmx_ready_take(struct mmx_whole_pool *pool, ready *array) {
    uint32_t count = array->count;
    if (!count) {
        count = (uint32_t)mmx_depot_take(&pool->depot, entries(array));
        set_limit(pool, array);
        if (!count) return NULL;
    }
    mmx_poke(array->count, count - 1);
    return entries(array)[count - 1];
}

void mmx_ready_give(struct mmx_whole_pool *pool, ready *array, void *object) {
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

static void drain(struct mmx_whole_pool *pool, ready *array) {
    if (!array) return;
    for (uint32_t i = 0; i < array->count; i++) mmx_depot_give(&pool->depot, entries(array)[i]);
    mmx_poke(array->count, 0);
    set_limit(pool, array);
}

void mmx_ready_drain_all(struct mmx_whole_pool *pool) {
    for (size_t i = 0; i < array_count(pool); i++) drain(pool, array_at(pool, i));
}

void mmx_ready_drain_idle(struct mmx_whole_pool *pool) {
    for (unsigned i = 0; i < array_count(pool); i++) {
        if (!i || i == mmx_my_seat) {
            drain(pool, array_at(pool, i));
        } else if (array_at(pool, i) && mmx_seat_try_take(i)) {
            drain(pool, array_at(pool, i));
            mmx_seat_leave(i);
        }
    }
}

void mmx_ready_forget(struct mmx_whole_pool *pool) {
    for (size_t i = 0; i < array_count(pool); i++) {
        ready *array = array_at(pool, i);
        if (!array) continue;
        mmx_poke(array->count, 0);
        array->limit = 0;
    }
}

size_t mmx_ready_count(const struct mmx_whole_pool *pool) {
    size_t count = 0;
    for (size_t i = 0; i < array_count(pool); i++)
        if (array_at(pool, i)) count += mmx_peek(array_at(pool, i)->count);
    return count;
}

/* It stays closed until its first trade. */
static ready *new_array(const struct mmx_whole_pool *pool) {
    size_t size =
        mmx_round_up(sizeof(ready) + (pool->ready_max + 1) * sizeof(void *), MMX_CACHE_LINE);
    ready *array = mmx_unrouted(aligned_alloc(MMX_CACHE_LINE, size));
    if (array) array->count = array->limit = 0;
    return array;
}

static MMX_COLD ready *sit_down(struct mmx_whole_pool *pool) {
    int saved_errno = errno;
    ready *array = NULL;
    if (mmx_seat_find() && !(array = array_of_seat(pool, mmx_my_seat)) && (array = new_array(pool)))
        __atomic_store_n(&pool->head.seated_[mmx_my_seat], array, __ATOMIC_RELEASE);
    errno = saved_errno;
    return array ? array : pool->common;
}

ready *mmx_ready_mine(struct mmx_whole_pool *pool) {
    if (!pool->head.seated_) return pool->common;
    ready *array = array_of_seat(pool, mmx_my_seat);
    return array ? array : sit_down(pool);
}

bool mmx_ready_hide(struct mmx_whole_pool *pool) {
    return (pool->common = new_array(pool));
}

bool mmx_ready_open_seats(struct mmx_whole_pool *pool) {
    pool->depot.serves_threads = true;
    pool->ready_max = mmx_clamp(SHARED_READY_BYTES / pool->depot.object_bytes, 2, SHARED_READY_MAX);
    pool->depot.trade_count = mmx_min(pool->ready_max / 2, MMX_DEPOT_BATCH);
    if (!mmx_ready_hide(pool)) return false;
    ready **seated = pool->head.seated_ = mmx_unrouted(malloc(MMX_SEATS * sizeof(ready *)));
    for (size_t seat = 0; seated && seat < MMX_SEATS; seat++) seated[seat] = &pool->head.ready_;
    return seated;
}

void mmx_ready_close(struct mmx_whole_pool *pool) {
    for (size_t i = 0; i < array_count(pool); i++)
        if (array_at(pool, i) != &pool->head.ready_) free(array_at(pool, i));
    free(pool->head.seated_);
}
