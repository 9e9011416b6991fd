#include "strategy/segregated/threads.h"
#include "space/meta.h"
#include "strategy/unrouted.h"
#include <pthread.h>

/* glibc frees a few blocks after a thread's last destructor, when a new cache would be stranded,
 * and calls calloc from pthread_setspecific, which must not be entered again. */
enum { CALLS_BEFORE_CACHE = 16 };
/* This many caches wait for the next thread with their magazines full. */
enum { WARM_PARKED = 16 };
enum { VISITS_PER_STEP = 256, DRAINS_PER_STEP = 4, PROBES = 4 };

static struct mmx_cache shared_cache;
MMX_THREAD_LOCAL struct mmx_cache *mmx_my_cache = &shared_cache;
MMX_THREAD_LOCAL struct mmx_cache *mmx_fast_cache = &shared_cache;
MMX_THREAD_LOCAL struct mmx_region *mmx_routed_region;
static MMX_THREAD_LOCAL unsigned uncached_calls;
static MMX_THREAD_LOCAL bool is_exiting;

static bool started, is_diverted;
static bool has_exit_key;
static pthread_key_t exit_key;

static struct mmx_lock registry_lock; /* guards the next four */
static struct mmx_cache *first_cache = &shared_cache;
static struct mmx_cache *parked;
static size_t parked_count;
static struct mmx_cache *next_to_probe;

static struct mmx_cache *next_to_tend;

struct mmx_cache *mmx_first_cache(void) {
    return __atomic_load_n(&first_cache, __ATOMIC_ACQUIRE);
}

static struct mmx_cache *new_cache(void) {
    size_t cache_bytes = offsetof(struct mmx_cache, magazines) +
                         (MMX_FIRST_CLASS_INDEX + mmx_classes.count) * sizeof(struct mmx_magazine);
    char *memory = mmx_meta_allocate(cache_bytes + mmx_classes.count * sizeof(struct mmx_slabs));
    if (!memory) return NULL;
    struct mmx_cache *cache = (struct mmx_cache *)memory;
    cache->size_limit = MMX_CLASS_MAX_BYTES + 1;
    cache->drained_at = mmx_peek(mmx_pages.stamp);
    cache->heap.slabs = (struct mmx_slabs *)(memory + cache_bytes);
    mmx_local_heap_prepare(&cache->heap);
    cache->next = first_cache;
    __atomic_store_n(&first_cache, cache, __ATOMIC_RELEASE);
    return cache;
}

/* Registry lock held; the cache is already marked as parked. */
static void list_parked(struct mmx_cache *cache) {
    cache->next_parked = parked;
    parked = cache;
    mmx_bump(parked_count, 1);
}

static void park(struct mmx_cache *cache) {
    mmx_lock(&registry_lock);
    list_parked(cache);
    mmx_unlock(&registry_lock);
}

static void on_thread_exit(void *argument) {
    struct mmx_cache *cache = argument;
    /* A thread that set the key after its destructors leaves the value to its stack's next user. */
    if (cache != mmx_my_cache) return;
    mmx_my_cache = mmx_fast_cache = &shared_cache;
    is_exiting = true;
    mmx_enter_allocator();
    mmx_lock(&cache->lock);
    if (mmx_peek(parked_count) >= WARM_PARKED) mmx_cache_drain(cache);
    cache->state = MMX_CACHE_PARKED;
    mmx_unlock(&cache->lock);
    park(cache);
    mmx_leave_allocator();
}

/* Empties a cache as far as is safe. True if its thread turns out to have gone without running our
 * destructor, as one does that first allocates in the last round: the cache is then the caller's.
 */
static bool empty_cache(struct mmx_cache *cache) {
    mmx_lock(&cache->lock);
    bool is_others = cache->state == MMX_CACHE_OWNED && cache != mmx_my_cache;
    bool stranded = is_others && mmx_cache_relieve(cache) == MMX_THREAD_GONE;
    if (stranded) cache->state = MMX_CACHE_PARKED;
    if (stranded || !is_others) mmx_cache_drain(cache);
    mmx_unlock(&cache->lock);
    return stranded;
}

static bool is_stranded(struct mmx_cache *cache) {
    mmx_lock(&cache->lock);
    bool gone =
        cache->state == MMX_CACHE_OWNED && mmx_os_thread_state(cache->owner) == MMX_THREAD_GONE;
    mmx_unlock(&cache->lock);
    return gone;
}

/* Looking at a few caches before making one keeps stranded ones from piling up. */
static struct mmx_cache *find_stranded(void) {
    for (int i = 0; i < PROBES; i++) {
        struct mmx_cache *cache = next_to_probe ? next_to_probe : first_cache;
        next_to_probe = cache->next;
        if (is_stranded(cache) && empty_cache(cache)) return cache;
    }
    return NULL;
}

void mmx_thread_route(struct mmx_region *region) {
    mmx_routed_region = region;
    mmx_fast_cache = region || is_diverted ? &shared_cache : mmx_my_cache;
}

static MMX_NOINLINE void adopt_cache(void) {
    mmx_lock(&registry_lock);
    struct mmx_cache *cache = parked;
    if (cache) {
        parked = cache->next_parked;
        mmx_bump(parked_count, (size_t)-1);
    } else if (!(cache = find_stranded())) {
        cache = new_cache();
    }
    mmx_unlock(&registry_lock);
    if (!cache) return;

    mmx_lock(&cache->lock);
    cache->state = MMX_CACHE_OWNED;
    cache->owner = mmx_os_this_thread();
    mmx_unlock(&cache->lock);
    mmx_my_cache = cache; /* first, since the next call may allocate */
    mmx_thread_route(mmx_routed_region);
    if (has_exit_key) pthread_setspecific(exit_key, cache);
}

void mmx_threads_divert(void) {
    is_diverted = true;
}

void mmx_threads_start(void) {
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);
}

void mmx_cache_lock(struct mmx_cache *cache) {
    mmx_lock(&cache->lock);
    if (mmx_unlikely(cache->drain_due)) mmx_cache_drain(cache);
}

struct mmx_cache *mmx_cache_enter(bool for_malloc) {
    if (mmx_unlikely(mmx_my_cache == &shared_cache) && !is_exiting &&
        __atomic_load_n(&started, __ATOMIC_ACQUIRE) &&
        (for_malloc || ++uncached_calls > CALLS_BEFORE_CACHE))
        adopt_cache();
    struct mmx_cache *cache = mmx_my_cache;
    if (mmx_unlikely(mmx_peek(cache->drain_due))) {
        mmx_cache_lock(cache);
        mmx_unlock(&cache->lock);
    }
    mmx_poke(cache->active_at, mmx_peek(mmx_pages.stamp));
    return cache;
}

/* Returns whether that was much work. */
static bool tend(struct mmx_cache *cache, uint32_t now_ms, uint32_t period_ms) {
    if (!mmx_cache_capacity(cache)) return false;
    uint32_t rested_ms = now_ms - mmx_peek(cache->active_at);
    bool crowded = mmx_caches_capacity() > mmx_settings.cache_max_bytes;
    if (rested_ms >= (crowded ? period_ms / 4 : period_ms)) {
        if (empty_cache(cache)) park(cache);
        return true;
    }
    if (now_ms - mmx_peek(cache->drained_at) >= period_ms) {
        mmx_lock(&cache->lock);
        mmx_poke(cache->drain_due, true);
        mmx_unlock(&cache->lock);
    }
    return false;
}

bool mmx_caches_tend(uint32_t now_ms, uint32_t period_ms) {
    if (!next_to_tend) next_to_tend = mmx_first_cache();
    size_t drains = 0;
    for (size_t i = 0; next_to_tend && i < VISITS_PER_STEP && drains < DRAINS_PER_STEP; i++) {
        drains += tend(next_to_tend, now_ms, period_ms);
        next_to_tend = next_to_tend->next;
    }
    return !next_to_tend;
}

void mmx_caches_give_up(void) {
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next)
        if (empty_cache(cache)) park(cache);
    /* A later cache may have emptied an earlier one's slabs. */
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next)
        mmx_cache_drop_spares(cache);
}

void mmx_caches_each_lock(mmx_lock_action *action) {
    static struct mmx_cache *first_locked; /* a cache made later must not be unlocked */
    struct mmx_cache *first = action == mmx_lock_for_fork ? NULL : first_locked;
    action(&registry_lock);
    if (!first) first = first_locked = first_cache;
    for (struct mmx_cache *cache = first; cache; cache = cache->next) action(&cache->lock);
    for (struct mmx_cache *cache = first; cache; cache = cache->next)
        action(&cache->heap.keeper.lock);
}

void mmx_caches_forget_other_threads(void) {
    if (mmx_my_cache != &shared_cache) mmx_my_cache->owner = mmx_os_this_thread();
    if (!mmx_holds_every_lock) return; /* there were none */
    parked = NULL;
    parked_count = 0;
    for (struct mmx_cache *cache = first_cache; cache; cache = cache->next) {
        if (cache == &shared_cache || cache == mmx_my_cache) continue;
        if (cache->state == MMX_CACHE_OWNED) mmx_cache_settle(cache);
        cache->state = MMX_CACHE_PARKED;
        list_parked(cache);
    }
}
