#include "support/child.h"
#include "support/suite.h"
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { HUGE_BYTES = 256 << 20 };

#ifdef HAVE_MALLINFO
START_TEST(small_blocks_count_at_once) {
    enum { COUNT = 19, BYTES = 160 };
    void *blocks[COUNT];
    int before = mallinfo().uordblks;
    for (int i = 0; i < COUNT; i++) blocks[i] = malloc(BYTES);
    struct mallinfo during = mallinfo();
    for (int i = 0; i < COUNT; i++) free(blocks[i]);
    int after = mallinfo().uordblks;
    ck_assert_int_eq(during.uordblks - before, COUNT * BYTES);
    ck_assert_int_eq(during.arena, during.uordblks + during.fordblks);
    ck_assert_int_eq(after, before);
}
END_TEST

START_TEST(mallopt_accepts_anything) {
    ck_assert_int_eq(mallopt(M_ARENA_MAX, 1), 1);
    ck_assert_int_eq(mallopt(12345, -1), 1);
}
END_TEST
#else
void malloc_stats(void);
int malloc_info(int options, FILE *stream);
#endif

static size_t number_after(const char *text, const char *label) {
    const char *at = strstr(text, label);
    ck_assert_msg(at, "no %s in %s", label, text);
    return strtoul(at + strlen(label), NULL, 10);
}

static void print_stats_with_huge_block(void *unused) {
    (void)unused;
    if (malloc(HUGE_BYTES)) malloc_stats();
}

START_TEST(malloc_stats_describes_our_heap) {
    struct child child = child_run(print_stats_with_huge_block, NULL);
    const char *total = strstr(child.stderr_text, "Total (incl. mmap):\n");
    ck_assert_ptr_nonnull(total);
    ck_assert_uint_ge(number_after(total, "in use bytes     ="), HUGE_BYTES);
    ck_assert_uint_ge(number_after(total, "max mmap bytes   ="), HUGE_BYTES);
    ck_assert_uint_lt(number_after(child.stderr_text, "in use bytes     ="), HUGE_BYTES);
}
END_TEST

START_TEST(malloc_info_writes_a_whole_document) {
    char *xml;
    size_t length;
    FILE *stream = open_memstream(&xml, &length);
    ck_assert_ptr_nonnull(malloc(HUGE_BYTES));
    ck_assert_int_eq(malloc_info(1, stream), EINVAL);
    ck_assert_int_eq(malloc_info(0, stream), 0);
    fclose(stream);
    ck_assert_ptr_eq(strstr(xml, "<malloc version=\"1\">\n"), xml);
    ck_assert_str_eq(xml + length - strlen("/>\n</malloc>\n"), "/>\n</malloc>\n");
    ck_assert_uint_ge(number_after(xml, "type=\"mmap\" count=\"1\" size=\""), HUGE_BYTES);

    /* What malloc_info(3) shows, for the one heap and then for the whole. */
    const char *parts[] = {strstr(xml, "<heap nr=\"0\">\n<sizes>"), strstr(xml, "</heap>")};
    for (size_t i = 0; i < 2; i++) {
        ck_assert_ptr_nonnull(parts[i]);
        size_t current = number_after(parts[i], "<system type=\"current\" size=\"");
        ck_assert_uint_ge(number_after(parts[i], "<system type=\"max\" size=\""), current);
        ck_assert_uint_eq(number_after(parts[i], "<aspace type=\"total\" size=\""), current);
        ck_assert_uint_eq(number_after(parts[i], "<aspace type=\"mprotect\" size=\""), current);
    }
}
END_TEST

#ifdef HAVE_MALLINFO2
START_TEST(own_mappings_count_apart) {
    struct mallinfo2 before = mallinfo2();
    void *block = malloc(HUGE_BYTES);
    struct mallinfo2 during = mallinfo2();
    free(block);
    ck_assert_uint_eq(during.hblks, before.hblks + 1);
    ck_assert_uint_ge(during.hblkhd, before.hblkhd + HUGE_BYTES);
    ck_assert_uint_eq(during.uordblks, before.uordblks);
    ck_assert_uint_eq(mallinfo2().hblkhd, before.hblkhd);
}
END_TEST
#endif

Suite *test_suite(void) {
    TCase *tests = tcase_create("mallinfo");
#ifdef HAVE_MALLINFO
    tcase_add_test(tests, small_blocks_count_at_once);
    tcase_add_test(tests, mallopt_accepts_anything);
#endif
    tcase_add_test(tests, malloc_stats_describes_our_heap);
    tcase_add_test(tests, malloc_info_writes_a_whole_document);
#ifdef HAVE_MALLINFO2
    tcase_add_test(tests, own_mappings_count_apart);
#endif
    Suite *suite = suite_create("mallinfo");
    suite_add_tcase(suite, tests);
    return suite;
}
