#include "all.h"

/* Each test is a forked child, which reports only if all processes do. */
static bool is_reporting(void) {
    return getenv("MMX_PROCS");
}

START_TEST(figures_follow_the_heap_and_trimming) {
    struct mmx_stats before, full, trimmed;
    before = mmx_stats_read();
    void *block = memset(malloc(8 * MIB), 1, 8 * MIB);
    full = mmx_stats_read();
    REQUIRE(full.live_bytes >= before.live_bytes + 8 * MIB && full.limit_bytes == SIZE_MAX);
    REQUIRE(full.held_bytes ==
            full.live_bytes + full.metadata_bytes + full.hole_bytes + full.cached_bytes);
    free(block);
    full = mmx_stats_read();
    size_t released_bytes = mmx_stats_trim();
    trimmed = mmx_stats_read();
    REQUIRE(trimmed.held_bytes < 4 * MIB && released_bytes + MIB > full.cached_bytes);
    REQUIRE(is_reporting() ? trimmed.peak_held_bytes >= 8 * MIB : !trimmed.peak_held_bytes);
}

static void expect_in_snapshot(enum mmx_stats_format format, const char *part) {
    char *snapshot = mmx_stats_snapshot(format);
    REQUIRE(snapshot && strstr(snapshot, part));
    free(snapshot);
}

static void *take_snapshots(void *unused) {
    for (int i = 0; i < 3; i++) {
        expect_in_snapshot(MMX_STATS_AS_TEXT, " array seen\n");
        expect_in_snapshot(MMX_STATS_AS_JSON, "\"reason\":\"request\"");
        expect_in_snapshot(MMX_STATS_AS_JSON, "\"program\":\"all_test\",\"command\":[");
        expect_in_snapshot(MMX_STATS_AS_PROMETHEUS, "family=\"array\",name=\"seen\"} 7\n");
    }
    return unused;
}

START_TEST(any_thread_gets_a_snapshot_in_any_format) {
    struct mmx_array *array = mmx_array_create(&(struct mmx_array_options){.name = "seen"});
    mmx_array_resize(array, 7);
    on_threads(3, take_snapshots, NULL);
    FAILS_WITH(EINVAL, mmx_stats_snapshot(3));
    REQUIRE(mmx_stats_accounts(NULL, 0) >= 1);
    mmx_array_destroy(array);
}

START_TEST(nothing_lands_in_a_region_that_malloc_is_routed_to) {
    struct mmx_region *region = mmx_region_create(NULL);
    mmx_region_route(region);
    size_t used_bytes = mmx_region_stats(region).used_bytes;
    struct mmx_buffer *buffer = mmx_buffer_create(mmx_ref_type_create(NULL), NULL, 10);
    bool is_made =
        mmx_buffer_resize(&buffer, 5000) && mmx_array_resize(mmx_array_create(NULL), 5000) &&
        mmx_store_alloc(mmx_store_create(NULL), 5000) && mmx_stats_snapshot(MMX_STATS_AS_TEXT);
    bool is_untouched = mmx_region_stats(region).used_bytes == used_bytes;
    bool is_routed = malloc(100) && mmx_region_stats(region).used_bytes > used_bytes;
    mmx_region_route(NULL);
    REQUIRE(is_made && is_untouched && is_routed);
}

/* settings_test.sh reads what this sends. */
START_TEST(reports_if_the_process_does) {
    struct mmx_array *array = mmx_array_create(&(struct mmx_array_options){.name = "asked"});
    REQUIRE(mmx_array_resize(array, 20 * MIB));
    mmx_array_destroy(array);
    errno = 0;
    REQUIRE(mmx_stats_report() == is_reporting());
    REQUIRE(errno == (is_reporting() ? 0 : ENOTSUP));
}

START_TEST(a_snapshot_needs_memory_but_figures_do_not) {
    void *hoard = exhaust_memory();
    FAILS_WITH(ENOMEM, mmx_stats_snapshot(MMX_STATS_AS_JSON));
    struct mmx_stats stats = mmx_stats_read();
    restore_memory(hoard);
    REQUIRE(stats.live_bytes > stats.limit_bytes / 10 * 9);
}

void add_stats_tests(struct cases cases) {
    tcase_add_test(cases.heavy, figures_follow_the_heap_and_trimming);
    tcase_add_test(cases.anywhere, any_thread_gets_a_snapshot_in_any_format);
    tcase_add_test(cases.anywhere, nothing_lands_in_a_region_that_malloc_is_routed_to);
    tcase_add_test(cases.heavy, reports_if_the_process_does);
    tcase_add_test(cases.under_limit, a_snapshot_needs_memory_but_figures_do_not);
}
