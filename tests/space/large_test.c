/* Blocks of whole pages: runs of units, and mappings of their own. */
#include "space/large.h"
#include "space/pages.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "support/suite.h"

#define RUN_BYTES (300 * MMX_KIB + 1)
#define MAPPING_BYTES (2 * MMX_RUN_MAX_BYTES + 1)

static const size_t sizes[] = {RUN_BYTES, MAPPING_BYTES};

static char *allocate(size_t size, size_t align, bool zeroed) {
    return mmx_large_allocate(
        &(struct mmx_request){.size = size, .room = size, .align = align, .zeroed = zeroed});
}

static void check_only_block(char *block, size_t size) {
    size_t usable = mmx_round_up(size, mmx_page_bytes());
    ck_assert_uint_eq(mmx_large_usable_size(block, "test"), usable);
    invariants_check(&(struct live_block){block, size, usable, false}, 1);
}

START_TEST(a_block_holds_just_the_pages_that_it_needs) {
    kernel_choose_pages(_i % KERNEL_PAGE_SIZES);
    heap_start("");
    size_t size = sizes[_i / KERNEL_PAGE_SIZES];
    char *block = allocate(size, 16, false);
    check_only_block(block, size);
    ck_assert_uint_eq(mmx_held_bytes(), mmx_round_up(size, mmx_page_bytes()));
    ck_assert_uint_eq(mmx_large_totals().own_mappings, size == MAPPING_BYTES);
}
END_TEST

START_TEST(any_alignment_is_met) {
    heap_start("");
    for (size_t align = 16; align <= 256 * MMX_MIB; align *= 4) {
        char *block = allocate(1, align, false);
        ck_assert(mmx_is_aligned(block, align));
        check_only_block(block, 1);
        mmx_large_free(block, "test");
    }
}
END_TEST

START_TEST(a_freed_run_is_reused_with_its_pages) {
    heap_start("");
    char *block = memset(allocate(RUN_BYTES, 16, false), 1, RUN_BYTES);
    mmx_large_free(block, "test");
    ck_assert_ptr_eq(allocate(RUN_BYTES, 16, false), block);
    ck_assert(kernel_is_resident(block));
}
END_TEST

START_TEST(a_freed_mapping_goes_at_once) {
    heap_start("");
    char *block = allocate(MAPPING_BYTES, 16, false);
    mmx_large_free(block, "test");
    ck_assert(!kernel_is_mapped(block));
    ck_assert_uint_eq(mmx_held_bytes(), 0);
}
END_TEST

START_TEST(zeroing_touches_only_what_was_used) {
    heap_start("");
    char *used = memset(allocate(RUN_BYTES, 16, false), 1, RUN_BYTES);
    mmx_large_free(used, "test");
    ck_assert_ptr_eq(allocate(2 * RUN_BYTES, 16, true), used);
    ck_assert(!kernel_is_resident(used + 2 * RUN_BYTES - 1));
    ck_assert(is_all(0, used, 2 * RUN_BYTES));
}
END_TEST

START_TEST(a_run_is_resized_in_place_until_it_meets_a_neighbour) {
    heap_start("");
    char *block = allocate(RUN_BYTES, 16, false);
    ck_assert_ptr_eq(mmx_large_resize(block, 2 * RUN_BYTES, "test"), block);
    check_only_block(block, 2 * RUN_BYTES);
    ck_assert_ptr_eq(mmx_large_resize(block, RUN_BYTES, "test"), block);
    check_only_block(block, RUN_BYTES);
    ck_assert_ptr_eq(allocate(1, 16, false), block + mmx_round_up(RUN_BYTES, MMX_UNIT_BYTES));
    ck_assert_ptr_null(mmx_large_resize(block, 2 * RUN_BYTES, "test"));
}
END_TEST

START_TEST(a_mapping_grows_without_being_copied) {
    heap_start("");
    char *block = allocate(MAPPING_BYTES, 16, false);
    block[0] = block[MAPPING_BYTES - 1] = 1;
    block = mmx_large_resize(block, 2 * MAPPING_BYTES, "test");
    check_only_block(block, 2 * MAPPING_BYTES);
    ck_assert(block[0] && block[MAPPING_BYTES - 1]);
    ck_assert(!kernel_is_resident(block + MAPPING_BYTES / 2));
}
END_TEST

START_TEST(growth_past_the_limit_leaves_the_block_as_it_was) {
    heap_start(_i ? "MMX_LIMIT=200M" : "MMX_LIMIT=400K");
    char *block = allocate(sizes[_i], 16, false);
    ck_assert_ptr_null(mmx_large_resize(block, 2 * sizes[_i], "test"));
    ck_assert_ptr_null(allocate(sizes[_i], 16, false));
    check_only_block(block, sizes[_i]);
}
END_TEST

START_TEST(a_reservation_holds_only_what_is_committed) {
    heap_start("MMX_LIMIT=8M");
    char *block = mmx_large_reserve(NULL, RUN_BYTES, MAPPING_BYTES);
    check_only_block(block, RUN_BYTES);
    ck_assert_ptr_eq(mmx_large_reserve(block, 2 * RUN_BYTES, MAPPING_BYTES), block);
    block[0] = block[2 * RUN_BYTES - 1] = 1;
    ck_assert_ptr_null(mmx_large_reserve(block, 9 * MMX_MIB, MAPPING_BYTES));
    block = mmx_large_reserve(block, RUN_BYTES, 2 * MAPPING_BYTES);
    check_only_block(block, RUN_BYTES);
    ck_assert(block[0] && !kernel_is_resident(block + 2 * RUN_BYTES - 1));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("large");
    tcase_add_loop_test(tests, a_block_holds_just_the_pages_that_it_needs, 0,
                        KERNEL_PAGE_SIZES * MMX_COUNT(sizes));
    tcase_add_test(tests, any_alignment_is_met);
    tcase_add_test(tests, a_freed_run_is_reused_with_its_pages);
    tcase_add_test(tests, a_freed_mapping_goes_at_once);
    tcase_add_test(tests, zeroing_touches_only_what_was_used);
    tcase_add_test(tests, a_run_is_resized_in_place_until_it_meets_a_neighbour);
    tcase_add_test(tests, a_mapping_grows_without_being_copied);
    tcase_add_loop_test(tests, growth_past_the_limit_leaves_the_block_as_it_was, 0,
                        MMX_COUNT(sizes));
    tcase_add_test(tests, a_reservation_holds_only_what_is_committed);
    Suite *suite = suite_create("large");
    suite_add_tcase(suite, tests);
    return suite;
}
