/* The tests of shared pools, on the copy of the library that a sanitizer can watch. */
#include "api/allocators/common.c"      // NOLINT(bugprone-suspicious-include)
#include "api/allocators/shared_pool.c" // NOLINT(bugprone-suspicious-include)
#include "report/accounts/owner_locks.h"
#include "stress/subject.h"

Suite *test_suite(void) {
    subject_start();
    pthread_atfork(mmx_owner_locks_take_for_fork, mmx_owner_locks_open_after_fork,
                   mmx_owner_locks_open_after_fork);
    Suite *suite = suite_create("core_pools");
    TCase *tests = tcase_create("shared");
    suite_add_tcase(suite, tests);
    add_shared_pool_tests(tests);
    return suite;
}
