/* A test cannot make itself set-uid, so this one stands in for the kernel's answer. */
#include "base/settings.h"
#include "support/child.h"
#include "support/suite.h"
#include <sys/auxv.h>
#include <unistd.h>

unsigned long getauxval(unsigned long type) {
    return type == AT_SECURE;
}

static void read_settings(void *unused) {
    (void)unused;
    mmx_settings_read(
        (char *[]){"MMX_ALIGN=64", "MMX_OUTPUT=log", "MMX_VERBOSE=1", "MMX_X=1", NULL});
    _exit(mmx_settings.align_bytes != 16 || mmx_settings.output_path.length ||
          mmx_settings.stats != MMX_STATS_OFF);
}

START_TEST(ignores_every_variable_and_says_nothing) {
    struct child child = child_run(read_settings, NULL);
    ck_assert(child_exited_with(&child, 0));
    ck_assert_str_eq(child.stderr_text, "");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("privileged");
    tcase_add_test(tests, ignores_every_variable_and_says_nothing);
    Suite *suite = suite_create("privileged");
    suite_add_tcase(suite, tests);
    return suite;
}
