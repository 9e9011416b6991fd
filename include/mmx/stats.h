/* mmx/stats.h - the report's figures, on demand. See mmx_stats(3). */
#ifndef MMX_PUBLIC_STATS_H
#define MMX_PUBLIC_STATS_H
#include <mmx/common.h>

struct mmx_stats {
    size_t held_bytes; /* the sum of the next four */
    size_t live_bytes; /* blocks, with their rounding */
    size_t metadata_bytes;
    size_t hole_bytes;
    size_t cached_bytes;
    size_t peak_held_bytes; /* 0 in a process that will not report */
    size_t limit_bytes;     /* MMX_LIMIT, or SIZE_MAX */
};

MMX_API struct mmx_stats mmx_stats_read(void);

/* All pools, regions, arrays and so on of one family and name. */
struct mmx_stats_account {
    char family[16];
    char name[64];
    size_t held_bytes, used_bytes, objects;
    size_t peak_held_bytes, peak_used_bytes, peak_objects;
    size_t collections;
    uint64_t pause_ns, longest_pause_ns;
};

/* Fills in up to `capacity`, and returns how many there are. */
MMX_API size_t mmx_stats_accounts(struct mmx_stats_account *accounts, size_t capacity);

enum mmx_stats_format { MMX_STATS_AS_TEXT, MMX_STATS_AS_JSON, MMX_STATS_AS_PROMETHEUS };

/* A whole report as a string, for free(). */
MMX_API char *mmx_stats_snapshot(enum mmx_stats_format format);

/* Sends a report to where the one at exit goes. False if this process does not report. */
MMX_API bool mmx_stats_report(void);

/* Gives the heap's free pages back to the kernel, and returns their bytes. */
MMX_API size_t mmx_stats_trim(void);

#endif
