#include "strategy/upkeep.h"
#include "base/clock.h"
#include "space/arenas.h"
#include "space/purge.h"
#include "strategy/segregated/threads.h"

/* A heap this small has too little to give back to be worth finding the clock for. */
#define MIN_HEAP_BYTES MMX_MIB
enum { TICKS_PER_DELAY = 8, MIN_DELAY_MS = 32, MAX_IDLE_PER_BUSY = 3 };

static struct mmx_lock lock;  /* only ever tried, except by fork */
static uint64_t next_tick_ms; /* read without the lock */
static bool is_sweeping;

/* Caches are emptied under the old stamp, so what they held need not wait a second time. */
static MMX_NOINLINE void tick(uint64_t now_ms) {
    /* If the holder is off its processor, every slow path of every thread comes here. */
    if (mmx_peek(lock.is_held) || !mmx_try_lock(&lock)) return;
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

/* A heap that churns has more gaps than any fixed cap allows, and would spend its time faulting
 * them back in. Unless the user has set the cap, it may keep what it has had to, but only in
 * proportion to what it uses: a program that frees everything may never call us again. */
static size_t max_idle_bytes(void) {
    if (!mmx_settings.release_ms) return 0;
    size_t cap = mmx_settings.cache_max_bytes;
    size_t bytes = cap - mmx_min(mmx_caches_capacity(), cap - cap / 8);
    size_t regretted = mmx_peek(mmx_pages.regretted_bytes[MMX_RELEASE_FOR_CAP]);
    if (!regretted || !mmx_settings.cache_is_automatic) return bytes;
    return bytes + mmx_min(regretted, mmx_busy_bytes() * MAX_IDLE_PER_BUSY);
}

void mmx_upkeep_after(void) {
    mmx_purge_excess(max_idle_bytes());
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
