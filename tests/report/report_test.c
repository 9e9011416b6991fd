#include "report/formats/formats.h"
#include "report/snapshot.h"
#include "support/random.h"
#include "support/suite.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct mmx_snapshot peak;
static struct mmx_snapshot last;
static struct mmx_settings settings;
static struct mmx_report report;

static void start_empty(void) {
    settings = mmx_settings;
    peak.clock_ms = 3410;
    last.clock_ms = 4200;
    report = (struct mmx_report){.origin = {.program = "app", .pid = 4242, .start_clock_ms = 1000},
                                 .exit_status = 3,
                                 .settings = &settings,
                                 .history = {.peak = &peak, .last = &last}};
}

static void add_row(struct mmx_totals *totals, struct mmx_size_totals row) {
    totals->sizes[totals->size_count++] = row;
    totals->blocks += row.blocks;
    totals->requested += row.requested;
    totals->rounding += row.rounding;
    totals->holes += row.holes;
}

static const char *written(void) {
    static char buffer[4096];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    mmx_write_text(&text, &report);
    ck_assert(!mmx_text_is_full(&text));
    return buffer;
}

static void expect_part(const char *part) {
    ck_assert_msg(strstr(written(), part), "no \"%s\" in\n%s", part, written());
}

static void make_example(void) {
    const size_t mib = MMX_MIB;
    add_row(&peak.totals, (struct mmx_size_totals){16, 16, 65536, mib, 0, mib});
    add_row(&peak.totals, (struct mmx_size_totals){32, 32, 1048576, 17 * mib, 15 * mib, 2 * mib});
    add_row(&peak.totals, (struct mmx_size_totals){48, 48, 0, 0, 0, 4 * mib});
    add_row(&peak.totals,
            (struct mmx_size_totals){1025, 4096, 20000, 57 * mib, 10 * mib, 18 * mib});
    peak.totals.metadata = 5 * mib;
    peak.totals.cached = 20 * mib;
    add_row(&last.totals, (struct mmx_size_totals){4097, SIZE_MAX, 1, mib, 0, 0});
    last.totals.metadata = mib;
    last.totals.cached = mib;
    settings.step = (struct mmx_step){.per_million = 125000};
}

START_TEST(short_report_has_known_answers) {
    make_example();
    ck_assert_str_eq(
        written(),
        "mmx: app (pid 4242), exit 3 after 3.20 s; segregated, align 16, step 12.5%\n"
        "At peak, ~75.0 MiB of data occupied 150.0 MiB of heap (overhead ~100.0%).\n"
        "\n"
        "  MiB                           peak (2.41 s)               exit\n"
        "  requested by the program      ~75.0   50.0%        1.0   33.4%\n"
        "+ rounding and alignment        ~25.0   16.7%        0.0    0.0%\n"
        "+ housekeeping metadata           5.0    3.3%        1.0   33.3%\n"
        "+ free holes in used pages       25.0   16.7%        0.0    0.0%\n"
        "+ cached: free but held          20.0   13.3%        1.0   33.3%\n"
        "= heap held                     150.0  100.0%        3.0  100.0%\n"
        "\n"
        "Fragmentation at peak: internal ~25.0%, external 20.0%. Housekeeping 3.3%.\n"
        "Live blocks: 1,134,112 at peak, 1 at exit.\n"
        "\n"
        "Most waste at peak (MiB)              blocks  rounding     holes\n"
        "  1025 to 4096 B                      20,000      10.0      18.0\n"
        "  ~17 B in 32 B slots              1,048,576     ~15.0       2.0\n"
        "  48 B slots                               0       0.0       4.0\n"
        "  all other sizes                     65,536      ~0.0       1.0\n"
        "\n"
        "The largest waste is holes, led by 18.0 MiB between survivors of 1025 to 4096 B.\n"
        "Copy them together after freeing the rest, or allocate them apart.\n"
        "MMX_PROFILE=on shows who allocates them.\n");
}
END_TEST

START_TEST(rows_outside_the_classes_say_what_they_hold) {
    const size_t bound = 256 * MMX_KIB;
    add_row(&peak.totals, (struct mmx_size_totals){0, bound, 100, MMX_MIB, 0, 4 * MMX_MIB});
    add_row(&peak.totals, (struct mmx_size_totals){bound + 1, SIZE_MAX, 1, MMX_MIB, MMX_MIB, 0});
    expect_part("\n  fitted blocks up to 256 KiB            100 ");
    expect_part("\n  blocks over 256 KiB                      1 ");
    expect_part("survivors of fitted blocks up to 256 KiB.");
}
END_TEST

START_TEST(line_report_has_known_answers) {
    make_example();
    settings.stats = MMX_STATS_LINE;
    ck_assert_str_eq(written(), "mmx: app (pid 4242), exit 3 after 3.20 s; peak 150.0 MiB held for "
                                "~75.0 MiB of data, fragmentation internal ~25.0%, external 20.0%; "
                                "3.0 MiB held at exit\n");
}
END_TEST

static void make_exact_example(void) {
    make_example();
    settings.stats = MMX_STATS_FULL;
    peak.exact = (struct mmx_exact){.is_present = true,
                                    .absent_bytes = 7 * MMX_MIB,
                                    .statistics_bytes = 2 * MMX_MIB,
                                    .process = {160 * MMX_MIB, 155 * MMX_MIB}};
    last.exact = (struct mmx_exact){.is_present = true,
                                    .process = {14 * MMX_MIB, 9 * MMX_MIB},
                                    .calls = {2000, 30, 1999, 4, 0}};
    report.kernel_peak_bytes = 168 * MMX_MIB;
}

START_TEST(full_report_has_known_answers) {
    make_exact_example();
    expect_part("  MiB                               peak (2.41 s)               exit\n"
                "  requested by the program           75.0   50.0%        1.0   33.4%\n");
    expect_part("+ cached: free but resident          20.0   13.3%        1.0   33.3%\n"
                "= heap resident                     150.0  100.0%        3.0  100.0%\n"
                "+ code, stacks, other mappings       10.0               11.0\n"
                "= process RSS                       160.0               14.0\n"
                "  requested but not resident          7.0                0.0\n");
    expect_part("Calls: 2,000 allocations, 30 reallocations, 1,999 frees, 4 failed.\n"
                "Housekeeping at peak: 4.6 B a live block; 2.0 MiB of it is for this report.\n\n");
    expect_part(
        "  17 B in 32 B slots           1,048,576     17408.0    15360.0     2048.0     5.9%");
    ck_assert_ptr_null(strchr(written(), '~'));
}
END_TEST

START_TEST(full_report_admits_what_it_missed) {
    make_exact_example();
    report.kernel_peak_bytes++;
    peak.exact.is_approximate = true;
    expect_part("The kernel saw the process's RSS reach 168.0 MiB");
    expect_part("= heap resident                    ~150.0  100.0%        3.0");
}
END_TEST

START_TEST(a_tiny_heap_is_in_kib_without_sizes) {
    add_row(&peak.totals, (struct mmx_size_totals){32, 32, 1024, 17408, 15360, 0});
    expect_part("~17.0 KiB of data occupied 32.0 KiB");
    ck_assert_ptr_null(strstr(written(), "Most waste"));
}
END_TEST

START_TEST(an_empty_heap_has_no_ratios) {
    expect_part("(overhead n/a)");
    expect_part("internal n/a, external n/a");
}
END_TEST

START_TEST(first_line_is_honest_and_harmless) {
    report.origin.program = "a\nmmx: \033b";
    report.exit_status = MMX_STATUS_UNKNOWN;
    settings.align_bytes = 64;
    expect_part("mmx: a\\x0ammx: \\x1bb (pid 4242), exit after 3.20 s; segregated, align 64, "
                "step 64\n");
}
END_TEST

/* Takes figures from the end of the line, in tenths if they have a point. */
static void read_figures(const char *line, long *figures, int count) {
    const char *at = strchr(line, '\n');
    while (count--) {
        while (at[-1] == ' ') at--;
        figures[count] = 0;
        for (long weight = 1; *--at != ' ';) {
            if (*at < '0' || *at > '9') continue;
            figures[count] += weight * (*at - '0');
            weight *= 10;
        }
    }
}

static const char *add_up_rows(const char *line, long *sums, int count) {
    for (; *line == ' ' || *line == '+'; line = strchr(line, '\n') + 1) {
        long figures[4];
        read_figures(line, figures, count);
        for (int i = 0; i < count; i++) sums[i] += figures[i];
    }
    return line;
}

static void fill_randomly(struct mmx_totals *totals, struct random *random, size_t most) {
    *totals = (struct mmx_totals){.metadata = random_size(random, most)};
    totals->cached = random_size(random, most);
    for (size_t slot = 16; slot <= 128; slot += 16) {
        size_t blocks = random_size(random, most / slot);
        size_t rounding = random_between(random, 0, 15 * blocks);
        add_row(totals, (struct mmx_size_totals){slot, slot, blocks, blocks * slot - rounding,
                                                 rounding, random_size(random, most)});
    }
}

START_TEST(columns_add_up_as_printed) {
    struct random random = random_start(0);
    for (int round = 0; round < 500; round++) {
        size_t most = 128 + random_size(&random, 1024 * MMX_GIB);
        fill_randomly(&peak.totals, &random, most);
        fill_randomly(&last.totals, &random, most);
        const char *text = written();

        long sums[4] = {0};
        long total[4];
        read_figures(add_up_rows(strstr(text, "  requested"), sums, 4), total, 4);
        ck_assert_msg(!memcmp(sums, total, sizeof sums) && total[1] == 1000, "%s", text);

        const char *sizes = strstr(text, "Most waste");
        if (!sizes) continue;
        long size_sums[3] = {0};
        long rounding[4];
        long holes[4];
        add_up_rows(strchr(sizes, '\n') + 1, size_sums, 3);
        read_figures(strstr(text, "+ rounding"), rounding, 4);
        read_figures(strstr(text, "+ free holes"), holes, 4);
        ck_assert_uint_eq(size_sums[0], peak.totals.blocks);
        ck_assert_msg(size_sums[1] == rounding[0] && size_sums[2] == holes[0], "%s", text);
    }
}
END_TEST

/* This process started in 1970, as on a machine whose clock is set after it has booted. */
START_TEST(prometheus_timestamp_follows_the_wall_clock) {
    char buffer[4096];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    time_t before = time(NULL);
    mmx_write_prometheus(&text, &report);
    const char *series = strstr(buffer, "\nmmx_report_timestamp_seconds{");
    ck_assert_ptr_nonnull(series);
    long seconds = strtol(strchr(series, '}') + 1, NULL, 10);
    ck_assert_int_ge(seconds, before);
    ck_assert_int_le(seconds, time(NULL) + 1);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("report");
    tcase_add_checked_fixture(tests, start_empty, NULL);
    tcase_add_test(tests, short_report_has_known_answers);
    tcase_add_test(tests, rows_outside_the_classes_say_what_they_hold);
    tcase_add_test(tests, line_report_has_known_answers);
    tcase_add_test(tests, full_report_has_known_answers);
    tcase_add_test(tests, full_report_admits_what_it_missed);
    tcase_add_test(tests, a_tiny_heap_is_in_kib_without_sizes);
    tcase_add_test(tests, an_empty_heap_has_no_ratios);
    tcase_add_test(tests, first_line_is_honest_and_harmless);
    tcase_add_test(tests, columns_add_up_as_printed);
    tcase_add_test(tests, prometheus_timestamp_follows_the_wall_clock);
    Suite *suite = suite_create("report");
    suite_add_tcase(suite, tests);
    return suite;
}
