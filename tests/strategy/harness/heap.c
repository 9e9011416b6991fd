#include "strategy/harness/heap.h"

#define malloc heap_malloc
#define calloc heap_calloc
#define realloc heap_realloc
#define reallocarray heap_reallocarray
#define aligned_alloc heap_aligned_alloc
#define memalign heap_memalign
#define posix_memalign heap_posix_memalign
#define valloc heap_valloc
#define pvalloc heap_pvalloc
#define free heap_free
#define free_sized heap_free_sized
#define free_aligned_sized heap_free_aligned_sized
#define malloc_usable_size heap_usable_size
#define malloc_trim heap_trim
#define alias(target) unused /* leaves libc's inner names as mere declarations */
#include "entry/malloc.c"    // NOLINT(bugprone-suspicious-include)

#include "base/settings_parse.h"
#include "strategy/harness/require.h"

/* These two replace entry/start.c, whose constructor would start the heap before the test can. */
bool mmx_is_started;

void mmx_start_if_possible(void) {
    mmx_os_start();
}

void heap_start(const char *settings) {
    static char entries[MMX_LINE_BYTES]; /* the settings may point into it */
    require(snprintf(entries, sizeof entries, "%s", settings) < (int)sizeof entries);
    struct mmx_settings_draft draft = {.settings = &mmx_settings};
    for (char *entry = strtok(entries, " "); entry; entry = strtok(NULL, " ")) {
        char buffer[MMX_LINE_BYTES];
        struct mmx_text warning = mmx_text_in(buffer, sizeof buffer);
        require_or_say(mmx_settings_parse(&draft, entry, &warning), "bad setting %s", entry);
    }
    mmx_is_started = true;
    mmx_dispatch_start();
}
