/* all.h - what the tests of references, arrays, stores and statistics share. */
#ifndef TEST_CONTAINERS_H
#define TEST_CONTAINERS_H
#include "support/random.h"
#include "support/suite.h"
#include <errno.h>
#include <mmx.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIB ((size_t)1 << 20)

/* Unlike ck_assert, it makes no system call when it passes. */
#define REQUIRE(claim) ((claim) ? (void)0 : (void)ck_abort_msg("not true: %s", #claim))
#define FAILS_WITH(error, call) (errno = 0, REQUIRE(!(call)), REQUIRE(errno == (error)))

/* settings_test.sh sets what the last two need. */
struct cases {
    TCase *anywhere;
    TCase *heavy; /* only under the default settings */
    TCase *under_limit;
    TCase *under_debug;
};
void add_ref_tests(struct cases cases);
void add_array_tests(struct cases cases);
void add_store_tests(struct cases cases);
void add_loading_tests(struct cases cases);
void add_stats_tests(struct cases cases);

/* TEST_ROUNDS=N makes the random tests N times as long. */
size_t rounds(size_t usually);

struct mmx_stats_account account_of(const char *family, const char *name);

struct misuse {
    void (*commit)(void *unused);
    const char *message;
};
void expect_abort(struct misuse misuse);

/* Takes all that MMX_LIMIT leaves, for the second to give back. */
void *exhaust_memory(void);
void restore_memory(void *hoard);

/* Runs `work` on so many threads at once, at most 8. */
void on_threads(size_t count, void *(*work)(void *), void *argument);

/* A name for a file that has none, and so vanishes with the process. It cannot be saved to. */
const char *file_holding(const void *bytes, size_t size);
/* The file that saving gives, for free(). */
unsigned char *saved_bytes(struct mmx_store *store, size_t *size);

#endif
