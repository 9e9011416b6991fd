#include "base/settings.h"
#include "report/peak.h"
#include "strategy/dispatch.h"
#include "strategy/segregated/fast.h"
#include "strategy/totals.h"
#include "stress/heap.h"
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

const size_t heap_foreign_bytes = 0;

void heap_start(void) {
    mmx_settings_read(environ);
    mmx_dispatch_start();
    if (!mmx_peak_start()) abort();
    pthread_atfork(mmx_lock_everything, mmx_unlock_everything, mmx_unlock_everything_in_child);
}

static void *noted(void *block) {
    mmx_peak_note();
    return block;
}

void *heap_allocate(size_t size, uint64_t choice) {
    (void)choice;
    void *block;
    if (mmx_fast_allocate(mmx_fast_cache, size, &block)) return block;
    return noted(mmx_allocate(size, 1, false));
}

void *heap_allocate_zeroed(size_t size) {
    return noted(mmx_allocate(size, 1, true));
}

void *heap_allocate_aligned(size_t size, size_t align, uint64_t choice) {
    (void)choice;
    void *block;
    if (mmx_fast_allocate_aligned(mmx_fast_cache, size, align, &block)) return block;
    return noted(mmx_allocate(size, align, false));
}

void *heap_resize(void *block, size_t size, uint64_t choice) {
    (void)choice;
    if (mmx_fast_resize_medium(mmx_fast_cache, block, size)) return block;
    return noted(mmx_reallocate(block, size));
}

void heap_free(void *block, size_t size, uint64_t choice) {
    (void)size, (void)choice;
    if (!mmx_fast_free(mmx_fast_cache, block)) mmx_free(block, "free");
}

size_t heap_usable_size(void *block) {
    size_t usable;
    if (mmx_fast_slot_size(mmx_fast_cache, block, &usable)) return usable;
    return mmx_usable_size(block, "malloc_usable_size");
}

void heap_trim(void) {
    mmx_trim();
}

size_t heap_live_bytes(void) {
    return mmx_usage_read().live_bytes;
}
