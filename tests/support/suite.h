/* suite.h - what each Check program defines. main.c runs it, each test in a process of its own. */
#ifndef TEST_SUITE_H
#define TEST_SUITE_H
#include <check.h>

Suite *test_suite(void);

#endif
