/* The map only keeps records, so the addresses here need no memory behind them. */
#include "space/pages.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "support/suite.h"

#define LEAF_BYTES (MMX_LEAF_UNITS * MMX_UNIT_BYTES)
#define BORDER ((char *)(5 * LEAF_BYTES)) /* between units, sheets and leaves */

START_TEST(any_address_may_be_asked_about) {
    heap_start("");
    ck_assert(mmx_map_cover(BORDER, MMX_UNIT_BYTES));
    mmx_set_tag(BORDER, MMX_TAG_LARGE);
    const uintptr_t border = (uintptr_t)BORDER;
    const uintptr_t others[] = {0,
                                border - 1,
                                border + MMX_UNIT_BYTES,
                                border + MMX_SHEET_BYTES,
                                border + LEAF_BYTES,
                                border | 1ULL << 48,
                                border | 1ULL << 63,
                                UINTPTR_MAX};
    for (size_t i = 0; i < MMX_COUNT(others); i++) {
        ck_assert_uint_eq(mmx_tag_of((void *)others[i]), MMX_TAG_NONE);
        ck_assert(!mmx_map_is_ours((void *)others[i]));
    }
}
END_TEST

START_TEST(each_unit_has_its_own_tag_and_record) {
    heap_start("");
    enum { UNITS = 3 * MMX_SHEET_UNITS };
    char *start = BORDER - UNITS / 2 * MMX_UNIT_BYTES;
    ck_assert(mmx_map_cover(start, UNITS * MMX_UNIT_BYTES));
    for (size_t i = 0; i < UNITS; i++) {
        char *unit = start + i * MMX_UNIT_BYTES;
        mmx_set_tag(unit, i);
        mmx_unit_of(unit)->slab = unit;
    }
    for (size_t i = 0; i < UNITS; i++) {
        char *unit = start + i * MMX_UNIT_BYTES, *last_byte = unit + MMX_UNIT_BYTES - 1;
        ck_assert(mmx_tag_of(last_byte) == i && mmx_unit_of(last_byte)->slab == unit);
    }
}
END_TEST

START_TEST(a_unit_is_ours_while_it_has_a_keeper) {
    heap_start("");
    static struct mmx_keeper keeper;
    ck_assert(mmx_map_cover(BORDER, MMX_UNIT_BYTES));
    ck_assert(!mmx_map_is_ours(BORDER));
    mmx_unit_of(BORDER)->keeper = &keeper;
    ck_assert(mmx_map_cover(BORDER, MMX_SHEET_BYTES)); /* again, which loses nothing */
    ck_assert(mmx_map_is_ours(BORDER));
}
END_TEST

START_TEST(sheets_are_listed_from_the_highest_down) {
    heap_start("");
    static const size_t order[] = {2, 0, 3, 1, 2};
    for (size_t i = 0; i < MMX_COUNT(order); i++)
        ck_assert(mmx_map_cover(BORDER + order[i] * MMX_SHEET_BYTES, MMX_UNIT_BYTES));
    struct mmx_sheet *sheet = mmx_highest_sheet();
    for (size_t i = 4; i--; sheet = mmx_sheet_below(sheet))
        ck_assert_ptr_eq(sheet->start, BORDER + i * MMX_SHEET_BYTES);
    ck_assert_ptr_null(sheet);
}
END_TEST

START_TEST(covering_can_be_tried_again_after_it_fails) {
    heap_start("");
    kernel_refuse(SYS_mmap);
    ck_assert(!mmx_map_cover(BORDER, 4 * LEAF_BYTES));
    kernel.fault = (struct kernel_fault){0};
    ck_assert(mmx_map_cover(BORDER, 4 * LEAF_BYTES));
    for (char *at = BORDER; at < BORDER + 4 * LEAF_BYTES; at += MMX_SHEET_BYTES)
        ck_assert_ptr_eq(mmx_sheet_of(at)->start, at);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("map");
    tcase_add_test(tests, any_address_may_be_asked_about);
    tcase_add_test(tests, each_unit_has_its_own_tag_and_record);
    tcase_add_test(tests, a_unit_is_ours_while_it_has_a_keeper);
    tcase_add_test(tests, sheets_are_listed_from_the_highest_down);
    tcase_add_test(tests, covering_can_be_tried_again_after_it_fails);
    Suite *suite = suite_create("map");
    suite_add_tcase(suite, tests);
    return suite;
}
