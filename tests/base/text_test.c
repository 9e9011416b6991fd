#include "base/text.h"
#include "support/suite.h"
#include <stdint.h>
#include <string.h>

static char buffer[256];
static struct mmx_text text;

static void start_empty(void) {
    text = mmx_text_in(buffer, sizeof buffer);
}

START_TEST(formats_like_printf) {
    mmx_text_add(&text, "%zu %zu %zx 5%% [%4s][%-4s][%2s]", (size_t)0, SIZE_MAX, (size_t)0xbeef,
                 "a", "b", "long");
    ck_assert_str_eq(buffer, "0 18446744073709551615 beef 5% [   a][b   ][long]");
}
END_TEST

START_TEST(groups_thousands) {
    const size_t numbers[] = {0, 999, 1000, 1234567};
    for (size_t i = 0; i < 4; i++) {
        mmx_text_add_grouped(&text, numbers[i]);
        mmx_text_add_char(&text, ' ');
    }
    ck_assert_str_eq(buffer, "0 999 1,000 1,234,567 ");
}
END_TEST

START_TEST(places_the_decimal_point) {
    for (unsigned decimals = 0; decimals < 4; decimals++) {
        mmx_text_add_decimal(&text, 25, decimals);
        mmx_text_add_char(&text, ' ');
    }
    ck_assert_str_eq(buffer, "25 2.5 0.25 0.025 ");
}
END_TEST

START_TEST(drops_what_does_not_fit) {
    memset(buffer, '#', sizeof buffer);
    text = mmx_text_in(buffer, 5);
    mmx_text_add(&text, "ab%zu", (size_t)12345);
    ck_assert_str_eq(buffer, "ab12");
    ck_assert(mmx_text_is_full(&text));
    ck_assert_int_eq(buffer[5], '#');
}
END_TEST

START_TEST(escapes_untrusted_text) {
    mmx_text_add_untrusted(&text, mmx_span_of("%s\n\033[2J\xff"));
    ck_assert_str_eq(buffer, "%s\\x0a\\x1b[2J\\xff");
}
END_TEST

START_TEST(shortens_untrusted_text) {
    char bells[1000];
    memset(bells, '\a', sizeof bells);
    mmx_text_add_untrusted(&text, (struct mmx_span){bells, sizeof bells});
    ck_assert(!mmx_text_is_full(&text));
    ck_assert_str_eq(buffer + text.length - 7, "\\x07...");
}
END_TEST

static const struct {
    const char *bytes;
    size_t length;
} characters[] = {
    {"", 0},
    {"a\x80", 1},
    {"\x80", 0},
    {"\xc1\xbf", 0},
    {"\xc2\x80", 2},
    {"\xc2", 0},
    {"\xe0\x9f\xbf", 0},
    {"\xe0\xa0\x80", 3},
    {"\xed\x9f\xbf", 3},
    {"\xed\xa0\x80", 0},
    {"\xe2\x82z", 0},
    {"\xf0\x8f\xbf\xbf", 0},
    {"\xf4\x8f\xbf\xbf", 4},
    {"\xf4\x90\x80\x80", 0},
};

START_TEST(knows_the_edges_of_utf8) {
    ck_assert_uint_eq(mmx_utf8_length(mmx_span_of(characters[_i].bytes)), characters[_i].length);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("text");
    tcase_add_checked_fixture(tests, start_empty, NULL);
    tcase_add_test(tests, formats_like_printf);
    tcase_add_test(tests, groups_thousands);
    tcase_add_test(tests, places_the_decimal_point);
    tcase_add_test(tests, drops_what_does_not_fit);
    tcase_add_test(tests, escapes_untrusted_text);
    tcase_add_test(tests, shortens_untrusted_text);
    tcase_add_loop_test(tests, knows_the_edges_of_utf8, 0, sizeof characters / sizeof *characters);
    Suite *suite = suite_create("text");
    suite_add_tcase(suite, tests);
    return suite;
}
