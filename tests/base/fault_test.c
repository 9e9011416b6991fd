#include "base/compiler.h"
#include "base/fault.h"
#include "support/child.h"
#include "support/suite.h"
#include <signal.h>
#include <unistd.h>

static const struct misuse {
    const char *call;
    enum mmx_fault fault;
    const char *line;
} misuses[] = {
    {"free", MMX_FAULT_FREED, "mmx: free(0x7f10): double free\n"},
    {"realloc", MMX_FAULT_FREED, "mmx: realloc(0x7f10): block is already free\n"},
    {"free", MMX_FAULT_FOREIGN, "mmx: free(0x7f10): invalid pointer, not in the heap\n"},
    {"malloc_usable_size", MMX_FAULT_INTERIOR,
     "mmx: malloc_usable_size(0x7f10): invalid pointer, not the start of a block\n"},
    {"malloc", MMX_FAULT_CORRUPT,
     "mmx: malloc(0x7f10): heap corrupted by an overflow or a write after free\n"},
};

static void commit(void *argument) {
    const struct misuse *misuse = argument;
    mmx_fault(misuse->call, (void *)0x7f10, misuse->fault);
}

START_TEST(prints_one_line_and_aborts) {
    struct child child = child_run(commit, (void *)&misuses[_i]);
    ck_assert(child_killed_by(&child, SIGABRT));
    ck_assert_str_eq(child.stderr_text, misuses[_i].line);
}
END_TEST

static void commit_into_closed_pipe(void *misuse) {
    int ends[2];
    if (pipe(ends) || close(ends[0]) || dup2(ends[1], STDERR_FILENO) < 0) return;
    signal(SIGPIPE, SIG_DFL);
    commit(misuse);
}

START_TEST(aborts_even_if_nobody_reads_stderr) {
    struct child child = child_run(commit_into_closed_pipe, (void *)misuses);
    ck_assert(child_killed_by(&child, SIGABRT));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("fault");
    tcase_add_loop_test(tests, prints_one_line_and_aborts, 0, MMX_COUNT(misuses));
    tcase_add_test(tests, aborts_even_if_nobody_reads_stderr);
    Suite *suite = suite_create("fault");
    suite_add_tcase(suite, tests);
    return suite;
}
