#include "api/allocators/common.h"

static TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("allocators");
    if (getenv("MMX_LIMIT")) {
        add_limit_tests(add_case(suite, "limit"));
        return suite;
    }
    add_pool_tests(add_case(suite, "pool"));
    add_shared_pool_tests(add_case(suite, "shared"));
    add_region_tests(add_case(suite, "region"));
    add_routing_tests(add_case(suite, "routing"));
    add_realtime_tests(add_case(suite, "realtime"));
    is_debug_strategy() ? add_finding_tests(add_case(suite, "findings"))
                        : add_guarantee_tests(add_case(suite, "guarantees"));
    return suite;
}
