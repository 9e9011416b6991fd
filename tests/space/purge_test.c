/* Which idle pages go back to the kernel, and when. */
#include "space/purge.h"
#include "space/run.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"

#define RUN_BYTES (16 * MMX_MIB)

static void sweep(uint64_t now_ms) {
    mmx_purge_start_sweep(now_ms);
    while (!mmx_purge_step_sweep()) continue;
}

static char *used_run(size_t size) {
    char *run = take_run(size);
    use(run, size);
    return run;
}

START_TEST(idle_pages_go_and_busy_ones_between_them_stay) {
    kernel_choose_pages(_i);
    heap_start("");
    size_t page = mmx_page_bytes(), pages = 192;
    char *run = used_run(pages * page);
    for (size_t i = 0; i < pages; i += 3) idle(run + i * page, 2 * page);
    ck_assert(mmx_purge_all());
    ck_assert(!mmx_purge_all());
    ck_assert_uint_eq(mmx_held_bytes(), pages / 3 * page);
    for (size_t i = 0; i < pages; i++) ck_assert(is_all(i % 3 == 2, run + i * page, page));
}
END_TEST

START_TEST(neighbouring_pages_go_in_few_calls) {
    heap_start("");
    idle(used_run(RUN_BYTES), RUN_BYTES);
    kernel.fault = (struct kernel_fault){.call = SYS_madvise}; /* counts, and fails none */
    ck_assert(mmx_purge_all());
    ck_assert_uint_le(kernel.fault.seen, RUN_BYTES / MMX_MIB);
}
END_TEST

START_TEST(a_sweep_takes_only_what_has_waited_for_the_delay) {
    heap_start("MMX_RELEASE_MS=500");
    uint64_t now_ms = _i ? UINT32_MAX - 599 : 1000; /* stamps have 32 bits */
    char *older = used_run(MMX_UNIT_BYTES), *younger = used_run(MMX_UNIT_BYTES);
    sweep(now_ms);
    idle(older, MMX_UNIT_BYTES);
    sweep(now_ms + 400);
    idle(younger, MMX_UNIT_BYTES);
    ck_assert(kernel_is_resident(older));
    sweep(now_ms + 700);
    ck_assert(!kernel_is_resident(older) && kernel_is_resident(younger));
    sweep(now_ms + 1000);
    ck_assert_uint_eq(mmx_held_bytes(), 0);
}
END_TEST

START_TEST(the_cap_takes_the_highest_pages_and_not_all) {
    heap_start("");
    char *run = used_run(RUN_BYTES);
    idle(run, RUN_BYTES);
    mmx_purge_excess(RUN_BYTES / 2);
    ck_assert_uint_le(exact_idle_bytes(), RUN_BYTES / 2);
    ck_assert(kernel_is_resident(run) && !kernel_is_resident(run + RUN_BYTES - 1));
}
END_TEST

START_TEST(idle_pages_are_spent_before_the_heap_sets_a_new_peak) {
    heap_start("");
    char *run = used_run(RUN_BYTES);
    mmx_purge_excess(SIZE_MAX);
    idle(run, RUN_BYTES);
    mmx_purge_excess(SIZE_MAX);
    ck_assert_uint_eq(mmx_held_bytes(), RUN_BYTES);
    used_run(RUN_BYTES / 2);
    mmx_purge_excess(SIZE_MAX);
    ck_assert_uint_lt(mmx_held_bytes(), RUN_BYTES + RUN_BYTES / 2);
}
END_TEST

START_TEST(pages_that_the_kernel_will_not_take_stay_held_and_dirty) {
    heap_start("");
    char *run = used_run(MMX_UNIT_BYTES);
    idle(run, MMX_UNIT_BYTES);
    kernel_refuse(SYS_madvise);
    ck_assert(!mmx_purge_all());
    ck_assert_uint_eq(exact_idle_bytes(), MMX_UNIT_BYTES);
    ck_assert_ptr_eq(use(run, MMX_UNIT_BYTES).dirty_end, run + MMX_UNIT_BYTES);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("purge");
    tcase_add_loop_test(tests, idle_pages_go_and_busy_ones_between_them_stay, 0, KERNEL_PAGE_SIZES);
    tcase_add_test(tests, neighbouring_pages_go_in_few_calls);
    tcase_add_loop_test(tests, a_sweep_takes_only_what_has_waited_for_the_delay, 0, 2);
    tcase_add_test(tests, the_cap_takes_the_highest_pages_and_not_all);
    tcase_add_test(tests, idle_pages_are_spent_before_the_heap_sets_a_new_peak);
    tcase_add_test(tests, pages_that_the_kernel_will_not_take_stay_held_and_dirty);
    Suite *suite = suite_create("purge");
    suite_add_tcase(suite, tests);
    return suite;
}
