#include "strategy/upkeep.h"
#include "base/clock.h"
#include "space/arenas.h"
#include "space/purge.h"
#include "strategy/segregated/threads.h"

/* A heap this small has too little to give back to be worth finding the clock for. */
#define MIN_HEAP_BYTES MMX_MIB
enum { TICKS_PER_DELAY = 8, MIN_DELAY_MS = 32 };

static struct mmx_lock lock;  /* only ever tried, except by fork */
static uint64_t next_tick_ms; /* read without the lock */
static bool is_sweeping;

/* Caches are emptied under the old stamp, so what they held need not wait a second time. */
static MMX_NOINLINE void tick(uint64_t now_ms) {
    if (!mmx_try_lock(&lock)) return;
    /* Another thread may have been here since we read the clock. */
    if (now_ms >= next_tick_ms) {
        uint32_t delay_ms = (uint32_t)mmx_clamp(mmx_settings.release_ms, MIN_DELAY_MS, INT32_MAX);
        if (!is_sweeping && mmx_caches_tend((uint32_t)now_ms, delay_ms)) {
            mmx_purge_start_sweep(now_ms);
            is_sweeping = true;
        }
        if (is_sweeping && mmx_purge_step_sweep()) {
            is_sweeping = false;
            mmx_poke(next_tick_ms, now_ms + delay_ms / TICKS_PER_DELAY);
        }
    }
    mmx_unlock(&lock);
}

void mmx_upkeep_before(void) {
    if (mmx_held_bytes() < MIN_HEAP_BYTES || mmx_settings.release_ms == MMX_NEVER) return;
    uint64_t now_ms = mmx_clock_ms();
    if (mmx_unlikely(now_ms >= mmx_peek(next_tick_ms))) tick(now_ms);
}

void mmx_upkeep_after(void) {
    size_t max_bytes = mmx_settings.release_ms ? mmx_settings.cache_max_bytes : 0;
    mmx_purge_excess(max_bytes - mmx_min(mmx_caches_capacity(), max_bytes - max_bytes / 8));
}

bool mmx_give_back_all(size_t min_unmapped_bytes) {
    mmx_caches_give_up();
    bool released = mmx_purge_all();
    mmx_arenas_unmap(min_unmapped_bytes);
    return released;
}

void mmx_upkeep_each_lock(mmx_lock_action *action) {
    action(&lock);
}
