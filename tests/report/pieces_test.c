/* The small parts that reports are built from. */
#include "base/file.h"
#include "base/os.h"
#include "base/residency.h"
#include "base/stack/object_file.h"
#include "base/stack/sort.h"
#include "report/profile/chance.h"
#include "report/timeline.h"
#include "support/random.h"
#include "support/suite.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

START_TEST(chances_agree_with_libm) {
    struct random random = random_start(0);
    for (int round = 0; round < 2000; round++) {
        uint64_t bits = random_next(&random) >> random_between(&random, 0, 63) | 1;
        ck_assert_double_eq_tol(mmx_exponential(bits), -log(ldexp((double)bits, -64)), 1e-9);
        double x = (double)random_size(&random, 100 * MMX_GIB) / (double)MMX_GIB;
        ck_assert_double_eq_tol(mmx_chance_within(x) / -expm1(-x), 1, 1e-9);
    }
}
END_TEST

START_TEST(sorts_and_searches) {
    struct random random = random_start(_i);
    struct mmx_keyed items[40];
    size_t count = (size_t)_i, below = 0, seen = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct mmx_keyed){random_between(&random, 0, 20), i};
        below += items[i].key < 10;
    }
    mmx_sort(items, count);
    for (size_t i = 0; i < count; i++) {
        ck_assert(!i || items[i - 1].key <= items[i].key);
        seen |= (size_t)1 << items[i].index;
    }
    ck_assert_uint_eq(seen, ((size_t)1 << count) - 1);
    ck_assert_uint_eq(mmx_search(items, count, 10), below);
}
END_TEST

START_TEST(a_long_timeline_keeps_its_start_its_spike_and_its_middle) {
    static struct mmx_timeline timeline;
    enum { POINTS = 100000, SPIKE = 777 };
    for (size_t i = 0; i < POINTS; i++)
        mmx_timeline_add(&timeline, (struct mmx_point){.clock_ms = i, .total = i == SPIKE});
    size_t spikes = 0;
    for (size_t i = 1; i < timeline.count; i++) {
        spikes += timeline.points[i].total;
        uint64_t gap_ms = timeline.points[i].clock_ms - timeline.points[i - 1].clock_ms;
        ck_assert(gap_ms > 0 && gap_ms < POINTS / 100);
    }
    ck_assert_uint_eq(timeline.points[0].clock_ms, 0);
    ck_assert_uint_eq(spikes, 1);
}
END_TEST

struct pages {
    char *start, *next;
};

static bool is_written(size_t page) {
    return page % 3 == 0 || page / 100 == 7;
}

static void expect_pattern(char *start, char *end, bool resident, void *context) {
    struct pages *pages = context;
    ck_assert_ptr_eq(start, pages->next);
    for (; pages->next < end; pages->next += mmx_page_bytes())
        ck_assert(resident == is_written((size_t)(pages->next - pages->start) >> mmx_page_shift));
}

START_TEST(residency_is_the_same_with_and_without_the_pagemap) {
    enum { PAGES = 1301 };
    mmx_os_start();
    char *start = mmx_os_map(NULL, (size_t)PAGES << mmx_page_shift, 1);
    char *end = start + ((size_t)PAGES << mmx_page_shift);
    mmx_os_allow_huge_pages(start, (size_t)(end - start), false);
    for (size_t page = 0; page < PAGES; page++)
        if (is_written(page)) start[page << mmx_page_shift] = 1;
    /* The last is what an older kernel gives: a file that does not know the request. */
    struct mmx_residency ways[] = {
        mmx_residency_open(), {.pagemap = -1}, {.pagemap = mmx_file_open_to_read("/dev/null")}};
    struct pages pages = {start, start};
    mmx_residency_scan(&ways[_i], start, end, expect_pattern, &pages);
    ck_assert_ptr_eq(pages.next, end);
}
END_TEST

static void count_if_main(uintptr_t address, size_t size, const char *name, void *count) {
    (void)address, (void)size;
    *(size_t *)count += strcmp(name, "main") == 0;
}

static size_t mains_in(struct mmx_span file) {
    size_t count = 0;
    mmx_object_each_function(file, count_if_main, &count);
    struct mmx_span id = mmx_object_build_id(file);
    ck_assert(!id.length || id.start + id.length <= file.start + file.length);
    mmx_object_address_at(file, 5000);
    return count;
}

START_TEST(a_cut_or_damaged_object_file_is_read_within_its_bounds) {
    struct random random = random_start(0);
    struct mmx_span whole = mmx_file_map("/proc/self/exe");
    ck_assert_uint_eq(mains_in(whole), 1);
    ck_assert_uint_eq(mains_in((struct mmx_span){whole.start, whole.length / 2}), 0);
    ck_assert_uint_eq(mains_in((struct mmx_span){0}), 0);
    char *copy = malloc(whole.length);
    for (int round = 0; round < 300; round++) {
        memcpy(copy, whole.start, whole.length);
        for (int i = 0; i < 40; i++) { /* the headers lie at the two ends */
            size_t distance = random_between(&random, 8, 2500);
            copy[i % 2 ? distance : whole.length - distance] = (char)random_next(&random);
        }
        mains_in((struct mmx_span){copy, whole.length});
    }
    free(copy);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("pieces");
    tcase_add_test(tests, chances_agree_with_libm);
    tcase_add_loop_test(tests, sorts_and_searches, 0, 40);
    tcase_add_test(tests, a_long_timeline_keeps_its_start_its_spike_and_its_middle);
    tcase_add_loop_test(tests, residency_is_the_same_with_and_without_the_pagemap, 0, 3);
    tcase_add_test(tests, a_cut_or_damaged_object_file_is_read_within_its_bounds);
    Suite *suite = suite_create("pieces");
    suite_add_tcase(suite, tests);
    return suite;
}
