/* common.h - what the tests of pools, regions and the real-time heap share. */
#ifndef TEST_ALLOCATORS_COMMON_H
#define TEST_ALLOCATORS_COMMON_H
#include "support/child.h"
#include "support/random.h"
#include "support/suite.h"
#include <errno.h>
#include <mmx.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Check's own assertions allocate and write a file even when they hold. */
#define expect(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define expect_error(call, error) expect((errno = 0, !(call)) && errno == (error))
_Noreturn void give_up(const char *file, int line, const char *condition);

/* What the environment asks for. allocators_settings_test.sh runs the suite with each. */
bool is_default_strategy(void);
bool is_debug_strategy(void);
/* Fewer under slower strategies, and TEST_STEPS_FACTOR times as many. */
size_t steps(size_t usual);

static inline bool is_aligned(const void *address, size_t align) {
    return (uintptr_t)address % align == 0;
}

static inline bool lies_in(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

/* A block that is filled with a byte of its own, so that any overlap shows. */
struct block {
    char *start;
    size_t size;
    char byte;
};
struct block filled(void *start, size_t size);
bool is_intact(struct block block);

/* A backing on malloc that checks its calls, and refuses to go past a budget. */
struct lender {
    size_t budget_bytes, out_bytes, calls;
};
struct mmx_backing backing_of(struct lender *lender);

struct mmx_stats_account account_named(const char *family, const char *name);
size_t heap_live_bytes(void);

/* Runs `body` in a child, which must abort with the text in what it prints. */
void expect_abort(void (*body)(void *), void *argument, const char *text);

void add_pool_tests(TCase *tests);
void add_shared_pool_tests(TCase *tests);
void add_region_tests(TCase *tests);
void add_routing_tests(TCase *tests);
void add_realtime_tests(TCase *tests);
void add_guarantee_tests(TCase *tests);
void add_finding_tests(TCase *tests);
void add_limit_tests(TCase *tests);

#endif
