#include "base/settings_parse.h"
#include "base/bits.h"
#include "base/signals.h"
#include "base/spelling.h"
#include <limits.h>
#include <signal.h>

#define OFF "off|no|false|none|never|disabled|0"
#define ON "on|yes|true|always|enabled|1"
#define FORMATS "text|txt json|jsonl prometheus|prom pprof|heap pprof-exit folded folded-exit"

#define DEFAULT_PROFILE_BYTES (512 * MMX_KIB)
enum { MIN_INTERVAL_MS = 10 };

static const char names[] =
#define MMX_SETTING(name, ...) #name " "
#include "base/settings.def"
#undef MMX_SETTING
    ;

/* Arrays, because pointers would need relocating in every process. */
static const struct {
    char default_value[12];
    char valid_values[sizeof("one of" MMX_STRATEGY_LIST)]; /* the longest */
} rows[] = {
#define MMX_SETTING(name, field, initial, default_value, valid_values, help)                       \
    {default_value, valid_values},
#include "base/settings.def"
#undef MMX_SETTING
};

/* A value being read. A reader that refuses it may leave a hint for the warning. */
struct value {
    struct mmx_span typed;
    struct mmx_text hint;
};

static bool refuse(struct value *value, const char *hint) {
    mmx_text_add(&value->hint, "%s", hint);
    return false;
}

/* Refuses a value for its spelling, and names the nearest one if there is any. */
static bool refuse_word(struct value *value, const char *vocabulary) {
    struct mmx_span nearest = mmx_spelling_nearest(value->typed, vocabulary);
    if (!nearest.length || value->hint.length) return false;
    mmx_text_add(&value->hint, "did you mean ");
    mmx_text_add_span(&value->hint, nearest);
    return refuse(value, "?");
}

static bool refuse_number(struct value *value, size_t nearest) {
    mmx_text_add(&value->hint, "did you mean %zu?", nearest);
    return false;
}

static bool is_one_of(const struct value *value, const char *vocabulary) {
    return mmx_spelling_find(value->typed, vocabulary) != MMX_NO_MEANING;
}

static bool read_word(struct value *value, const char *vocabulary, int *meaning) {
    *meaning = mmx_spelling_find(value->typed, vocabulary);
    return *meaning != MMX_NO_MEANING || refuse_word(value, vocabulary);
}

/* `scales` goes with the meanings of `units`; a bare number is in the first of them. */
static bool read_quantity(struct value *value, const char *units, const size_t *scales,
                          size_t *result) {
    struct mmx_quantity quantity;
    if (!mmx_quantity_split(value->typed, &quantity)) return false;
    if (quantity.unit.length && *quantity.unit.start == ',')
        return refuse(value, "a comma is ambiguous");
    int unit = quantity.unit.length ? mmx_spelling_find(quantity.unit, units) : 0;
    if (unit == MMX_NO_MEANING) return refuse(value, "unknown unit");
    if (quantity.has_point && scales[unit] == 1) return refuse(value, "not a whole number");
    *result = mmx_quantity_scale(&quantity, scales[unit]);
    if (!*result && quantity.millionths) return refuse(value, "too small");
    return *result <= PTRDIFF_MAX || refuse(value, "too large");
}

static bool read_size(struct value *value, size_t *bytes) {
    static const size_t scales[] = {1, MMX_KIB, MMX_MIB, MMX_GIB, 1024 * MMX_GIB};
    return read_quantity(value, "b|byte|bytes k|kb|ki|kib m|mb|mi|mib g|gb|gi|gib t|tb|ti|tib",
                         scales, bytes);
}

static bool read_size_or_off(struct value *value, size_t *bytes) {
    *bytes = 0;
    return is_one_of(value, OFF) || read_size(value, bytes) || refuse_word(value, OFF);
}

static bool check_range(struct value *value, size_t number, size_t least, size_t most) {
    size_t nearest = mmx_clamp(number, least, most);
    return number == nearest || refuse_number(value, nearest);
}

static char last_char(const struct value *value) {
    return value->typed.start[value->typed.length - 1];
}

/* Whoever limits a heap to "512" does not mean bytes. */
static bool read_heap_size(struct value *value, size_t *bytes) {
    if (!read_size_or_off(value, bytes)) return false;
    bool bare = last_char(value) >= '0' && last_char(value) <= '9';
    if (!bare || !*bytes || *bytes >= 64 * MMX_KIB) return true;
    mmx_text_add(&value->hint, "did you mean %zuM?", *bytes);
    return false;
}

static bool read_switch(struct value *value, bool *on) {
    int meaning;
    if (!read_word(value, OFF " " ON, &meaning)) return false;
    *on = meaning;
    return true;
}

static bool read_strategy(struct value *value, enum mmx_strategy_name *strategy) {
    int meaning;
    if (!read_word(value, MMX_STRATEGY_NAMES, &meaning)) return false;
    *strategy = (enum mmx_strategy_name)meaning;
    return true;
}

static bool read_align_bytes(struct value *value, size_t *bytes) {
    if (!read_size(value, bytes) || !check_range(value, *bytes, MMX_ALIGN_MIN, MMX_ALIGN_MAX))
        return false;
    return mmx_is_power_of_two(*bytes) ||
           refuse_number(value, (size_t)1 << mmx_highest_bit(*bytes + *bytes / 3));
}

static bool read_step(struct value *value, struct mmx_step *step) {
    static const size_t percent = 10000;
    *step = (struct mmx_step){0};
    if (last_char(value) != '%')
        return read_size(value, &step->bytes) &&
               check_range(value, step->bytes, 1, MMX_SMALL_MAX_LIMIT);
    return read_quantity(value, "%", &percent, &step->per_million) && step->per_million &&
           step->per_million <= 100 * percent;
}

static bool read_small_max_bytes(struct value *value, size_t *bytes) {
    return read_size_or_off(value, bytes) && check_range(value, *bytes, 0, MMX_SMALL_MAX_LIMIT);
}

static bool read_limit_bytes(struct value *value, size_t *bytes) {
    *bytes = 0;
    if (!is_one_of(value, "unlimited|infinity") && !read_heap_size(value, bytes)) return false;
    if (!*bytes) *bytes = MMX_NEVER;
    return true;
}

static bool read_cache_max_bytes(struct value *value, size_t *bytes) {
    return is_one_of(value, "auto") || read_heap_size(value, bytes) || refuse_word(value, "auto");
}

static bool read_release_ms(struct value *value, size_t *ms) {
    static const size_t scales[] = {1, 1000, 60000, 3600000};
    *ms = MMX_NEVER;
    if (is_one_of(value, "never") || read_quantity(value, "ms s|sec min h", scales, ms))
        return true;
    if (is_one_of(value, OFF)) return refuse(value, "ambiguous: no delay, or no release?");
    return refuse_word(value, "never");
}

static bool read_huge_pages(struct value *value, enum mmx_huge_mode *mode) {
    int meaning;
    if (!read_word(value, OFF " auto " ON, &meaning)) return false;
    *mode = (enum mmx_huge_mode)meaning;
    return true;
}

static bool read_guard_every(struct value *value, size_t *every) {
    static const size_t one = 1;
    int meaning = mmx_spelling_find(value->typed, OFF " all|" ON);
    *every = meaning == 1;
    return meaning != MMX_NO_MEANING || read_quantity(value, "", &one, every) ||
           refuse_word(value, "off all");
}

static bool read_quarantine_bytes(struct value *value, size_t *bytes) {
    return read_heap_size(value, bytes);
}

static bool read_collect_every_bytes(struct value *value, size_t *bytes) {
    *bytes = 0;
    if (is_one_of(value, "auto")) return true;
    if (!read_size_or_off(value, bytes)) return refuse_word(value, "auto");
    if (!*bytes) *bytes = MMX_NEVER;
    return true;
}

static bool read_leaks(struct value *value, enum mmx_leaks_mode *mode) {
    int meaning;
    if (!read_word(value, OFF " " ON " fail", &meaning)) return false;
    *mode = (enum mmx_leaks_mode)meaning;
    return true;
}

static bool read_stats(struct value *value, enum mmx_stats_level *level) {
    int meaning;
    if (!read_word(value, OFF " line short|" ON " full", &meaning)) return false;
    *level = (enum mmx_stats_level)meaning;
    return true;
}

static bool read_procs(struct value *value, struct mmx_procs *procs) {
    int meaning = mmx_spelling_find(value->typed, "first all");
    procs->who = meaning == MMX_NO_MEANING ? MMX_PROCS_MATCHING : (unsigned)meaning;
    procs->pattern = value->typed;
    for (size_t i = 0; i < value->typed.length; i++)
        if (value->typed.start[i] == '/') return false;
    return value->typed.length < MMX_PATTERN_BYTES || refuse(value, "too long");
}

static bool read_output_path(struct value *value, struct mmx_span *path) {
    /* Opened at exit, these paths would reach whichever file had reused descriptor 2. */
    if (is_one_of(value, "stderr|2|/dev/stderr|/dev/fd/2|/proc/self/fd/2")) {
        *path = (struct mmx_span){0};
        return true;
    }
    if (is_one_of(value, "stdout|-|" OFF "|" ON))
        return refuse(value, "ambiguous: put ./ before a file of that name");
    *path = value->typed;
    for (size_t i = 0; i < path->length; i++) {
        if (path->start[i] != '%') continue;
        if (++i == path->length) return false;
        char letter = path->start[i];
        if (letter != 'p' && letter != 'e' && letter != 'n' && letter != '%') return false;
    }
    return path->length < PATH_MAX || refuse(value, "too long");
}

static bool read_format(struct value *value, enum mmx_format *format) {
    int meaning;
    if (!read_word(value, FORMATS, &meaning)) return false;
    *format = (enum mmx_format)meaning;
    return true;
}

static bool read_profile_bytes(struct value *value, size_t *bytes) {
    static const size_t distances[] = {0, DEFAULT_PROFILE_BYTES, 1};
    int meaning = mmx_spelling_find(value->typed, OFF " " ON " all");
    if (meaning != MMX_NO_MEANING) {
        *bytes = distances[meaning];
        return true;
    }
    if (!read_size(value, bytes)) return refuse_word(value, "off on all");
    return check_range(value, *bytes, 0, MMX_GIB);
}

/* Drops `word` from the front of the value, if it is there. */
static bool skip_word(struct value *value, const char *word) {
    struct mmx_span front = {value->typed.start, mmx_span_of(word).length};
    if (front.length > value->typed.length || mmx_spelling_find(front, word) == MMX_NO_MEANING)
        return false;
    value->typed =
        (struct mmx_span){front.start + front.length, value->typed.length - front.length};
    return true;
}

/* Only signals that neither report a fault nor are the usual way to stop a program. */
static bool read_dump_signal(struct value *value, int *number) {
    static const int named[] = {0, SIGUSR1, SIGUSR2, SIGHUP, SIGQUIT, SIGURG, SIGWINCH, SIGPWR};
    static const size_t one = 1;
    struct value name = *value;
    skip_word(&name, "sig");
    int meaning = mmx_spelling_find(name.typed, OFF " USR1 USR2 HUP QUIT URG WINCH PWR");
    if (meaning != MMX_NO_MEANING) {
        *number = named[meaning];
        return true;
    }
    if (!skip_word(&name, "rtmin")) return refuse_word(value, "USR1 USR2 HUP QUIT URG WINCH PWR");
    size_t offset = 0;
    if (name.typed.length && !(skip_word(&name, "+") && read_quantity(&name, "", &one, &offset)))
        return false;
    *number = mmx_signal_first_real_time() + (int)mmx_min(offset, NSIG);
    return *number < NSIG;
}

static bool read_interval_ms(struct value *value, size_t *ms) {
    static const size_t scales[] = {1000, 1, 60000, 3600000};
    *ms = 0;
    if (is_one_of(value, OFF)) return true;
    if (!read_quantity(value, "s|sec ms min h", scales, ms)) return refuse_word(value, "none");
    return !*ms || *ms >= MIN_INTERVAL_MS || refuse(value, "too short");
}

static bool read_checkpoints(struct value *value, bool *checkpoints) {
    return read_switch(value, checkpoints);
}

static bool read_strict(struct value *value, bool *strict) {
    return read_switch(value, strict);
}

static bool read_verbose(struct value *value, bool *verbose) {
    return read_switch(value, verbose);
}

static bool read_setting(int setting, struct value *value, struct mmx_settings *settings) {
    switch (setting) {
#define MMX_SETTING(name, field, ...)                                                              \
    case MMX_SETTING_##name:                                                                       \
        return read_##field(value, &settings->field);
#include "base/settings.def"
#undef MMX_SETTING
    default:
        return false;
    }
}

static void add_name(struct mmx_text *text, struct mmx_span name) {
    mmx_text_add(text, MMX_SETTING_PREFIX);
    mmx_text_add_span(text, name);
}

static void add_assignment(struct mmx_text *text, int setting, struct mmx_span typed) {
    add_name(text, mmx_spelling_of(setting, names));
    mmx_text_add_char(text, '=');
    mmx_text_add_untrusted(text, typed);
}

static void warn_of_value(struct mmx_text *warning, int setting, const struct value *value) {
    mmx_text_add(warning, "mmx: bad ");
    add_assignment(warning, setting, value->typed);
    if (value->hint.length) mmx_text_add(warning, " (%s)", value->hint.bytes);
    mmx_text_add(warning, ": expected %s; the default is %s\n", rows[setting].valid_values,
                 rows[setting].default_value);
}

static void warn_of_name(struct mmx_text *warning, struct mmx_span name, struct mmx_span nearest) {
    mmx_text_add(warning, "mmx: unknown ");
    mmx_text_add_untrusted(warning, name);
    if (nearest.length) {
        mmx_text_add(warning, " (did you mean ");
        add_name(warning, nearest);
        mmx_text_add(warning, "?)\n");
    } else {
        mmx_text_add(warning, " (see man libmmx)\n");
    }
}

static enum mmx_format format_of_path(struct mmx_span path) {
    size_t dot = path.length;
    while (dot && path.start[dot - 1] != '.') dot--;
    if (!dot) return MMX_FORMAT_TEXT;
    struct mmx_span extension = {path.start + dot, path.length - dot};
    int meaning = mmx_spelling_find(extension, FORMATS);
    return meaning == MMX_NO_MEANING ? MMX_FORMAT_TEXT : (enum mmx_format)meaning;
}

/* Some defaults depend on other settings. */
static void derive_defaults(const struct mmx_settings_draft *draft) {
    struct mmx_settings *settings = draft->settings;
    if (!draft->typed[MMX_SETTING_FORMAT].length)
        settings->format = format_of_path(settings->output_path);
    if (!draft->typed[MMX_SETTING_PROFILE].length)
        settings->profile_bytes = settings->format >= MMX_FORMAT_PPROF ? DEFAULT_PROFILE_BYTES : 0;
    if (!draft->typed[MMX_SETTING_LEAKS].length)
        settings->leaks = settings->strategy == MMX_STRATEGY_DEBUG ? MMX_LEAKS_ON : MMX_LEAKS_OFF;
    else if (settings->leaks && settings->stats == MMX_STATS_OFF)
        settings->stats = MMX_STATS_LINE; /* the leaks need a report to be in */
    /* Or a check for leaks would pass, having looked only at a wrapper. */
    bool wants_all = settings->output_path.length || settings->leaks == MMX_LEAKS_FAIL;
    if (!draft->typed[MMX_SETTING_PROCS].length)
        settings->procs.who = wants_all ? MMX_PROCS_ALL : MMX_PROCS_FIRST;
}

static bool apply(struct mmx_settings_draft *draft, int setting, struct mmx_span typed,
                  struct mmx_text *warning) {
    char hint[64];
    struct value value = {typed, mmx_text_in(hint, sizeof hint)};
    struct mmx_settings changed = *draft->settings;
    if (!read_setting(setting, &value, &changed)) {
        warn_of_value(warning, setting, &value);
        return false;
    }
    if (setting == MMX_SETTING_ALIGN && changed.align_bytes < _Alignof(max_align_t))
        mmx_text_add(warning, "mmx: MMX_ALIGN=%zu is below the ABI's %zu; programs may crash\n",
                     changed.align_bytes, _Alignof(max_align_t));
    if (setting == MMX_SETTING_CACHE_MAX) changed.cache_is_automatic = is_one_of(&value, "auto");
    draft->typed[setting] = typed;
    *draft->settings = changed;
    derive_defaults(draft);
    return true;
}

bool mmx_settings_parse(struct mmx_settings_draft *draft, const char *entry,
                        struct mmx_text *warning) {
    const size_t prefix_length = sizeof MMX_SETTING_PREFIX - 1;
    struct mmx_span name = {entry, prefix_length};
    while (entry[name.length] && entry[name.length] != '=') name.length++;
    if (!entry[name.length]) return true;
    struct mmx_span typed = mmx_spelling_trim(mmx_span_of(entry + name.length + 1));
    if (!typed.length) return true;

    struct mmx_span stem = {entry + prefix_length, name.length - prefix_length};
    int setting = mmx_spelling_find(stem, names);
    bool in_capitals = mmx_after_prefix(entry, MMX_SETTING_PREFIX);
    if (in_capitals && setting != MMX_NO_MEANING) /* of two, the first counts, as with getenv */
        return draft->typed[setting].length || apply(draft, setting, typed, warning);

    struct mmx_span nearest = mmx_spelling_nearest(stem, names);
    if (!in_capitals && !nearest.length) return true; /* somebody else's variable */
    warn_of_name(warning, name, nearest);
    return false;
}

static struct mmx_span default_of(int setting, const struct mmx_settings *settings) {
    if (setting == MMX_SETTING_PROCS && settings->procs.who == MMX_PROCS_ALL)
        return mmx_span_of("all");
    if (setting == MMX_SETTING_FORMAT) return mmx_spelling_of((int)settings->format, FORMATS);
    if (setting == MMX_SETTING_PROFILE && settings->profile_bytes) return mmx_span_of("on");
    if (setting == MMX_SETTING_LEAKS && settings->leaks) return mmx_span_of("on");
    return mmx_span_of(rows[setting].default_value);
}

void mmx_settings_describe(const struct mmx_settings_draft *draft, struct mmx_text *text) {
    for (int setting = 0; setting < MMX_SETTING_COUNT; setting++) {
        struct mmx_span shown = draft->typed[setting];
        mmx_text_add_char(text, ' ');
        add_assignment(text, setting, shown.length ? shown : default_of(setting, draft->settings));
    }
}
