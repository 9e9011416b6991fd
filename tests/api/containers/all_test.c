#include "all.h"
#include "support/child.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

size_t rounds(size_t usually) {
    const char *factor = getenv("TEST_ROUNDS");
    return usually * (factor ? strtoul(factor, NULL, 10) : 1);
}

struct mmx_stats_account account_of(const char *family, const char *name) {
    struct mmx_stats_account accounts[16];
    size_t count = mmx_stats_accounts(accounts, COUNT(accounts));
    REQUIRE(count <= COUNT(accounts));
    for (size_t i = 0; i < count; i++)
        if (strcmp(accounts[i].family, family) == 0 && strcmp(accounts[i].name, name) == 0)
            return accounts[i];
    ck_abort_msg("there is no account of %s '%s'", family, name);
    abort();
}

void expect_abort(struct misuse misuse) {
    struct child child = child_run(misuse.commit, NULL);
    ck_assert_msg(child_killed_by(&child, SIGABRT) && strstr(child.stderr_text, misuse.message),
                  "no '%s', but status %d and: %.900s", misuse.message, child.status,
                  child.stderr_text);
}

void *exhaust_memory(void) {
    void **hoard = NULL;
    for (size_t size = 16 * MIB; size; size -= size > 1024 ? size / 2 : 8)
        for (void **block; (block = malloc(size)); hoard = block) *block = hoard;
    return hoard;
}

void restore_memory(void *hoard) {
    for (void *next; hoard; hoard = next) {
        next = *(void **)hoard;
        free(hoard);
    }
}

void on_threads(size_t count, void *(*work)(void *), void *argument) {
    pthread_t threads[8];
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, argument) == 0);
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

const char *file_holding(const void *bytes, size_t size) {
    static char path[32];
    static int file;
    if (!file) file = memfd_create("store", 0);
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

unsigned char *saved_bytes(struct mmx_store *store, size_t *size) {
    char path[32];
    snprintf(path, sizeof path, "saved-%d.store", getpid());
    struct mmx_store_stats stats = mmx_store_stats(store);
    REQUIRE(mmx_store_save(store, path));
    FILE *file = fopen(path, "rb");
    unlink(path);
    unsigned char *bytes = malloc(stats.file_bytes + 1);
    *size = fread(bytes, 1, stats.file_bytes + 1, file);
    REQUIRE(*size == stats.file_bytes);
    fclose(file);
    return bytes;
}

Suite *test_suite(void) {
    struct cases cases = {tcase_create("anywhere"), tcase_create("heavy"), tcase_create("limit"),
                          tcase_create("debug")};
    add_ref_tests(cases);
    add_array_tests(cases);
    add_store_tests(cases);
    add_loading_tests(cases);
    add_stats_tests(cases);
    const char *strategy = getenv("MMX_STRATEGY");
    Suite *suite = suite_create("containers");
    suite_add_tcase(suite, getenv("MMX_LIMIT") ? cases.under_limit : cases.anywhere);
    if (!strategy && !getenv("MMX_LIMIT")) suite_add_tcase(suite, cases.heavy);
    if (strategy && strcmp(strategy, "debug") == 0) suite_add_tcase(suite, cases.under_debug);
    return suite;
}
