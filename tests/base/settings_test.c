#include "base/settings_parse.h"
#include "support/child.h"
#include "support/suite.h"
#include <signal.h>
#include <string.h>

static struct mmx_settings settings;
static struct mmx_settings_draft draft;
static char warning[MMX_LINE_BYTES];

static void start_from_defaults(void) {
    settings = mmx_settings;
    draft = (struct mmx_settings_draft){.settings = &settings};
}

static bool parse(const char *entry) {
    struct mmx_text text = mmx_text_in(warning, sizeof warning);
    return mmx_settings_parse(&draft, entry, &text);
}

static void accept_silently(const char *entry) {
    ck_assert_msg(parse(entry) && !*warning, "%s gave %s", entry, warning);
}

static bool has_defaults(void) {
    const struct mmx_settings *a = &settings;
    const struct mmx_settings *b = &mmx_settings;
    return a->strategy == b->strategy && a->align_bytes == b->align_bytes &&
           a->step.bytes == b->step.bytes && a->step.per_million == b->step.per_million &&
           a->small_max_bytes == b->small_max_bytes && a->limit_bytes == b->limit_bytes &&
           a->cache_max_bytes == b->cache_max_bytes &&
           a->cache_is_automatic == b->cache_is_automatic && a->guard_every == b->guard_every &&
           a->quarantine_bytes == b->quarantine_bytes && a->release_ms == b->release_ms &&
           a->huge_pages == b->huge_pages && a->stats == b->stats && a->procs.who == b->procs.who &&
           a->output_path.length == b->output_path.length && a->strict == b->strict &&
           a->verbose == b->verbose && a->format == b->format &&
           a->profile_bytes == b->profile_bytes && a->dump_signal == b->dump_signal &&
           a->interval_ms == b->interval_ms && a->checkpoints == b->checkpoints;
}

static const char *const documented_defaults[] = {
#define MMX_SETTING(name, field, initial, default_value, ...) "MMX_" #name "=" default_value,
#include "base/settings.def"
#undef MMX_SETTING
};

START_TEST(documented_default_is_the_real_one) {
    accept_silently(documented_defaults[_i]);
    ck_assert(has_defaults());
}
END_TEST

static const struct {
    const char *entry;
    const size_t *field;
    size_t value;
} numbers[] = {
    {"MMX_ALIGN= 64 ", &settings.align_bytes, 64},
    {"MMX_ALIGN=4k", &settings.align_bytes, 4096},
    {"MMX_ALIGN=\"32\"\r", &settings.align_bytes, 32},
    {"MMX_ALIGN=' 32 bytes'", &settings.align_bytes, 32},
    {"MMX_STEP=48", &settings.step.bytes, 48},
    {"MMX_STEP=48", &settings.step.per_million, 0},
    {"MMX_STEP=12.5%", &settings.step.per_million, 125000},
    {"MMX_STEP=100 %", &settings.step.per_million, 1000000},
    {"MMX_STEP=25%", &settings.step.bytes, 0},
    {"MMX_SMALL_MAX=0", &settings.small_max_bytes, 0},
    {"MMX_SMALL_MAX=off", &settings.small_max_bytes, 0},
    {"MMX_SMALL_MAX=32K", &settings.small_max_bytes, 32 * MMX_KIB},
    {"MMX_LIMIT=512m", &settings.limit_bytes, 512 * MMX_MIB},
    {"MMX_LIMIT=512MiB", &settings.limit_bytes, 512 * MMX_MIB},
    {"MMX_LIMIT=512 MB", &settings.limit_bytes, 512 * MMX_MIB},
    {"MMX_LIMIT=512Mi", &settings.limit_bytes, 512 * MMX_MIB},
    {"MMX_LIMIT=1.5G", &settings.limit_bytes, 1536 * MMX_MIB},
    {"MMX_LIMIT=.5t", &settings.limit_bytes, 512 * MMX_GIB},
    {"MMX_LIMIT=100000000", &settings.limit_bytes, 100000000},
    {"MMX_LIMIT=0", &settings.limit_bytes, MMX_NEVER},
    {"MMX_LIMIT=Unlimited", &settings.limit_bytes, MMX_NEVER},
    {"MMX_CACHE_MAX=no", &settings.cache_max_bytes, 0},
    {"MMX_CACHE_MAX=4k", &settings.cache_max_bytes, 4096},
    {"MMX_RELEASE_MS=0", &settings.release_ms, 0},
    {"MMX_RELEASE_MS=250", &settings.release_ms, 250},
    {"MMX_RELEASE_MS=250ms", &settings.release_ms, 250},
    {"MMX_RELEASE_MS=2s", &settings.release_ms, 2000},
    {"MMX_RELEASE_MS=0.25 S", &settings.release_ms, 250},
    {"MMX_RELEASE_MS=5min", &settings.release_ms, 300000},
    {"MMX_RELEASE_MS=NEVER", &settings.release_ms, MMX_NEVER},
    {"MMX_INTERVAL=10", &settings.interval_ms, 10000},
    {"MMX_INTERVAL=0.5", &settings.interval_ms, 500},
    {"MMX_INTERVAL=250ms", &settings.interval_ms, 250},
    {"MMX_INTERVAL=0s", &settings.interval_ms, 0},
    {"MMX_PROFILE=1", &settings.profile_bytes, 512 * MMX_KIB},
    {"MMX_PROFILE=64k", &settings.profile_bytes, 64 * MMX_KIB},
    {"MMX_PROFILE=All", &settings.profile_bytes, 1},
};

START_TEST(reads_numbers_as_typed) {
    accept_silently(numbers[_i].entry);
    ck_assert_uint_eq(*numbers[_i].field, numbers[_i].value);
}
END_TEST

START_TEST(reads_words_as_typed) {
    ck_assert(settings.cache_is_automatic);
    accept_silently("MMX_CACHE_MAX=64M");
    ck_assert(!settings.cache_is_automatic);
    accept_silently("MMX_STRATEGY=Bump\r");
    accept_silently("MMX_HUGEPAGES=always");
    accept_silently("MMX_STATS='LINE'");
    accept_silently("MMX_STRICT=Yes");
    accept_silently("MMX_VERBOSE=1");
    ck_assert_int_eq(settings.strategy, MMX_STRATEGY_BUMP);
    ck_assert_int_eq(settings.huge_pages, MMX_HUGE_ON);
    ck_assert_int_eq(settings.stats, MMX_STATS_LINE);
    ck_assert(settings.strict && settings.verbose);
}
END_TEST

static const char *const ways_to_say_off[] = {"MMX_STATS=off", "MMX_STATS=No", "MMX_STATS=0",
                                              "MMX_STATS=false", "MMX_STATS=none"};

START_TEST(reads_off_in_any_form) {
    accept_silently(ways_to_say_off[_i]);
    ck_assert_int_eq(settings.stats, MMX_STATS_OFF);
}
END_TEST

static const char *const without_effect[] = {
    "MMX_ALIGN=", "MMX_ALIGN= \r", "MMX_ALIGN=\"\"",         "MMX_ALIGN",
    "MMX_NONE=",  "mmx_level=3",   "MMX_OUTPUT=/dev/stderr", "MMX_STATS=1",
};

START_TEST(empty_means_unset) {
    accept_silently(without_effect[_i]);
    ck_assert(has_defaults());
}
END_TEST

static const struct {
    const char *entry;
    const char *warning;
} mistakes[] = {
    {"MMX_STRATGY=bump", "mmx: unknown MMX_STRATGY (did you mean MMX_STRATEGY?)\n"},
    {"MMX_HUGE_PAGES=on", "did you mean MMX_HUGEPAGES?"},
    {"MMX_RELEASE=5", "did you mean MMX_RELEASE_MS?"},
    {"MMX_ALIGNMENT=32", "did you mean MMX_ALIGN?"},
    {"mmx_stats=off", "did you mean MMX_STATS?"},
    {"MMX_COLOUR=red", "unknown MMX_COLOUR (see man libmmx)"},
    {"MMX_STRATEGY=bmup",
     "mmx: bad MMX_STRATEGY=bmup (did you mean bump?): expected one of" MMX_STRATEGY_LIST
     "; the default is segregated\n"},
    {"MMX_STRATEGY=seg", "did you mean segregated?"},
    {"MMX_STATS=-1", "expected off, line, short or full"},
    {"MMX_STATS=\033[2J\nmmx: %s", "=\\x1b[2J\\x0ammx: %s:"},
    {"MMX_ALIGN=20", "did you mean 16?"},
    {"MMX_ALIGN=100", "did you mean 128?"},
    {"MMX_ALIGN=0", "did you mean 8?"},
    {"MMX_ALIGN=8K", "did you mean 4096?"},
    {"MMX_STEP=0", "did you mean 1?"},
    {"MMX_STEP=0%", "expected"},
    {"MMX_STEP=101%", "up to 100%"},
    {"MMX_STEP=12.5", "not a whole number"},
    {"MMX_SMALL_MAX=33K", "did you mean 32768?"},
    {"MMX_LIMIT=512", "did you mean 512M?"},
    {"MMX_LIMIT=1,5G", "a comma is ambiguous"},
    {"MMX_LIMIT=-1", "expected a size"},
    {"MMX_LIMIT=5 apples", "unknown unit"},
    {"MMX_LIMIT=0.0001K", "too small"},
    {"MMX_LIMIT=18446744073709551617", "too large"},
    {"MMX_LIMIT=16777216T", "too large"},
    {"MMX_RELEASE_MS=5m", "unknown unit"},
    {"MMX_RELEASE_MS=off", "ambiguous"},
    {"MMX_RELEASE_MS=nevr", "did you mean never?"},
    {"MMX_PROCS=/usr/bin/cc", "without its directory"},
    {"MMX_OUTPUT=stdout", "ambiguous"},
    {"MMX_OUTPUT=log.%d", "may hold %p"},
    {"MMX_OUTPUT=log%", "may hold %p"},
    {"MMX_FORMAT=jsno", "did you mean json?"},
    {"MMX_PROFILE=al", "did you mean all?"},
    {"MMX_PROFILE=2G", "did you mean 1073741824?"},
    {"MMX_INTERVAL=1ms", "too short"},
    {"MMX_INTERVAL=5m", "unknown unit"},
    {"MMX_SIGNAL=USR3", "did you mean USR1?"},
    {"MMX_SIGNAL=KILL", "expected none, USR1"},
    {"MMX_SIGNAL=SIG", "expected"},
    {"MMX_SIGNAL=RTMIN+", "expected"},
    {"MMX_SIGNAL=RTMIN+40", "expected"},
};

START_TEST(explains_a_mistake_and_keeps_the_default) {
    ck_assert(!parse(mistakes[_i].entry));
    ck_assert_msg(strstr(warning, mistakes[_i].warning), "%s gave %s", mistakes[_i].entry, warning);
    ck_assert(has_defaults());
}
END_TEST

START_TEST(accepts_alignment_8_with_a_warning) {
    ck_assert(parse("MMX_ALIGN=8"));
    ck_assert_uint_eq(settings.align_bytes, 8);
    ck_assert_ptr_nonnull(strstr(warning, "below the ABI"));
}
END_TEST

START_TEST(a_file_gets_all_reports_unless_told_otherwise) {
    accept_silently("MMX_OUTPUT=%e.%p.100%%");
    ck_assert_int_eq(settings.procs.who, MMX_PROCS_ALL);

    start_from_defaults();
    accept_silently("MMX_PROCS=first");
    accept_silently("MMX_OUTPUT=log");
    ck_assert_int_eq(settings.procs.who, MMX_PROCS_FIRST);
}
END_TEST

START_TEST(a_file_s_ending_chooses_the_format_unless_told_otherwise) {
    accept_silently("MMX_OUTPUT=heap.%n.pprof");
    ck_assert_int_eq(settings.format, MMX_FORMAT_PPROF);
    ck_assert_uint_eq(settings.profile_bytes, 512 * MMX_KIB);
    accept_silently("MMX_FORMAT=json");
    ck_assert_int_eq(settings.format, MMX_FORMAT_JSON);
    ck_assert_uint_eq(settings.profile_bytes, 0);

    start_from_defaults();
    accept_silently("MMX_OUTPUT=old.json/json");
    ck_assert_int_eq(settings.format, MMX_FORMAT_TEXT);
}
END_TEST

START_TEST(reads_a_signal_with_or_without_its_prefix) {
    accept_silently("MMX_SIGNAL=usr2");
    ck_assert_int_eq(settings.dump_signal, SIGUSR2);
    start_from_defaults();
    accept_silently("MMX_SIGNAL=SIGRTMIN+12");
    ck_assert_int_eq(settings.dump_signal, SIGRTMIN + 12);
}
END_TEST

START_TEST(reads_the_first_real_environment_only) {
    mmx_settings_read(NULL);
    mmx_settings_read((char *[]){"HOME=/", "MMX_ALIGN=32", "MMX_ALIGN=64", NULL});
    mmx_settings_read((char *[]){"MMX_ALIGN=128", NULL});
    ck_assert_uint_eq(mmx_settings.align_bytes, 32);
}
END_TEST

static void read_settings(void *environment) {
    mmx_settings_read(environment);
}

START_TEST(strict_stops_after_naming_every_mistake) {
    char *environment[] = {"MMX_ALIGN=3", "MMX_STRICT=1", "MMX_STPE=16", NULL};
    struct child child = child_run(read_settings, environment);
    ck_assert(child_exited_with(&child, 2));
    ck_assert(strstr(child.stderr_text, "MMX_ALIGN=3") && strstr(child.stderr_text, "MMX_STPE"));
}
END_TEST

START_TEST(verbose_prints_version_and_settings) {
    char *environment[] = {"MMX_VERBOSE=on", "MMX_STRICT=on", "MMX_STEP=25%", NULL};
    struct child child = child_run(read_settings, environment);
    ck_assert(child_exited_with(&child, 0));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, "mmx: libmmx " PACKAGE_VERSION));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, " MMX_ALIGN=16 MMX_STEP=25% "));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("settings");
    tcase_add_checked_fixture(tests, start_from_defaults, NULL);
    tcase_add_loop_test(tests, documented_default_is_the_real_one, 0, MMX_SETTING_COUNT);
    tcase_add_loop_test(tests, reads_numbers_as_typed, 0, MMX_COUNT(numbers));
    tcase_add_test(tests, reads_words_as_typed);
    tcase_add_loop_test(tests, reads_off_in_any_form, 0, MMX_COUNT(ways_to_say_off));
    tcase_add_loop_test(tests, empty_means_unset, 0, MMX_COUNT(without_effect));
    tcase_add_loop_test(tests, explains_a_mistake_and_keeps_the_default, 0, MMX_COUNT(mistakes));
    tcase_add_test(tests, accepts_alignment_8_with_a_warning);
    tcase_add_test(tests, a_file_gets_all_reports_unless_told_otherwise);
    tcase_add_test(tests, a_file_s_ending_chooses_the_format_unless_told_otherwise);
    tcase_add_test(tests, reads_a_signal_with_or_without_its_prefix);
    tcase_add_test(tests, reads_the_first_real_environment_only);
    tcase_add_test(tests, strict_stops_after_naming_every_mistake);
    tcase_add_test(tests, verbose_prints_version_and_settings);
    Suite *suite = suite_create("settings");
    suite_add_tcase(suite, tests);
    return suite;
}
