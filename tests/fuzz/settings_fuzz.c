/* libFuzzer target: whatever the variables hold, the settings stay valid and each warning is one
 * line of plain text. The input is entries without their prefix, separated by zero bytes. */
#include "base/bits.h"
#include "base/settings_parse.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) abort();
}

static void check_settings(const struct mmx_settings *settings) {
    require(settings->strategy < MMX_STRATEGY_COUNT);
    require(mmx_is_power_of_two(settings->align_bytes));
    require(settings->align_bytes >= MMX_ALIGN_MIN && settings->align_bytes <= MMX_ALIGN_MAX);
    require(!settings->step.bytes != !settings->step.per_million);
    require(settings->step.bytes <= MMX_SMALL_MAX_LIMIT && settings->step.per_million <= 1000000);
    require(settings->small_max_bytes <= MMX_SMALL_MAX_LIMIT);
    require(settings->limit_bytes > 0);
    require(settings->cache_max_bytes <= PTRDIFF_MAX);
    require(settings->release_ms <= PTRDIFF_MAX || settings->release_ms == MMX_NEVER);
    require(settings->huge_pages <= MMX_HUGE_ON && settings->stats <= MMX_STATS_FULL);
    require(settings->procs.pattern.length < MMX_PATTERN_BYTES);
}

static void check_warning(const struct mmx_text *warning) {
    require(strncmp(warning->bytes, "mmx: ", 5) == 0);
    require(warning->bytes[warning->length - 1] == '\n');
    for (size_t i = 0; i + 1 < warning->length; i++)
        require(warning->bytes[i] >= ' ' && warning->bytes[i] <= '~');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t prefix_length = strlen(MMX_SETTING_PREFIX);
    struct mmx_settings settings = mmx_settings;
    struct mmx_settings_draft draft = {.settings = &settings};
    /* Like an environment, the entries outlive the settings that point into them. */
    char **entries = calloc(size + 1, sizeof *entries);
    require(entries);
    size_t count = 0;
    for (size_t at = 0; at < size;) {
        size_t length = strnlen((const char *)data + at, size - at);
        /* A block of its own, so that AddressSanitizer sees a read past either end. */
        char *entry = entries[count++] = calloc(prefix_length + length + 1, 1);
        require(entry);
        memcpy(stpcpy(entry, MMX_SETTING_PREFIX), data + at, length);
        at += length + 1;

        char buffer[MMX_LINE_BYTES];
        struct mmx_text warning = mmx_text_in(buffer, sizeof buffer);
        if (!mmx_settings_parse(&draft, entry, &warning) || warning.length) check_warning(&warning);
        check_settings(&settings);
    }
    while (count) free(entries[--count]);
    free(entries);
    return 0;
}
