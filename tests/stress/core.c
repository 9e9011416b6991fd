/* Its macros stay in force, so malloc and the rest are libmmx's under other names. */
#include "strategy/harness/heap.c" // NOLINT(bugprone-suspicious-include)

#include "strategy/totals.h"
#include "stress/entry_points.h"
#include <pthread.h>

const size_t subject_foreign_bytes = 0;

void subject_start(void) {
    mmx_settings_read(environ);
    heap_start("");
    require(mmx_peak_start());
    pthread_atfork(mmx_lock_everything, mmx_unlock_everything, mmx_unlock_everything_in_child);
}

size_t subject_live_bytes(void) {
    return mmx_usage_read().live_bytes;
}
