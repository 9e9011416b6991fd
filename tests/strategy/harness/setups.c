#include "strategy/harness/setups.h"
#include "base/settings.h"
#include "base/spelling.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include <stdio.h>

static const struct setup {
    const char *settings;
    size_t page_kib;
    bool ignores_hints;
} setups[] = {
    {.settings = ""},
    {.settings = "MMX_ALIGN=8 MMX_STEP=8"},
    {.settings = "MMX_ALIGN=8 MMX_STEP=12.5% MMX_SMALL_MAX=32K"},
    {.settings = "MMX_ALIGN=64 MMX_SMALL_MAX=100"},
    {.settings = "MMX_ALIGN=4096"},
    {.settings = "MMX_STEP=64 MMX_SMALL_MAX=32K"},
    {.settings = "MMX_STEP=12.5% MMX_RELEASE_MS=never"},
    {.settings = "MMX_SMALL_MAX=0"},
    {.settings = "MMX_SMALL_MAX=100 MMX_HUGEPAGES=off"},
    {.settings = "MMX_HUGEPAGES=on"},
    {.settings = "MMX_CACHE_MAX=0"},
    {.settings = "MMX_RELEASE_MS=0"},
    {.settings = "MMX_LIMIT=2M"},
    {.settings = "MMX_LIMIT=12M MMX_HUGEPAGES=on"},
    {"", .ignores_hints = true},
    {"", .page_kib = 16},
    {"MMX_SMALL_MAX=32K MMX_STEP=12.5% MMX_CACHE_MAX=0", .page_kib = 16},
    {"", .page_kib = 64},
    {"MMX_LIMIT=12M MMX_RELEASE_MS=0", .page_kib = 64, .ignores_hints = true},
};

/* Each strategy after the default runs under each of these. */
static const struct setup for_each_strategy[] = {
    {.settings = ""},
    {.settings = "MMX_ALIGN=8 MMX_HUGEPAGES=on", .ignores_hints = true},
    {.settings = "MMX_ALIGN=4096 MMX_CACHE_MAX=0"},
    {.settings = "MMX_ALIGN=64 MMX_LIMIT=12M"},
    {"MMX_ALIGN=32 MMX_RELEASE_MS=0", .page_kib = 64},
};

const size_t setup_count =
    MMX_COUNT(setups) + (MMX_STRATEGY_COUNT - 1) * MMX_COUNT(for_each_strategy);

const char *with_strategy(size_t strategy, const char *settings) {
    static char joined[MMX_LINE_BYTES];
    struct mmx_span name = mmx_spelling_of((int)strategy, MMX_STRATEGY_NAMES);
    /* A collection would ask the real kernel about pages of the size that ours pretends to have. */
    snprintf(joined, sizeof joined, "MMX_STRATEGY=%.*s MMX_COLLECT=never %s", (int)name.length,
             name.start, settings);
    return joined;
}

static void start(const struct setup *setup, size_t strategy) {
    kernel.page_bytes = setup->page_kib * MMX_KIB;
    kernel.ignores_hints = setup->ignores_hints;
    heap_start(with_strategy(strategy, setup->settings));
}

void setup_start(size_t index) {
    if (index < MMX_COUNT(setups)) return start(&setups[index], MMX_STRATEGY_SEGREGATED);
    index -= MMX_COUNT(setups);
    start(&for_each_strategy[index % MMX_COUNT(for_each_strategy)],
          1 + index / MMX_COUNT(for_each_strategy));
}
