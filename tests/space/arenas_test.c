/* Runs of units, and the mappings behind them. */
#include "space/purge.h"
#include "space/run.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "support/random.h"

#define UNIT MMX_UNIT_BYTES

static struct mmx_range *take(size_t size) {
    return mmx_arenas_take(size, UNIT, MMX_USE_SPARSE);
}

/* Returns the start of a free stretch with room for a test's runs, wherever the kernel put it. */
static char *start(void) {
    heap_start("");
    char *run = take_run(32 * UNIT);
    mmx_run_give(run);
    return run;
}

START_TEST(a_run_has_its_keeper_and_tag_until_it_is_given_back) {
    start();
    char *run = take_run(3 * UNIT), *end = run + 3 * UNIT;
    for (char *at = run; at < end; at += UNIT)
        ck_assert(mmx_unit_of(at)->keeper == &keeper && mmx_tag_of(at) == MMX_TAG_CHOSEN);
    ck_assert_uint_eq(mmx_tag_of(end), MMX_TAG_NONE);
    mmx_run_give(run);
    for (char *at = run; at < end; at += UNIT)
        ck_assert(mmx_unit_of(at)->keeper == &mmx_space && mmx_tag_of(at) == MMX_TAG_NONE);
}
END_TEST

START_TEST(the_lowest_hole_that_fits_is_used_and_holes_merge) {
    char *base = start();
    for (size_t i = 0; i < 6; i++) ck_assert_ptr_eq(take_run(UNIT), base + i * UNIT);
    mmx_run_give(base);
    mmx_run_give(base + 2 * UNIT);
    mmx_run_give(base + 4 * UNIT);
    mmx_run_give(base + 3 * UNIT);
    ck_assert_ptr_eq(take_run(3 * UNIT), base + 2 * UNIT);
    ck_assert_ptr_eq(take_run(UNIT), base);
}
END_TEST

START_TEST(a_run_is_as_aligned_as_asked) {
    start();
    for (size_t align = UNIT; align <= 64 * MMX_MIB; align *= 2) {
        struct mmx_range *run = mmx_arenas_take(UNIT, align, MMX_USE_SPARSE);
        ck_assert(mmx_is_aligned(run->start, align) && run->size == UNIT);
    }
}
END_TEST

START_TEST(a_run_gives_up_its_tail_and_grows_only_into_free_units) {
    char *base = start();
    struct mmx_range *run = take(4 * UNIT);
    ck_assert(mmx_arenas_resize(run, 2 * UNIT, MMX_USE_SPARSE));
    ck_assert(mmx_arenas_resize(run, 3 * UNIT, MMX_USE_SPARSE));
    ck_assert_ptr_eq(take(UNIT)->start, base + 3 * UNIT);
    ck_assert(!mmx_arenas_resize(run, 4 * UNIT, MMX_USE_SPARSE));
    ck_assert_uint_eq(run->size, 3 * UNIT);
}
END_TEST

START_TEST(free_units_are_unmapped_once_they_hold_no_pages) {
    start();
    char *run = take_run(2 * UNIT), *kept = take_run(UNIT);
    use(run, UNIT);
    idle(run, UNIT);
    mmx_run_give(run);
    mmx_arenas_unmap(UNIT);
    ck_assert(kernel_is_mapped(run) && !kernel_is_mapped(run + UNIT));
    mmx_purge_all();
    mmx_arenas_unmap(UNIT);
    ck_assert(!kernel_is_mapped(run) && !mmx_map_is_ours(run));
    ck_assert(kernel_is_mapped(kept) && mmx_map_is_ours(kept));
}
END_TEST

START_TEST(units_that_the_kernel_will_not_unmap_stay_usable) {
    char *base = start();
    kernel_refuse(SYS_munmap);
    mmx_arenas_unmap(UNIT);
    kernel_refuse(SYS_mmap);
    ck_assert_ptr_eq(take_run(32 * UNIT), base);
    use(base, 32 * UNIT);
    ck_assert_ptr_null(take(MMX_GIB));
}
END_TEST

/* Left to itself, the kernel chooses addresses that we have unmapped and might ask for again. */
START_TEST(arenas_come_and_go_wherever_the_kernel_puts_them) {
    kernel.ignores_hints = _i;
    heap_start("");
    struct random random = random_start(0);
    struct mmx_range *runs[16] = {0};
    for (size_t step = 0; step < 2000; step++) {
        struct mmx_range **run = &runs[random_next(&random) % MMX_COUNT(runs)];
        if (*run) mmx_arenas_give(*run);
        mmx_arenas_unmap(UNIT);
        *run = take(random_size(&random, 256) * UNIT);
        require(kernel_is_mapped((*run)->start) && kernel_is_mapped(mmx_range_end(*run) - UNIT));
        for (struct mmx_range **other = runs; other < runs + MMX_COUNT(runs); other++)
            require(!*other || other == run || (*other)->start >= mmx_range_end(*run) ||
                    (*run)->start >= mmx_range_end(*other));
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("arenas");
    tcase_add_test(tests, a_run_has_its_keeper_and_tag_until_it_is_given_back);
    tcase_add_test(tests, the_lowest_hole_that_fits_is_used_and_holes_merge);
    tcase_add_test(tests, a_run_is_as_aligned_as_asked);
    tcase_add_test(tests, a_run_gives_up_its_tail_and_grows_only_into_free_units);
    tcase_add_test(tests, free_units_are_unmapped_once_they_hold_no_pages);
    tcase_add_test(tests, units_that_the_kernel_will_not_unmap_stay_usable);
    tcase_add_loop_test(tests, arenas_come_and_go_wherever_the_kernel_puts_them, 0, 2);
    Suite *suite = suite_create("arenas");
    suite_add_tcase(suite, tests);
    return suite;
}
