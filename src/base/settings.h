/* settings.h - what the MMX_* variables chose. Holds the defaults until they are read, and never
 * changes afterwards. */
#ifndef MMX_SETTINGS_H
#define MMX_SETTINGS_H
#include "base/compiler.h"
#include "base/strategies.h"
#include "base/text.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mmx_stats_level { MMX_STATS_OFF, MMX_STATS_LINE, MMX_STATS_SHORT, MMX_STATS_FULL };
#define MMX_STATS_NAMES "off line short full" /* a vocabulary: see spelling.h */
enum mmx_leaks_mode { MMX_LEAKS_OFF, MMX_LEAKS_ON, MMX_LEAKS_FAIL };
enum mmx_huge_mode { MMX_HUGE_OFF, MMX_HUGE_AUTO, MMX_HUGE_ON };
#define MMX_HUGE_NAMES "off auto on"
enum mmx_format {
    MMX_FORMAT_TEXT,
    MMX_FORMAT_JSON,
    MMX_FORMAT_PROMETHEUS, /* from here on, a file holds one report */
    MMX_FORMAT_PPROF,      /* from here on, a report is only call sites */
    MMX_FORMAT_PPROF_EXIT,
    MMX_FORMAT_FOLDED,
    MMX_FORMAT_FOLDED_EXIT,
};

#define MMX_ALIGN_MIN 8
#define MMX_ALIGN_MAX 4096
#define MMX_SMALL_MAX_LIMIT (32 * MMX_KIB)
#define MMX_NEVER SIZE_MAX /* as release_ms or limit_bytes */

/* The gap between size classes: exactly one field is not zero. */
struct mmx_step {
    size_t bytes;
    size_t per_million; /* of the class below */
};

#define MMX_PATTERN_BYTES 256

struct mmx_procs {
    enum { MMX_PROCS_FIRST, MMX_PROCS_ALL, MMX_PROCS_MATCHING } who;
    struct mmx_span pattern; /* shorter than MMX_PATTERN_BYTES */
};

/* The spans point into the environment, which the program may overwrite once main has started. */
struct mmx_settings {
    enum mmx_strategy_name strategy;
    size_t align_bytes;
    struct mmx_step step;
    size_t small_max_bytes;
    size_t limit_bytes;
    size_t cache_max_bytes;
    bool cache_is_automatic; /* a large heap may then keep more */
    size_t release_ms;
    enum mmx_huge_mode huge_pages;
    size_t guard_every; /* one block in this many gets a guard page; 0 for none */
    size_t quarantine_bytes;
    size_t collect_every_bytes; /* 0 for automatic, or MMX_NEVER */
    enum mmx_leaks_mode leaks;
    enum mmx_stats_level stats;
    struct mmx_procs procs;
    struct mmx_span output_path; /* empty for stderr */
    enum mmx_format format;
    size_t profile_bytes; /* between samples, on average; 0 for none, and 1 for every block */
    int dump_signal;      /* 0 for none */
    size_t interval_ms;   /* likewise */
    bool checkpoints;
    bool strict;
    bool verbose;
};

extern MMX_HIDDEN struct mmx_settings mmx_settings;

/* Reads the variables, once, and warns about bad ones. Allocates nothing. A NULL environment
 * does not count as that once. */
void mmx_settings_read(char *const *environment);

/* Follows the warning about a bad setting: ends the process if MMX_STRICT is on. */
void mmx_settings_stop_if_strict(void);

#endif
