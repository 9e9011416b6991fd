#include "strategy/harness/setups.h"
#include "base/compiler.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"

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
    {.settings = "MMX_STRATEGY=bump"},
    {.settings = "MMX_STRATEGY=bump MMX_ALIGN=8 MMX_HUGEPAGES=on"},
    {.settings = "MMX_STRATEGY=bump MMX_ALIGN=4096 MMX_CACHE_MAX=0"},
    {.settings = "MMX_STRATEGY=bump MMX_ALIGN=64 MMX_LIMIT=12M"},
    {"", .ignores_hints = true},
    {"", .page_kib = 16},
    {"MMX_SMALL_MAX=32K MMX_STEP=12.5% MMX_CACHE_MAX=0", .page_kib = 16},
    {"MMX_STRATEGY=bump MMX_RELEASE_MS=0", .page_kib = 16},
    {"", .page_kib = 64},
    {"MMX_LIMIT=12M MMX_RELEASE_MS=0", .page_kib = 64, .ignores_hints = true},
    {"MMX_STRATEGY=bump MMX_CACHE_MAX=0", .page_kib = 64},
};

const size_t setup_count = MMX_COUNT(setups);

void setup_start(size_t index) {
    kernel.page_bytes = setups[index].page_kib * MMX_KIB;
    kernel.ignores_hints = setups[index].ignores_hints;
    heap_start(setups[index].settings);
}
