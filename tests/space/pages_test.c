/* The books of held, busy and idle pages, for each page size. */
#include "space/purge.h"
#include "space/run.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"

static size_t page;

/* Returns an address with a unit's border, and enough pages, on either side. */
static char *start(int page_size, const char *settings) {
    kernel_choose_pages(page_size);
    heap_start(settings);
    page = mmx_page_bytes();
    return take_run(2 * MMX_MIB) + MMX_MIB;
}

START_TEST(a_claim_holds_every_page_that_it_touches) {
    char *at = start(_i, "");
    ck_assert_uint_eq(mmx_held_bytes(), 0);
    ck_assert_uint_eq(use(at - 1, page + 2).busy_bytes, 3 * page);
    ck_assert_uint_eq(use(at, 3 * page).busy_bytes, page);
    ck_assert_uint_eq(mmx_held_bytes(), 4 * page);
    ck_assert(mmx_page_is_busy(at - page) && !mmx_page_is_busy(at - page - 1));
    ck_assert(mmx_page_is_busy(at + 3 * page - 1) && !mmx_page_is_busy(at + 3 * page));
}
END_TEST

START_TEST(only_whole_pages_become_idle) {
    char *at = start(_i, "") - 2 * page;
    use(at, 4 * page);
    ck_assert_uint_eq(idle(at + 1, page), 0);
    ck_assert_uint_eq(idle(at + 1, 4 * page - 2), 2 * page);
    ck_assert_uint_eq(idle(at + 1, 4 * page - 2), 0);
    ck_assert(mmx_page_is_busy(at) && mmx_page_is_busy(at + 3 * page));
    ck_assert_uint_eq(exact_idle_bytes(), 2 * page);
}
END_TEST

START_TEST(a_claim_wakes_idle_pages_and_says_that_they_are_dirty) {
    char *at = start(_i, "");
    ck_assert_ptr_null(use(at - page, 2 * page).dirty_end);
    idle(at - page, 2 * page);
    struct mmx_claim claim = use(at - 3 * page, 6 * page);
    ck_assert(claim.dirty_start == at - page && claim.dirty_end == at + page);
    ck_assert_uint_eq(claim.busy_bytes, 6 * page);
    ck_assert_uint_eq(mmx_held_bytes(), 6 * page);
    ck_assert_uint_eq(exact_idle_bytes(), 0);
}
END_TEST

START_TEST(zeroing_keeps_to_the_block_and_leaves_fresh_pages_alone) {
    char *at = start(_i, "");
    use(at, 2 * page);
    struct mmx_claim claim;
    ck_assert(mmx_pages_claim(&keeper, at + 8, 8 * page, &claim));
    mmx_pages_zero(at + 8, 8 * page, &claim);
    ck_assert(!kernel_is_resident(at + 2 * page) && !kernel_is_resident(at + 8 * page));
    ck_assert(is_all(1, at, 8) && is_all(0, at + 8, 8 * page));
}
END_TEST

START_TEST(released_pages_are_fresh_again) {
    char *at = start(_i, "");
    use(at, page);
    idle(at, page);
    mmx_purge_all();
    ck_assert_uint_eq(mmx_held_bytes() + exact_idle_bytes(), 0);
    ck_assert_ptr_null(use(at, page).dirty_end);
}
END_TEST

START_TEST(a_claim_past_the_limit_changes_nothing) {
    char *at = start(_i, "MMX_LIMIT=512K");
    use(at, 256 * MMX_KIB);
    idle(at, page);
    ck_assert(!mmx_pages_claim(&keeper, at, 512 * MMX_KIB + 1, &(struct mmx_claim){0}));
    ck_assert_uint_eq(mmx_held_bytes(), 256 * MMX_KIB);
    ck_assert(!mmx_page_is_busy(at) && !mmx_page_is_busy(at + 256 * MMX_KIB));
    use(at, 512 * MMX_KIB);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("pages");
    tcase_add_loop_test(tests, a_claim_holds_every_page_that_it_touches, 0, KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, only_whole_pages_become_idle, 0, KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, a_claim_wakes_idle_pages_and_says_that_they_are_dirty, 0,
                        KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, zeroing_keeps_to_the_block_and_leaves_fresh_pages_alone, 0,
                        KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, released_pages_are_fresh_again, 0, KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, a_claim_past_the_limit_changes_nothing, 0, KERNEL_PAGE_SIZES);
    Suite *suite = suite_create("pages");
    suite_add_tcase(suite, tests);
    return suite;
}
