/* Makes each system call of a short story fail in turn. The model then allows a fallback or ENOMEM,
 * and nothing else. */
#include "base/bits.h"
#include "base/settings.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/model.h"
#include "strategy/harness/require.h"
#include "strategy/harness/setups.h"
#include "strategy/harness/workers.h"
#include "support/child.h"
#include "support/suite.h"
#include <unistd.h>

enum { NOTHING_FAILED = 3 }; /* an exit status */

static const struct operation story[] = {
    {OPERATION_MALLOC, 0, .size = 24},
    {OPERATION_CALLOC, 1, .size = 5000},
    {OPERATION_ALIGNED, 2, 100, .align = 4 * MMX_KIB},
    {OPERATION_MALLOC, 3, .size = 3 * MMX_MIB},
    {OPERATION_MALLOC, 4, .size = 100 * MMX_KIB},
    {OPERATION_FREE, .slot = 3},
    {OPERATION_TRIM, .slot = 0},
    {OPERATION_CALLOC, 3, .size = 400 * MMX_KIB}, /* dirty, if that release failed */
    {OPERATION_GROW, 3, .size = 20 * MMX_MIB},
    {OPERATION_GROW, 3, .size = 20 * MMX_MIB},
    {OPERATION_SHRINK, 3, .size = 31 * MMX_MIB},
    {OPERATION_ALIGNED, 5, 100, .align = 128 * MMX_MIB},
    {OPERATION_GROW, 5, .size = 3 * MMX_MIB},
    {OPERATION_MALLOC, 6, .size = 20 * MMX_MIB},
    {OPERATION_FREE, .slot = 6},
    {OPERATION_FREE, .slot = 4},
    {OPERATION_WAIT, .size = 5000},
    {OPERATION_GROW, 1, .size = 50 * MMX_KIB},
    {OPERATION_TRIM, .slot = 0},
    {OPERATION_CALLOC, 4, .size = 100 * MMX_KIB},
    {OPERATION_REALLOC, 3, .size = 2000},
    {OPERATION_FREE, .slot = 5},
    {OPERATION_FREE, .slot = 0},
};

static const long calls[] = {SYS_mmap, SYS_munmap, SYS_mremap, SYS_madvise, SYS_clock_gettime};

/* One for each strategy, and a last with so many classes that caches need a mapping for their
 * records. */
enum { SETUPS = MMX_STRATEGY_COUNT + 1 };

static const char *set_up(size_t setup) {
    if (setup < MMX_STRATEGY_COUNT) return with_strategy(setup, setup ? "MMX_CACHE_MAX=1M" : "");
    kernel.ignores_hints = true;
    return "MMX_SMALL_MAX=32K MMX_RELEASE_MS=0";
}

static void apply(void *operation) {
    size_t failures = kernel.failures;
    model_apply(*(const struct operation *)operation);
    if (kernel.failures > failures) model_check();
}

/* On two threads, so that one's cache is relieved while the other trims or waits. */
static void tell_story(void) {
    for (size_t i = 0; i < MMX_COUNT(story); i++) worker_run(i / 4 % 2, apply, (void *)&story[i]);
}

static void fail_then_recover(void *settings) {
    heap_start(settings);
    tell_story();
    if (!kernel.failures) _exit(NOTHING_FAILED);

    /* Only a kernel that will not map is an excuse, and a single refusal is always retried. */
    bool is_lasting = kernel.fault.last > kernel.fault.first;
    if (kernel.fault.call != SYS_mmap || !is_lasting) require_equal(model_refusals, 0);

    kernel.fault = (struct kernel_fault){0};
    for (size_t size = 8; size <= MMX_MIB; size *= 8)
        model_apply((struct operation){OPERATION_CALLOC, mmx_highest_bit(size), .size = size});
    model_clear();
}

static void fail_each_in_turn(size_t index, bool lasting) {
    const char *settings = set_up(index / MMX_COUNT(calls));
    long call = calls[index % MMX_COUNT(calls)];
    /* These two give no block a mapping of its own. */
    size_t strategy = index / MMX_COUNT(calls);
    if ((strategy == MMX_STRATEGY_DEBUG || strategy == MMX_STRATEGY_GC) && call == SYS_mremap)
        return;
    for (size_t nth = 1;; nth++) {
        kernel.fault = (struct kernel_fault){call, nth, .last = lasting ? SIZE_MAX : nth};
        struct child child = child_run(fail_then_recover, (void *)settings);
        if (nth > 1 && child_exited_with(&child, NOTHING_FAILED)) return;
        ck_assert_msg(child_exited_with(&child, 0), "call %zu of system call %ld, status %#x: %s",
                      nth, call, child.status, child.stderr_text);
    }
}

START_TEST(survives_one_failure) {
    fail_each_in_turn(_i, false);
}
END_TEST

START_TEST(survives_lasting_failure) {
    fail_each_in_turn(_i, true);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("failures");
    tcase_add_loop_test(tests, survives_one_failure, 0, SETUPS * MMX_COUNT(calls));
    tcase_add_loop_test(tests, survives_lasting_failure, 0, SETUPS * MMX_COUNT(calls));
    Suite *suite = suite_create("failures");
    suite_add_tcase(suite, tests);
    return suite;
}
