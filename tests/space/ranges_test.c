/* Sets of ranges, against an array with a flag for each address. */
#include "base/bits.h"
#include "space/ranges.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "support/random.h"
#include "support/suite.h"
#include <string.h>

enum { SPAN = 2000, STEPS = 20000 };

/* A byte is 1 while its own address is in the set. The first and last never are. */
static char flags[SPAN];
static struct mmx_ranges set;

static size_t run_from(const char *start) {
    size_t size = 1;
    while (start + size < flags + SPAN - 1 && start[size] == *start) size++;
    return size;
}

static char *naive_first_fit(char *from, size_t size) {
    for (char *at = from; at < flags + SPAN; at++)
        if (*at && !at[-1] && run_from(at) >= size) return at;
    return NULL;
}

static void add(char *start, size_t size) {
    mmx_ranges_merge(&set, mmx_range_new(start, size));
    memset(start, 1, size);
}

static void cut(char *start, size_t size) {
    struct mmx_range *part = mmx_ranges_cut(&set, mmx_ranges_containing(&set, start), start, size);
    require(part->start == start && part->size == size);
    mmx_range_delete(part);
    memset(start, 0, size);
}

static void compare_at(char *address, size_t size) {
    const struct mmx_range *range = mmx_ranges_containing(&set, address);
    require_equal(range != NULL, *address);
    require(!range || (!range->start[-1] && range->size == run_from(range->start)));
    range = mmx_ranges_first_fit(&set, address, size);
    require((range ? range->start : NULL) == naive_first_fit(address, size));
}

START_TEST(agrees_with_a_naive_model) {
    struct random random = random_start(0);
    for (size_t step = 0; step < STEPS; step++) {
        char *start = flags + random_between(&random, 1, SPAN - 2);
        (*start ? cut : add)(start, random_size(&random, mmx_min(run_from(start), 16)));
        compare_at(start, 1);
        compare_at(flags + random_between(&random, 1, SPAN - 2), random_size(&random, 64));
    }
}
END_TEST

START_TEST(inserted_neighbours_stay_apart) {
    struct mmx_range *lower = mmx_range_new(flags, 10), *higher = mmx_range_new(flags + 10, 10);
    mmx_ranges_insert(&set, higher);
    mmx_ranges_insert(&set, lower);
    ck_assert_ptr_eq(mmx_ranges_containing(&set, flags + 9), lower);
    ck_assert_ptr_eq(mmx_ranges_containing(&set, flags + 10), higher);
    ck_assert_ptr_null(mmx_ranges_first_fit(&set, NULL, 11));
    mmx_ranges_remove(&set, lower);
    ck_assert_ptr_eq(mmx_ranges_first_fit(&set, NULL, 1), higher);
}
END_TEST

START_TEST(stays_shallow_when_filled_in_order) {
    enum { COUNT = 1 << 15 };
    static char addresses[COUNT];
    for (size_t i = 0; i < COUNT; i++) mmx_ranges_insert(&set, mmx_range_new(&addresses[i], 1));
    size_t steps = 0;
    for (char *at = addresses; at < addresses + COUNT; at++)
        for (const struct mmx_range *node = set.root; node->start != at; steps++)
            node = at < node->start ? node->lower : node->higher;
    ck_assert_uint_lt(steps / COUNT, 3 * mmx_highest_bit(COUNT));
}
END_TEST

/* A cut from the middle needs two nodes. */
START_TEST(a_cut_that_lacks_nodes_changes_nothing) {
    heap_start("");
    add(flags + 1, 100);
    struct mmx_range *last = mmx_range_new(NULL, 0);
    kernel_refuse(SYS_mmap);
    while (mmx_range_new(NULL, 0)) continue;
    if (_i) mmx_range_delete(last);
    ck_assert_ptr_null(mmx_ranges_cut(&set, set.root, flags + 40, 10));
    compare_at(flags + 1, 100);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("ranges");
    tcase_add_test(tests, agrees_with_a_naive_model);
    tcase_add_test(tests, inserted_neighbours_stay_apart);
    tcase_add_test(tests, stays_shallow_when_filled_in_order);
    tcase_add_loop_test(tests, a_cut_that_lacks_nodes_changes_nothing, 0, 2);
    Suite *suite = suite_create("ranges");
    suite_add_tcase(suite, tests);
    return suite;
}
