/* The bump strategy, through malloc and free. */
#include "base/os.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "strategy/totals.h"
#include "support/suite.h"

#define BUMP "MMX_STRATEGY=bump "

START_TEST(blocks_follow_one_another_whatever_their_size) {
    heap_start(BUMP);
    char *block = heap_malloc(16);
    for (size_t size = 1; size < 50000; size *= 3) {
        char *expected = block + heap_usable_size(block);
        block = heap_malloc(size);
        ck_assert_ptr_eq(block, expected);
        ck_assert_uint_eq(heap_usable_size(block), (size + 15) / 16 * 16);
    }
}
END_TEST

START_TEST(only_the_newest_block_is_reused) {
    heap_start(BUMP);
    char *older = heap_malloc(100), *newest = heap_malloc(100);
    heap_free(newest);
    ck_assert_ptr_eq(heap_malloc(5000), newest);
    heap_free(older);
    ck_assert((char *)heap_malloc(100) > newest);
}
END_TEST

START_TEST(a_reused_block_is_zeroed_for_calloc) {
    heap_start(BUMP);
    char *block = memset(heap_malloc(100), 1, 100);
    heap_free(block);
    ck_assert_ptr_eq(heap_calloc(1, 100), block);
    ck_assert(is_all(0, block, 100));
}
END_TEST

START_TEST(only_the_newest_block_grows_in_place) {
    heap_start(BUMP);
    char *older = memset(heap_malloc(100), 1, 100), *newest = heap_malloc(100);
    ck_assert_ptr_eq(heap_realloc(newest, 50000), newest);
    char *moved = heap_realloc(older, 200);
    ck_assert(moved >= newest + 50000 && is_all(1, moved, 100));
}
END_TEST

START_TEST(a_shrunk_block_gives_up_its_tail) {
    heap_start(BUMP);
    size_t size = 4 * mmx_page_bytes();
    char *block = heap_malloc(size);
    ck_assert_ptr_eq(heap_realloc(block, 16), block);
    ck_assert_uint_ge(mmx_usage_read().cached_bytes, 3 * mmx_page_bytes());
}
END_TEST

START_TEST(whole_pages_of_a_freed_block_go_back_and_the_rest_is_a_hole) {
    kernel_choose_pages(_i);
    heap_start(BUMP);
    size_t size = 4 * mmx_page_bytes();
    char *block = memset(heap_malloc(size), 1, size), *survivor = memset(heap_malloc(16), 1, 16);
    heap_free(block);
    ck_assert_uint_eq(mmx_usage_read().cached_bytes, 4 * mmx_page_bytes());
    ck_assert(heap_trim(0));
    ck_assert(!kernel_is_resident(block + size / 2) && is_all(1, survivor, 16));
    ck_assert_uint_eq(mmx_usage_read().free_bytes, mmx_page_bytes() - 16);
    invariants_check(&(struct live_block){survivor, 16, 16, false}, 1);
}
END_TEST

START_TEST(pages_that_hold_only_freed_blocks_go_back) {
    static char *blocks[30000];
    kernel_choose_pages(_i);
    heap_start(BUMP);
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) blocks[i] = memset(heap_malloc(160), 1, 160);
    char *first = blocks[0], *last = blocks[MMX_COUNT(blocks) - 1];
    for (size_t i = 1; i < MMX_COUNT(blocks) - 1; i++) heap_free(blocks[i]);
    ck_assert(heap_trim(0));
    ck_assert_uint_le(mmx_usage_read().free_bytes, 3 * mmx_page_bytes());
    ck_assert(!kernel_is_resident(blocks[1000]) && is_all(1, first, 160) && is_all(1, last, 160));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("bump");
    tcase_add_test(tests, blocks_follow_one_another_whatever_their_size);
    tcase_add_test(tests, only_the_newest_block_is_reused);
    tcase_add_test(tests, a_reused_block_is_zeroed_for_calloc);
    tcase_add_test(tests, only_the_newest_block_grows_in_place);
    tcase_add_test(tests, a_shrunk_block_gives_up_its_tail);
    tcase_add_loop_test(tests, whole_pages_of_a_freed_block_go_back_and_the_rest_is_a_hole, 0,
                        KERNEL_PAGE_SIZES);
    tcase_add_loop_test(tests, pages_that_hold_only_freed_blocks_go_back, 0, KERNEL_PAGE_SIZES);
    Suite *suite = suite_create("bump");
    suite_add_tcase(suite, tests);
    return suite;
}
