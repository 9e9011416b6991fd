/* Which memory the kernel is allowed to put on huge pages. Whether it does so is not tested. */
#include "space/pages.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "support/suite.h"
#include <string.h>

#define BIG_BYTES (16 * MMX_MIB)

/* A machine with larger base pages must get none. */
static bool has_small_pages(void) {
    return mmx_page_bytes() == 4 * MMX_KIB;
}

static bool is_huge(const char *big_block) {
    return kernel_allows_huge_page(big_block + BIG_BYTES / 2);
}

/* Of the blocks that make up this many bytes, as each is handed out. */
static size_t percent_huge(size_t total_bytes, size_t size) {
    size_t count = total_bytes / size, huge = 0;
    for (size_t i = 0; i < count; i++) huge += kernel_allows_huge_page(heap_malloc(size));
    return (100 * huge + count - 1) / count;
}

START_TEST(a_small_heap_gets_none) {
    heap_start("");
    ck_assert_uint_eq(percent_huge(256 * MMX_KIB, 256), 0);
}
END_TEST

START_TEST(a_large_heap_of_small_blocks_is_mostly_on_them) {
    kernel_choose_pages(_i);
    heap_start("");
    size_t percent = percent_huge(48 * MMX_MIB, 1024);
    ck_assert(has_small_pages() ? percent > 50 : percent == 0);
}
END_TEST

START_TEST(off_means_none) {
    heap_start("MMX_HUGEPAGES=off");
    ck_assert_uint_eq(percent_huge(48 * MMX_MIB, 1024), 0);
}
END_TEST

START_TEST(on_means_even_for_what_may_stay_empty) {
    heap_start("MMX_HUGEPAGES=on");
    ck_assert_int_eq(is_huge(heap_calloc(1, BIG_BYTES)), has_small_pages());
}
END_TEST

START_TEST(big_blocks_get_them_only_if_earlier_ones_were_filled) {
    heap_start("");
    bool fills = _i;
    char *block = heap_malloc(BIG_BYTES);
    memset(block, 1, fills ? BIG_BYTES : 1);
    heap_free(block);
    heap_trim(0);
    ck_assert(!is_huge(heap_calloc(1, BIG_BYTES)));
    ck_assert_int_eq(is_huge(heap_malloc(BIG_BYTES)), fills && has_small_pages());
}
END_TEST

/* Or khugepaged would fill them again. */
START_TEST(released_pages_are_denied_them) {
    heap_start("MMX_HUGEPAGES=on");
    char *block = heap_malloc(BIG_BYTES);
    size_t kept = BIG_BYTES / 2 + MMX_UNIT_BYTES;
    ck_assert_ptr_eq(heap_realloc(block, kept), block);
    heap_trim(0);
    ck_assert_uint_eq(mmx_held_bytes(), kept);
    for (size_t offset = kept; offset < BIG_BYTES; offset += MMX_UNIT_BYTES)
        ck_assert(!kernel_allows_huge_page(block + offset));
}
END_TEST

START_TEST(a_whole_huge_page_must_fit_under_the_limit) {
    heap_start("MMX_HUGEPAGES=on MMX_LIMIT=1M");
    ck_assert_uint_eq(percent_huge(256 * MMX_KIB, 256), 0);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("huge");
    tcase_add_test(tests, a_small_heap_gets_none);
    tcase_add_loop_test(tests, a_large_heap_of_small_blocks_is_mostly_on_them, 0,
                        KERNEL_PAGE_SIZES);
    tcase_add_test(tests, off_means_none);
    tcase_add_test(tests, on_means_even_for_what_may_stay_empty);
    tcase_add_loop_test(tests, big_blocks_get_them_only_if_earlier_ones_were_filled, 0, 2);
    tcase_add_test(tests, released_pages_are_denied_them);
    tcase_add_test(tests, a_whole_huge_page_must_fit_under_the_limit);
    Suite *suite = suite_create("huge");
    suite_add_tcase(suite, tests);
    return suite;
}
