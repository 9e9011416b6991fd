#include "base/clock.h"
#include "support/child.h"
#include "support/suite.h"
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t kernel_ms(void) {
    struct timespec now;
    ck_assert_int_eq(syscall(SYS_clock_gettime, CLOCK_MONOTONIC_COARSE, &now), 0);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

START_TEST(follows_the_coarse_monotonic_clock) {
    for (uint64_t end = kernel_ms() + 30, before; (before = kernel_ms()) < end;) {
        uint64_t ours = mmx_clock_ms();
        if (ours < before || ours > kernel_ms()) ck_abort_msg("out of step with the kernel");
    }
}
END_TEST

START_TEST(keeps_errno) {
    errno = EDOM;
    mmx_clock_ms();
    ck_assert_int_eq(errno, EDOM);
}
END_TEST

static void read_in_sandbox(void *unused) {
    (void)unused;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) != 0) _exit(2);
    syscall(SYS_exit, mmx_clock_ms() ? 0 : 1);
}

START_TEST(makes_no_system_call) {
    struct child child = child_run(read_in_sandbox, NULL);
    ck_assert_int_eq(child.status, 0);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("clock");
    tcase_add_test(tests, follows_the_coarse_monotonic_clock);
    tcase_add_test(tests, keeps_errno);
    /* Emulators lack a vDSO or seccomp; under a container's filter, strict mode is refused. */
    if (getauxval(AT_SYSINFO_EHDR) && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == 0)
        tcase_add_test(tests, makes_no_system_call);
    Suite *suite = suite_create("clock");
    suite_add_tcase(suite, tests);
    return suite;
}
