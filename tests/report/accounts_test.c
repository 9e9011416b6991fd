#include "base/os.h"
#include "report/accounts/owner_locks.h"
#include "report/reporter.h"
#include "space/pages.h"
#include "support/suite.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct mmx_account_line lines[MMX_ACCOUNT_LINES_MAX];
static size_t readings;

#define HOLDING(held, used, objects) ((struct mmx_holding){held, used, objects})

static void expect(struct mmx_holding found, struct mmx_holding wanted) {
    ck_assert_uint_eq(found.held_bytes, wanted.held_bytes);
    ck_assert_uint_eq(found.used_bytes, wanted.used_bytes);
    ck_assert_uint_eq(found.objects, wanted.objects);
}

static struct mmx_account *open_pool(const char *name, struct mmx_holding holding) {
    struct mmx_account *account = mmx_account_open(MMX_ACCOUNT_POOL, name, NULL, NULL);
    mmx_account_set(account, holding);
    return account;
}

static struct mmx_holding read_owner(const void *owner) {
    __atomic_fetch_add(&readings, 1, __ATOMIC_RELAXED);
    return *(const struct mmx_holding *)owner;
}

static const char *report_as(enum mmx_format format) {
    static char buffer[MMX_MIB];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    ck_assert(mmx_report_compose(&text, format));
    return buffer;
}

static void expect_in(enum mmx_format format, const char *part) {
    const char *report = report_as(format);
    ck_assert_msg(strstr(report, part), "no %s in: %.1500s", part, report);
}

START_TEST(a_program_without_accounts_shows_none) {
    ck_assert_ptr_null(strstr(report_as(MMX_FORMAT_TEXT), "By name"));
    ck_assert_ptr_null(strstr(report_as(MMX_FORMAT_JSON), "\"accounts\""));
    ck_assert_ptr_null(strstr(report_as(MMX_FORMAT_PROMETHEUS), "mmx_account"));
}

START_TEST(sums_one_family_and_name_and_keeps_the_line) {
    struct mmx_account *first = open_pool("a", HOLDING(100, 50, 5));
    mmx_account_close(open_pool("a", HOLDING(1000, 500, 50)));
    mmx_account_open(MMX_ACCOUNT_REGION, "a", NULL, NULL);
    open_pool("ab", HOLDING(1, 1, 1));
    ck_assert_uint_eq(mmx_accounts_read(lines).count, 3);
    expect(lines[0].last, HOLDING(100, 50, 5));
    mmx_account_close(first);
    mmx_accounts_read(lines);
    expect(lines[0].last, HOLDING(0, 0, 0));
    expect(lines[0].peak, HOLDING(1100, 550, 55));
    mmx_accounts_restart();
    mmx_accounts_read(lines);
    expect(lines[0].peak, HOLDING(0, 0, 0));
}

START_TEST(asks_readers_for_reports_and_at_closing_but_not_for_peaks) {
    struct mmx_holding owner = {100, 10, 1};
    struct mmx_account *account = mmx_account_open(MMX_ACCOUNT_POOL, NULL, read_owner, &owner);
    mmx_account_set(account, owner);
    owner = HOLDING(100, 20, 2);
    mmx_accounts_note_heap_peak();
    ck_assert_uint_eq(readings, 0);
    mmx_accounts_read(lines);
    expect(lines[0].last, owner);
    owner = HOLDING(100, 30, 3);
    mmx_account_close(account);
    mmx_accounts_read(lines);
    ck_assert_uint_eq(readings, 2);
    expect(lines[0].peak, owner);
    expect(lines[0].last, HOLDING(0, 0, 0));
}

START_TEST(the_block_that_made_the_heaps_peak_is_counted_in_it) {
    struct mmx_account *early = open_pool("early", HOLDING(0, 0, 0));
    mmx_pages.held_bytes = MMX_MIB;
    mmx_accounts_note_heap_peak();
    mmx_account_set(early, HOLDING(MMX_MIB, 0, 0));
    mmx_account_close(early);
    open_pool("late", HOLDING(MMX_MIB, 0, 0));
    mmx_accounts_read(lines);
    ck_assert_uint_eq(lines[0].held_at_heap_peak, MMX_MIB);
    ck_assert_uint_eq(lines[1].held_at_heap_peak, 0);
}

START_TEST(names_and_lines_are_bounded) {
    char name[80] = "";
    memset(name, 'x', 61);
    memcpy(name + 61, "\xe2\x82\xac", 4);
    ck_assert_uint_eq(strlen(mmx_account_name(open_pool(name, HOLDING(1, 1, 1)))), 61);
    for (int i = 1; i < 3000; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        mmx_account_set(mmx_account_open(i % MMX_ACCOUNT_FAMILY_COUNT, name, NULL, NULL),
                        HOLDING(1, 1, 1));
    }
    ck_assert_uint_eq(mmx_accounts_read(lines).count, MMX_ACCOUNT_LINES_MAX);
    size_t objects = 0;
    for (size_t i = 0; i < MMX_ACCOUNT_LINES_MAX; i++) objects += lines[i].last.objects;
    ck_assert_uint_eq(objects, 3000);
    expect_in(MMX_FORMAT_TEXT, " pool (other names)\n");
    expect_in(MMX_FORMAT_TEXT, "  and 996 more");
}

START_TEST(every_format_has_the_figures) {
    open_pool("small", HOLDING(MMX_MIB, 0, 0));
    struct mmx_account *heap = mmx_account_open(MMX_ACCOUNT_HEAP, "lisp", NULL, NULL);
    mmx_account_set(heap, HOLDING(4 * MMX_MIB, 3 * MMX_MIB, 1234));
    mmx_account_set(heap, HOLDING(2 * MMX_MIB, MMX_MIB, 5));
    mmx_account_add_collection(heap, 2000000);
    mmx_account_add_collection(heap, 500000);
    expect_in(MMX_FORMAT_TEXT,
              "\nBy name (MiB)      own peak                        now  at heap's\n"
              "    held  in use    objects    held  in use    objects peak, held  family and name\n"
              "     4.0     3.0      1,234     2.0     1.0          5        2.0  heap lisp\n"
              "     1.0     0.0          0     1.0     0.0          0        1.0  pool small\n"
              "heap lisp: 2 collections paused for 2.500 ms in all, at most 2.000 ms.\n");
    /* These members are part of format 1. */
    expect_in(MMX_FORMAT_JSON,
              "{\"family\":\"heap\",\"name\":\"lisp\","
              "\"peak\":{\"held\":4194304,\"used\":3145728,\"objects\":1234},"
              "\"exit\":{\"held\":2097152,\"used\":1048576,\"objects\":5},"
              "\"held_at_heap_peak\":2097152,"
              "\"collections\":2,\"pause_ns\":2500000,\"longest_pause_ns\":2000000}]");
    expect_in(MMX_FORMAT_PROMETHEUS, ",family=\"heap\",name=\"lisp\"} 1234\n");
    expect_in(MMX_FORMAT_PROMETHEUS, ",family=\"heap\",name=\"lisp\"} 0.002500000\n");
}

START_TEST(names_stay_text) {
    open_pool("\"\n\033\xff", HOLDING(1, 1, 1));
    open_pool("\"\n\033\xfe", HOLDING(1, 1, 1));
    expect_in(MMX_FORMAT_TEXT, " pool \"\\x0a\\x1b\\xff\n");
    expect_in(MMX_FORMAT_JSON, "\"name\":\"\\\"\\n\\u001b\xef\xbf\xbd\"");
    expect_in(MMX_FORMAT_PROMETHEUS, "name=\"\\\"\\n\xef\xbf\xbd\xef\xbf\xbd\",index=\"1\"} 1\n");
}

/* An owner that is read after its closing faults. */
static void *come_and_go(void *running) {
    for (int round = 0; round < 3000; round++) {
        struct mmx_holding *owner =
            mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *owner = HOLDING(8, 4, 1);
        mmx_account_close(mmx_account_open(MMX_ACCOUNT_POOL, "brief", read_owner, owner));
        munmap(owner, 1);
    }
    __atomic_fetch_sub((int *)running, 1, __ATOMIC_RELAXED);
    return NULL;
}

START_TEST(reports_race_with_owners) {
    pthread_t threads[3];
    int running = MMX_COUNT(threads);
    for (size_t i = 0; i < MMX_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, come_and_go, &running);
    while (mmx_peek(running)) mmx_accounts_read(lines);
    for (size_t i = 0; i < MMX_COUNT(threads); i++) pthread_join(threads[i], NULL);
    ck_assert_uint_eq(mmx_accounts_read(lines).count, 1);
    expect(lines[0].last, HOLDING(0, 0, 0));
    ck_assert_uint_ge(lines[0].peak.objects, 1);
}

static void *do_nothing(void *unused) {
    return unused;
}

START_TEST(fork_takes_the_locks_that_are_registered) {
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
    struct mmx_owner_lock locks[4];
    for (size_t i = 0; i < 4; i++) mmx_owner_lock_register(&locks[i]);
    mmx_owner_lock_unregister(&locks[3]);
    mmx_owner_lock_unregister(&locks[1]);
    mmx_owner_locks_take_for_fork();
    for (size_t i = 0; i < 4; i++) ck_assert_uint_eq(locks[i].lock.is_held, i % 2 == 0);
    mmx_owner_locks_open_after_fork();
    for (size_t i = 0; i < 4; i++) ck_assert(!locks[i].lock.is_held);
}

static void start(void) {
    mmx_settings_read((char *const[]){NULL});
    mmx_os_start();
}

Suite *test_suite(void) {
    TCase *tests = tcase_create("accounts");
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_program_without_accounts_shows_none);
    tcase_add_test(tests, sums_one_family_and_name_and_keeps_the_line);
    tcase_add_test(tests, asks_readers_for_reports_and_at_closing_but_not_for_peaks);
    tcase_add_test(tests, the_block_that_made_the_heaps_peak_is_counted_in_it);
    tcase_add_test(tests, names_and_lines_are_bounded);
    tcase_add_test(tests, every_format_has_the_figures);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, reports_race_with_owners);
    tcase_add_test(tests, fork_takes_the_locks_that_are_registered);
    Suite *suite = suite_create("accounts");
    suite_add_tcase(suite, tests);
    return suite;
}
