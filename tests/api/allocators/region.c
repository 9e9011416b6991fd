#include "api/allocators/common.h"

static struct mmx_region *region_with(struct mmx_region_options options) {
    struct mmx_region *region = mmx_region_create(&options);
    expect(region);
    return region;
}

static size_t used(const struct mmx_region *region) {
    return mmx_region_stats(region).used_bytes;
}

START_TEST(bad_requests_fail_and_change_nothing) {
    char buffer[MMX_REGION_OVERHEAD - 1];
    struct mmx_region_options tiny = {.buffer = buffer, .size = sizeof buffer};
    expect_error(mmx_region_create(&tiny), EINVAL);
    expect_error(mmx_region_create(&(struct mmx_region_options){.size = SIZE_MAX}), ENOMEM);
    struct mmx_region *region = mmx_region_create(NULL);
    for (size_t less = 0; less < 40; less++)
        for (size_t align = 1; align <= 64; align *= 2)
            expect_error(mmx_region_alloc_aligned(region, SIZE_MAX - less, align), ENOMEM);
    expect_error(mmx_region_alloc_aligned(region, 8, 0), EINVAL);
    expect_error(mmx_region_alloc_aligned(region, 8, 24), EINVAL);
    expect_error(mmx_region_alloc_aligned(region, 8, SIZE_MAX / 2 + 1), ENOMEM);
    expect_error(mmx_region_array(region, SIZE_MAX / 8 + 2, 8), ENOMEM);
    expect_error(mmx_region_zeroed(region, SIZE_MAX / 8 + 2, 8), ENOMEM);
    expect_error(MMX_REGION_NEW(region, double, SIZE_MAX / 8 + 2), ENOMEM);
    expect(used(region) == 0);
    void *empty = mmx_region_alloc(region, 0);
    expect(empty && empty != mmx_region_alloc(region, 0));
    mmx_region_destroy(region);
    mmx_region_destroy(NULL);
}
END_TEST

START_TEST(blocks_are_aligned_whatever_malloc_gives) {
    for (size_t size = 16; size < 1000; size += 16) {
        MMX_SCOPED_BLOCK void *odd = malloc(size + 8);
        struct mmx_region *region = region_with((struct mmx_region_options){.size = size});
        expect(is_aligned(mmx_region_alloc(region, size), 16) && used(region) == size);
        expect(is_aligned(mmx_region_alloc(region, size), 16));
        mmx_region_destroy(region);
    }
}
END_TEST

START_TEST(strings_are_copied_without_padding) {
    struct mmx_region *region = mmx_region_create(NULL);
    const char unterminated[] = {'a', 'b', 'c'};
    ck_assert_str_eq(mmx_region_strdup(region, "hello"), "hello");
    ck_assert_str_eq(mmx_region_strdup(region, ""), "");
    ck_assert_str_eq(mmx_region_strndup(region, unterminated, 3), "abc");
    ck_assert_str_eq(mmx_region_strndup(region, "ab", 3), "ab");
    ck_assert_str_eq(mmx_region_printf(region, "%s=%d", "x", 42), "x=42");
    expect(used(region) == 6 + 1 + 4 + 3 + 5);
    for (int width = 254; width <= 258; width++) {
        char *text = mmx_region_printf(region, "%*d", width, 7);
        expect(strlen(text) == (size_t)width && text[width - 1] == '7');
    }
    mmx_region_destroy(region);
}
END_TEST

START_TEST(zeroed_arrays_are_zero_in_reused_memory) {
    struct mmx_region *region = mmx_region_create(NULL);
    filled(mmx_region_array(region, 1000, 24), 24000);
    mmx_region_reset(region);
    expect(is_intact((struct block){mmx_region_zeroed(region, 1000, 24), 24000, 0}));
    mmx_region_destroy(region);
}
END_TEST

START_TEST(a_region_starts_in_a_buffer_and_then_spills) {
    struct lender lender = {.budget_bytes = SIZE_MAX};
    char memory[1100], *buffer = memory + _i;
    size_t size = sizeof memory - 2 * (size_t)_i;
    struct mmx_region *region = region_with((struct mmx_region_options){
        .buffer = buffer, .size = size, .backing = backing_of(&lender)});
    size_t room = size - MMX_REGION_OVERHEAD;
    struct block first = filled(mmx_region_alloc(region, room), room);
    expect(lies_in(first.start, buffer, size - room + 1) && lender.calls == 0);
    expect(!lies_in(filled(mmx_region_alloc(region, 500), 500).start, buffer, size));
    expect(lender.calls == 1 && is_intact(first));
    mmx_region_destroy(region);
    expect(lender.out_bytes == 0);
}
END_TEST

START_TEST(a_fixed_region_fails_when_it_is_exactly_full) {
    struct mmx_region *region = region_with(
        (struct mmx_region_options){.size = 1024, .fixed = _i == 0, .realtime = _i == 1});
    for (int round = 0; round < 2; round++) {
        expect_error(mmx_region_alloc(region, 1025), ENOMEM);
        expect(mmx_region_alloc(region, 1008) && mmx_region_strdup(region, "fifteen letters"));
        expect_error(mmx_region_strdup(region, ""), ENOMEM);
        expect_error(mmx_region_printf(region, "%300d", 1), ENOMEM);
        expect(mmx_region_stats(region).free_bytes == 0 && used(region) == 1024);
        mmx_region_reset(region);
    }
    mmx_region_destroy(region);
}
END_TEST

static void overfill(void *name) {
    struct mmx_region *region =
        region_with((struct mmx_region_options){.name = name, .size = 64, .falls_back = true});
    filled(mmx_region_alloc(region, 64), 64);
    fputs("full\n", stderr);
    for (int i = 0; i < 100; i++) filled(mmx_region_alloc(region, 1000), 1000);
}

START_TEST(falling_back_warns_once) {
    ck_assert_str_eq(
        child_run(overfill, "frame").stderr_text,
        "full\nmmx: region \"frame\" has used up its 64 bytes, and grows from here on\n");
    ck_assert_str_eq(child_run(overfill, NULL).stderr_text,
                     "full\nmmx: a region has used up its 64 bytes, and grows from here on\n");
}
END_TEST

START_TEST(reset_keeps_memory_and_trim_gives_it_back) {
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_region *region =
        region_with((struct mmx_region_options){.backing = backing_of(&lender)});
    size_t first_bytes = lender.out_bytes, calls = 0;
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < 3000; i++) expect(mmx_region_alloc(region, i % 1000 ? 100 : 90000));
        expect(lender.calls < 12 && (!round || lender.calls == calls));
        calls = lender.calls;
        mmx_region_reset(region);
    }
    size_t held = lender.out_bytes;
    expect(mmx_region_trim(region) == held - first_bytes && lender.out_bytes == first_bytes);
    mmx_region_destroy(region);
    expect(lender.out_bytes == 0);
}
END_TEST

START_TEST(ever_larger_blocks_do_not_pile_up_chunks) {
    struct mmx_region *region = mmx_region_create(NULL);
    for (size_t size = MIB; size < 2 * MIB; size += 64 * KIB) {
        expect(mmx_region_alloc(region, size));
        mmx_region_reset(region);
    }
    expect(mmx_region_stats(region).held_bytes < 3 * MIB);
    mmx_region_destroy(region);
}
END_TEST

static size_t use_in_scope(struct mmx_region *region, bool leaves_early) {
    MMX_SCOPED_MARK(region);
    MMX_SCOPED_BLOCK char *const block = malloc(MIB);
    MMX_SCOPED_BLOCK double *none = NULL;
    mmx_region_alloc(region, 32);
    {
        MMX_SCOPED_MARK(region);
        mmx_region_alloc(region, 10000);
        if (leaves_early) return 0;
    }
    return used(region);
}

START_TEST(scopes_release_marks_and_blocks) {
    struct mmx_region *region = mmx_region_create(NULL);
    mmx_region_alloc(region, 16);
    size_t live_bytes = heap_live_bytes();
    expect(use_in_scope(region, false) == 48 && used(region) == 16);
    expect(use_in_scope(region, true) == 0 && used(region) == 16);
    expect(!is_default_strategy() || heap_live_bytes() < live_bytes + MIB / 2);
    mmx_region_destroy(region);
}
END_TEST

static void release_out_of_order(void *unused) {
    (void)unused;
    struct mmx_region *region = mmx_region_create(NULL);
    struct mmx_region_mark outer = mmx_region_mark(region);
    mmx_region_alloc(region, 10000);
    struct mmx_region_mark inner = mmx_region_mark(region);
    mmx_region_release(region, outer);
    mmx_region_release(region, inner);
}

START_TEST(a_mark_in_a_released_chunk_is_refused) {
    expect_abort(release_out_of_order, NULL, "mark that has been released");
}
END_TEST

START_TEST(the_report_shows_a_region_by_name) {
    char buffer[KIB];
    struct mmx_region *region = region_with(
        (struct mmx_region_options){.name = "request", .buffer = _i ? buffer : NULL, .size = KIB});
    mmx_region_alloc(region, 100000);
    struct mmx_stats_account account = account_named("region", "request");
    expect(account.used_bytes == used(region) && account.used_bytes >= 100000);
    expect(account.held_bytes == mmx_region_stats(region).held_bytes);
    mmx_region_alloc(region, 500);
    size_t most = used(region);
    mmx_region_reset(region);
    expect(account_named("region", "request").peak_used_bytes == most);
    mmx_region_destroy(region);
    expect(account_named("region", "request").held_bytes == 0);
}
END_TEST

enum { POINTERS = 1000 };

static __attribute__((noinline)) void hide_blocks(struct mmx_region *region, struct mmx_pool *pool,
                                                  struct mmx_realtime *heap) {
    for (int i = 0; i < POINTERS; i++) {
        *MMX_REGION_NEW(region, void *, 1) = malloc(24);
        *(void **)mmx_pool_alloc(pool) = malloc(24);
        *(void **)mmx_realtime_alloc(heap, sizeof(void *)) = malloc(24);
    }
}

START_TEST(the_marker_sees_pointers_in_each_family) {
    char buffer[KIB];
    struct mmx_region *region =
        region_with((struct mmx_region_options){.buffer = buffer, .size = sizeof buffer});
    struct mmx_pool *pool = mmx_pool_create(&(struct mmx_pool_options){.size = 8, .shared = true});
    struct mmx_realtime *heap = mmx_realtime_create(NULL);
    struct mmx_leaks_summary before, held;
    expect(mmx_leaks_find(&before));
    hide_blocks(region, pool, heap);
    expect(mmx_leaks_find(&held) && held.lost_blocks <= before.lost_blocks);
    expect(held.reachable_blocks >= 3 * POINTERS);
    mmx_pool_clear(pool);
    mmx_realtime_clear(heap);
    mmx_region_destroy(region);
    mmx_pool_destroy(pool);
    mmx_realtime_destroy(heap);
}
END_TEST

enum { MODEL_BLOCKS = 2000, MODEL_MARKS = 20 };
struct model {
    struct mmx_region *region;
    struct block live[MODEL_BLOCKS];
    struct {
        struct mmx_region_mark mark;
        size_t count, used_bytes;
    } marks[MODEL_MARKS];
    size_t count, depth;
};

static void check_down_to(struct model *model, size_t count) {
    while (model->count > count) expect(is_intact(model->live[--model->count]));
}

static void release_to(struct model *model, size_t depth) {
    model->depth = depth;
    check_down_to(model, model->marks[depth].count);
    mmx_region_release(model->region, model->marks[depth].mark);
    expect(used(model->region) == model->marks[depth].used_bytes);
}

START_TEST(random_calls_keep_blocks_apart) {
    static struct model model;
    struct random random = random_start(_i);
    char buffer[3001];
    struct lender lender = {.budget_bytes = _i & 4 ? 200 * KIB : SIZE_MAX};
    struct mmx_region_options options = {.buffer = _i & 1 ? buffer : NULL, .size = sizeof buffer};
    if (_i & 6) options.backing = backing_of(&lender);
    model.region = region_with(options);
    for (size_t step = steps(30000); step--;) {
        size_t action = random_between(&random, 0, 999), before = used(model.region);
        if (action == 0 || model.count == MODEL_BLOCKS) {
            check_down_to(&model, model.depth = 0);
            mmx_region_reset(model.region);
            expect(used(model.region) == 0);
        } else if (action < 5) {
            mmx_region_trim(model.region);
        } else if (action < 35 && model.depth < MODEL_MARKS) {
            model.marks[model.depth].mark = mmx_region_mark(model.region);
            model.marks[model.depth].count = model.count;
            model.marks[model.depth++].used_bytes = before;
        } else if (action < 50 && model.depth) {
            release_to(&model, model.depth - random_size(&random, model.depth));
        } else {
            size_t size = random_size(&random, action < 55 ? 400 * KIB : 2 * KIB);
            size_t align = (size_t)1 << random_between(&random, 0, action < 100 ? 13 : 5);
            void *block = mmx_region_alloc_aligned(model.region, size, align);
            expect(block ? is_aligned(block, align) && used(model.region) >= before + size
                         : _i & 4 && errno == ENOMEM && used(model.region) == before);
            if (block) model.live[model.count++] = filled(block, size);
        }
    }
    check_down_to(&model, 0);
    mmx_region_destroy(model.region);
    expect(lender.out_bytes == 0);
}
END_TEST

void add_region_tests(TCase *tests) {
    tcase_add_test(tests, bad_requests_fail_and_change_nothing);
    tcase_add_test(tests, blocks_are_aligned_whatever_malloc_gives);
    tcase_add_test(tests, strings_are_copied_without_padding);
    tcase_add_test(tests, zeroed_arrays_are_zero_in_reused_memory);
    tcase_add_loop_test(tests, a_region_starts_in_a_buffer_and_then_spills, 0, 3);
    tcase_add_loop_test(tests, a_fixed_region_fails_when_it_is_exactly_full, 0, 2);
    tcase_add_test(tests, falling_back_warns_once);
    tcase_add_test(tests, reset_keeps_memory_and_trim_gives_it_back);
    tcase_add_test(tests, ever_larger_blocks_do_not_pile_up_chunks);
    tcase_add_test(tests, scopes_release_marks_and_blocks);
    tcase_add_test(tests, a_mark_in_a_released_chunk_is_refused);
    tcase_add_loop_test(tests, the_report_shows_a_region_by_name, 0, 2);
    tcase_add_test(tests, the_marker_sees_pointers_in_each_family);
    tcase_add_loop_test(tests, random_calls_keep_blocks_apart, 0, 6);
}
