#include "api/allocators/common.h"

static struct mmx_pool *pool_with(struct mmx_pool_options options) {
    struct mmx_pool *pool = mmx_pool_create(&options);
    expect(pool);
    return pool;
}

static void clear_and_destroy(struct mmx_pool *pool) {
    mmx_pool_clear(pool);
    mmx_pool_destroy(pool);
}

/* The four kinds of pool, for looped tests. */
enum { KINDS = 4 };
static struct mmx_pool_options of_kind(int kind, size_t size, size_t capacity) {
    return (struct mmx_pool_options){
        .size = size, .shared = kind & 1, .capacity = kind & 2 ? capacity : 0};
}

START_TEST(bad_options_are_refused) {
    expect_error(mmx_pool_create(NULL), EINVAL);
    const struct mmx_pool_options invalid[] = {
        {.size = 0},
        {.size = SIZE_MAX},
        {.size = 8, .align = 24},
        {.size = 8, .align = SIZE_MAX / 2 + 1},
        {.size = 8, .realtime = true},
        {.size = 8, .locked = true},
        {.size = 8, .shared = true, .capacity = (size_t)UINT32_MAX + 1}};
    for (size_t i = 0; i < COUNT(invalid); i++) expect_error(mmx_pool_create(&invalid[i]), EINVAL);
    struct mmx_pool_options wraps = {.size = 16, .capacity = SIZE_MAX / 16 + 2};
    expect_error(mmx_pool_create(&wraps), ENOMEM);
    mmx_pool_destroy(NULL);
}
END_TEST

START_TEST(objects_are_aligned_and_have_no_header) {
    static const struct {
        size_t size, align, expected_align, object_bytes;
    } cases[] = {{1, 0, 1, 8},     {12, 0, 4, 16},      {24, 0, 8, 24},       {48, 0, 16, 48},
                 {40, 64, 64, 64}, {4096, 0, 16, 4160}, {8, 4096, 4096, 4096}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct mmx_pool *pool =
            pool_with((struct mmx_pool_options){.size = cases[i].size, .align = cases[i].align});
        expect(mmx_pool_stats(pool).object_bytes == cases[i].object_bytes);
        char *first = mmx_pool_alloc(pool), *second = mmx_pool_alloc(pool);
        expect(is_debug_strategy() || second == first + cases[i].object_bytes);
        for (int more = 0; more < 300; more++)
            expect(is_aligned(mmx_pool_alloc(pool), cases[i].expected_align));
        mmx_pool_free(pool, NULL);
        expect(mmx_pool_stats(pool).live_objects == 302);
        clear_and_destroy(pool);
    }
}
END_TEST

START_TEST(a_capacity_is_exact) {
    enum { CAPACITY = 1000 };
    struct mmx_pool *pool = pool_with(of_kind(2 + _i, 40, CAPACITY));
    static void *objects[CAPACITY];
    for (int round = 0; round < 3; round++) {
        expect(mmx_pool_stats(pool).free_objects == CAPACITY);
        for (size_t i = 0; i < CAPACITY; i++) expect((objects[i] = mmx_pool_alloc(pool)));
        expect_error(mmx_pool_alloc(pool), ENOMEM);
        expect(mmx_pool_stats(pool).free_objects == 0);
        if (round == 1) mmx_pool_clear(pool);
        for (size_t i = 0; round != 1 && i < CAPACITY; i++) mmx_pool_free(pool, objects[i]);
        expect(mmx_pool_trim(pool) == 0);
    }
    mmx_pool_destroy(pool);
}
END_TEST

START_TEST(without_reuse_no_address_comes_twice) {
    enum { OBJECTS = 600 };
    struct mmx_pool *pool = pool_with(of_kind(_i, 16, 2 * OBJECTS));
    static void *seen[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        if (i == 1) mmx_pool_set_reuse(pool, false);
        expect((seen[i] = mmx_pool_alloc(pool)));
        for (size_t j = 0; j < i; j++) expect(seen[j] != seen[i]);
        mmx_pool_free(pool, seen[i]);
    }
    struct mmx_pool_stats stats = mmx_pool_stats(pool);
    expect(stats.live_objects == 0 && stats.free_objects >= OBJECTS);
    mmx_pool_set_reuse(pool, true);
    for (size_t i = 0; i < stats.free_objects; i++) expect(mmx_pool_alloc(pool));
    expect(mmx_pool_stats(pool).held_bytes == stats.held_bytes);
    clear_and_destroy(pool);
}
END_TEST

START_TEST(trim_gives_back_all_but_the_chunks_of_live_objects) {
    enum { OBJECTS = 20000 };
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_pool *pool = pool_with(
        (struct mmx_pool_options){.size = 32, .shared = _i, .backing = backing_of(&lender)});
    static void *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) objects[i] = mmx_pool_alloc(pool);
    struct block survivor = filled(objects[0], 32);
    for (size_t i = 1; i < OBJECTS; i++) mmx_pool_free(pool, objects[i]);
    size_t held = lender.out_bytes;
    expect(mmx_pool_trim(pool) == held - 4 * KIB);
    expect(lender.out_bytes == 4 * KIB && is_intact(survivor));
    mmx_pool_free(pool, survivor.start);
    expect(mmx_pool_trim(pool) == 4 * KIB && mmx_pool_stats(pool).free_objects == 0);
    expect(mmx_pool_alloc(pool));
    clear_and_destroy(pool);
    expect(lender.out_bytes == 0);
}
END_TEST

START_TEST(a_backing_that_runs_out_is_used_to_its_end) {
    struct lender lender = {.budget_bytes = 100 * KIB};
    struct mmx_pool *pool = pool_with(
        (struct mmx_pool_options){.size = 1000, .shared = _i, .backing = backing_of(&lender)});
    struct block blocks[103];
    size_t count = 0;
    errno = 0;
    for (void *object; (object = mmx_pool_alloc(pool)); count++) {
        expect(errno == 0);
        blocks[count] = filled(object, 1000);
    }
    expect(errno == ENOMEM && count >= 95);
    lender.budget_bytes = SIZE_MAX;
    filled(mmx_pool_alloc(pool), 1000);
    while (count--) expect(is_intact(blocks[count]));
    clear_and_destroy(pool);
    expect(lender.out_bytes == 0);

    lender.budget_bytes = 0;
    struct mmx_pool_options options = {.size = 8, .capacity = 1, .backing = backing_of(&lender)};
    expect_error(mmx_pool_create(&options), ENOMEM);
}
END_TEST

static void *lend_a_little(void *context, size_t size) {
    return size < 200 ? backing_of(context).allocate(context, size) : NULL;
}

START_TEST(a_trim_finds_the_unused_among_thousands_of_chunks) {
    enum { OBJECTS = 5000 };
    static struct block blocks[OBJECTS];
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_pool_options options = {.size = 120, .backing = backing_of(&lender)};
    options.backing.allocate = lend_a_little;
    struct mmx_pool *pool = pool_with(options);
    for (size_t i = 0; i < OBJECTS; i++) blocks[i] = filled(mmx_pool_alloc(pool), 120);
    size_t held = lender.out_bytes;
    for (size_t i = 0; i < OBJECTS; i++)
        if (i * 7 % OBJECTS % 5) mmx_pool_free(pool, blocks[i * 7 % OBJECTS].start);
    expect(mmx_pool_trim(pool) == held / 5 * 4 && lender.out_bytes == held / 5);
    for (size_t i = 0; i < OBJECTS; i += 5) expect(is_intact(blocks[i]));
    clear_and_destroy(pool);
    expect(lender.out_bytes == 0);
}
END_TEST

START_TEST(a_pool_sits_on_a_region) {
    char buffer[16 * KIB];
    struct mmx_region *region = mmx_region_create(
        &(struct mmx_region_options){.buffer = buffer, .size = sizeof buffer, .fixed = true});
    struct mmx_pool *pool =
        pool_with((struct mmx_pool_options){.size = 64, .backing = mmx_region_backing(region)});
    size_t count = 0;
    for (void *object; (object = mmx_pool_alloc(pool)); count++)
        expect(is_debug_strategy() || lies_in(object, buffer, sizeof buffer));
    expect(count > 230 && count < 256);
    clear_and_destroy(pool);
    mmx_region_destroy(region);
}
END_TEST

START_TEST(the_report_shows_a_pool_by_name) {
    char name[] = "nodes";
    struct mmx_pool_options options = of_kind(_i, 32, 1000);
    options.name = name;
    struct mmx_pool *pool = pool_with(options);
    name[0] = 'X';
    void *objects[1000];
    for (size_t i = 0; i < 1000; i++) objects[i] = mmx_pool_alloc(pool);
    for (size_t i = 10; i < 1000; i++) mmx_pool_free(pool, objects[i]);
    struct mmx_stats_account account = account_named("pool", "nodes");
    expect(account.objects == 10 && account.used_bytes == 320);
    expect(account.held_bytes == mmx_pool_stats(pool).held_bytes);
    clear_and_destroy(pool);
    account = account_named("pool", "nodes");
    expect(account.held_bytes == 0 && account.peak_objects > 872 && account.peak_objects <= 1000);
}
END_TEST

static void destroy(void *pool) {
    mmx_pool_destroy(pool);
}

START_TEST(destroying_reports_live_objects_on_request) {
    struct mmx_pool_options options = of_kind(_i, 20, 1000);
    struct mmx_pool *silent = pool_with(options);
    mmx_pool_alloc(silent);
    ck_assert_str_eq(child_run(destroy, silent).stderr_text, "");

    options.name = "line\nend";
    options.report_live = true;
    struct mmx_pool *pool = pool_with(options);
    ck_assert_str_eq(child_run(destroy, pool).stderr_text, "");
    void *objects[500];
    for (size_t i = 0; i < COUNT(objects); i++) objects[i] = mmx_pool_alloc(pool);
    ck_assert_ptr_nonnull(strstr(child_run(destroy, pool).stderr_text, " ...\n"));
    for (size_t i = 0; i < COUNT(objects); i++)
        if (i != 3 && i != 5) mmx_pool_free(pool, objects[i]);
    char expected[200];
    snprintf(expected, sizeof expected,
             "mmx: pool \"line\\x0aend\" was destroyed with 2 live objects of 20 bytes: %p %p\n",
             objects[3], objects[5]);
    ck_assert_str_eq(child_run(destroy, pool).stderr_text, expected);
}
END_TEST

enum { MODEL_OBJECTS = 6000 };
struct model {
    struct mmx_pool *pool;
    struct random random;
    size_t size, count;
    struct block live[MODEL_OBJECTS];
};

static void allocate_some(struct model *model, size_t count) {
    for (; count && model->count < MODEL_OBJECTS; count--) {
        void *object = mmx_pool_alloc(model->pool);
        if (!object) { /* only a full capacity, with reuse off, can cause that */
            mmx_pool_set_reuse(model->pool, true);
            object = mmx_pool_alloc(model->pool);
        }
        model->live[model->count++] = filled(object, model->size);
    }
}

static void free_some(struct model *model, size_t count) {
    for (; count && model->count; count--) {
        struct block *block = &model->live[random_between(&model->random, 0, model->count - 1)];
        expect(is_intact(*block));
        mmx_pool_free(model->pool, block->start);
        *block = model->live[--model->count];
    }
}

START_TEST(random_calls_keep_objects_apart_and_counted) {
    static const size_t sizes[] = {8, 16, 40, 72, 200};
    static struct model model;
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_pool_options options = of_kind(_i % KINDS, sizes[_i / KINDS], MODEL_OBJECTS);
    if (_i % 3 == 0) options.backing = backing_of(&lender);
    model = (struct model){.pool = pool_with(options), random_start(_i), options.size};
    for (size_t step = steps(300); step--;) {
        size_t action = random_between(&model.random, 0, 39);
        size_t count = random_size(&model.random, MODEL_OBJECTS);
        size_t held = mmx_pool_stats(model.pool).held_bytes;
        if (action < 18) {
            allocate_some(&model, count);
        } else if (action < 34) {
            free_some(&model, count);
        } else if (action < 36) {
            size_t trimmed = mmx_pool_trim(model.pool);
            expect(mmx_pool_stats(model.pool).held_bytes == held - trimmed);
        } else if (action < 39) {
            mmx_pool_set_reuse(model.pool, action != 36);
        } else {
            mmx_pool_clear(model.pool);
            model.count = 0;
        }
        struct mmx_pool_stats stats = mmx_pool_stats(model.pool);
        expect(stats.live_objects == model.count);
        expect((stats.live_objects + stats.free_objects) * stats.object_bytes <= stats.held_bytes);
        expect(!options.backing.allocate || lender.out_bytes == stats.held_bytes);
    }
    free_some(&model, MODEL_OBJECTS);
    mmx_pool_destroy(model.pool);
    expect(lender.out_bytes == 0);
}
END_TEST

void add_pool_tests(TCase *tests) {
    tcase_add_test(tests, bad_options_are_refused);
    tcase_add_test(tests, objects_are_aligned_and_have_no_header);
    tcase_add_loop_test(tests, a_capacity_is_exact, 0, 2);
    tcase_add_loop_test(tests, without_reuse_no_address_comes_twice, 0, KINDS);
    tcase_add_loop_test(tests, trim_gives_back_all_but_the_chunks_of_live_objects, 0, 2);
    tcase_add_loop_test(tests, a_backing_that_runs_out_is_used_to_its_end, 0, 2);
    tcase_add_test(tests, a_trim_finds_the_unused_among_thousands_of_chunks);
    tcase_add_test(tests, a_pool_sits_on_a_region);
    tcase_add_loop_test(tests, the_report_shows_a_pool_by_name, 0, KINDS);
    if (!is_debug_strategy())
        tcase_add_loop_test(tests, destroying_reports_live_objects_on_request, 0, KINDS);
    tcase_add_loop_test(tests, random_calls_keep_objects_apart_and_counted, 0, 5 * KINDS);
}
