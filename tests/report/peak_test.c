/* Plays the heap's part, so that each test chooses exactly what the books say. */
#include "report/peak.h"
#include "report/snapshot.h"
#include "space/pages.h"
#include "support/suite.h"
#include <stdlib.h>

static size_t snapshot_count;
static void (*during_snapshot)(void);

struct mmx_snapshot *mmx_snapshots_create(size_t count) {
    return calloc(count, sizeof(struct mmx_snapshot));
}

void mmx_snapshot_take(struct mmx_snapshot *snapshot) {
    struct mmx_totals *totals = &snapshot->totals;
    void (*interruption)(void) = during_snapshot;
    during_snapshot = NULL;
    snapshot_count++;
    totals->requested = mmx_busy_bytes();
    if (interruption) interruption();
    totals->cached = mmx_held_bytes() - totals->requested;
}

static void set_heap(size_t held_kib, size_t busy_kib) {
    mmx_pages.held_bytes = held_kib * MMX_KIB;
    mmx_pages.idle_bytes = (ptrdiff_t)((held_kib - busy_kib) * MMX_KIB);
}

static void note_heap(size_t held_kib, size_t busy_kib) {
    set_heap(held_kib, busy_kib);
    mmx_peak_note();
}

static void expect(const struct mmx_snapshot *snapshot, size_t held_kib, size_t busy_kib) {
    ck_assert_uint_eq(mmx_totals_sum(&snapshot->totals), held_kib * MMX_KIB);
    ck_assert_uint_eq(snapshot->totals.requested, busy_kib * MMX_KIB);
}

START_TEST(does_nothing_unless_started) {
    note_heap(5000, 5000);
    ck_assert(mmx_peak_start());
    mmx_peak_only_publish();
    note_heap(9000, 9000);
    ck_assert_uint_eq(snapshot_count, 0);
}
END_TEST

START_TEST(steps_by_16_kib_and_then_by_one_percent) {
    static const struct {
        size_t kib, snapshots;
    } growth[] = {{100, 1}, {115, 1}, {116, 2}, {10000, 3}, {10099, 3}, {10100, 4}};
    ck_assert(mmx_peak_start());
    for (size_t i = 0; i < MMX_COUNT(growth); i++) {
        note_heap(growth[i].kib, growth[i].kib);
        ck_assert_uint_eq(snapshot_count, growth[i].snapshots);
    }
}
END_TEST

START_TEST(a_plateau_keeps_its_first_snapshot) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 4000);
    note_heap(5000, 100);
    note_heap(5000, 4010);
    set_heap(5000, 10);
    struct mmx_history history = mmx_history_open();
    expect(history.peak, 5000, 4000);
    expect(history.last, 5000, 10);
}
END_TEST

START_TEST(filling_held_pages_moves_the_peak) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 1000);
    note_heap(5000, 4500);
    expect(mmx_history_open().peak, 5000, 4500);
}
END_TEST

START_TEST(a_busier_but_smaller_heap_does_not) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 1000);
    note_heap(3000, 3000);
    expect(mmx_history_open().peak, 5000, 1000);
}
END_TEST

START_TEST(exit_is_the_peak_if_none_was_taken) {
    ck_assert(mmx_peak_start());
    set_heap(8, 4);
    expect(mmx_history_open().peak, 8, 4);
}
END_TEST

START_TEST(exit_is_the_peak_if_larger_by_a_step) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 4000);
    set_heap(5050, 10);
    expect(mmx_history_open().peak, 5050, 10);
}
END_TEST

START_TEST(less_than_a_step_only_raises_the_total) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 4000);
    set_heap(5049, 10);
    expect(mmx_history_open().peak, 5049, 4000);
}
END_TEST

START_TEST(a_forked_child_forgets_the_old_peak) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 5000);
    note_heap(9000, 9000);
    ck_assert(mmx_peak_start());
    note_heap(200, 100);
    expect(mmx_history_open().peak, 200, 100);
}
END_TEST

START_TEST(the_watch_goes_on_after_a_live_report) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 4000);
    struct mmx_history history = mmx_history_open();
    note_heap(9000, 9000);
    expect(history.peak, 5000, 4000);
    mmx_history_close();
    mmx_peak_note();
    set_heap(100, 100);
    expect(mmx_history_open().peak, 9000, 9000);
}
END_TEST

START_TEST(only_a_fall_catches_less_than_a_step) {
    ck_assert(mmx_peak_start());
    note_heap(50000, 50000);
    note_heap(50400, 50400);
    mmx_peak_look(MMX_KIB);
    ck_assert_uint_eq(snapshot_count, 1);
    mmx_peak_look(MMX_MIB);
    set_heap(100, 100);
    expect(mmx_history_open().peak, 50400, 50400);
}
END_TEST

static void restart(void) {
    ck_assert(mmx_peak_start());
}

START_TEST(a_fork_may_interrupt_a_snapshot) {
    ck_assert(mmx_peak_start());
    during_snapshot = restart;
    note_heap(5000, 5000);
    note_heap(9000, 9000);
    set_heap(100, 100);
    expect(mmx_history_open().peak, 9000, 9000);
}
END_TEST

static void grow_again(void) {
    note_heap(9000, 9000);
}

START_TEST(a_second_caller_does_not_wait) {
    ck_assert(mmx_peak_start());
    during_snapshot = grow_again;
    note_heap(5000, 5000);
    ck_assert_uint_eq(snapshot_count, 1);
    mmx_peak_note();
    ck_assert_uint_eq(snapshot_count, 2);
}
END_TEST

static struct mmx_history early_history;

static void finish_early(void) {
    set_heap(5000, 10);
    early_history = mmx_history_open();
    set_heap(9000, 9000);
}

START_TEST(snapshots_that_overlap_exit_leave_its_figures_alone) {
    ck_assert(mmx_peak_start());
    note_heap(5000, 4000);
    during_snapshot = finish_early;
    note_heap(6000, 6000);
    note_heap(20000, 20000);
    expect(early_history.peak, 5000, 4000);
    expect(early_history.last, 5000, 10);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("peak");
    tcase_add_test(tests, does_nothing_unless_started);
    tcase_add_test(tests, steps_by_16_kib_and_then_by_one_percent);
    tcase_add_test(tests, a_plateau_keeps_its_first_snapshot);
    tcase_add_test(tests, filling_held_pages_moves_the_peak);
    tcase_add_test(tests, a_busier_but_smaller_heap_does_not);
    tcase_add_test(tests, exit_is_the_peak_if_none_was_taken);
    tcase_add_test(tests, exit_is_the_peak_if_larger_by_a_step);
    tcase_add_test(tests, less_than_a_step_only_raises_the_total);
    tcase_add_test(tests, a_forked_child_forgets_the_old_peak);
    tcase_add_test(tests, the_watch_goes_on_after_a_live_report);
    tcase_add_test(tests, only_a_fall_catches_less_than_a_step);
    tcase_add_test(tests, a_fork_may_interrupt_a_snapshot);
    tcase_add_test(tests, a_second_caller_does_not_wait);
    tcase_add_test(tests, snapshots_that_overlap_exit_leave_its_figures_alone);
    Suite *suite = suite_create("peak");
    suite_add_tcase(suite, tests);
    return suite;
}
