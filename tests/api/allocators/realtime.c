#include "api/allocators/common.h"

static struct mmx_realtime *heap_of(size_t size) {
    struct mmx_realtime *heap = mmx_realtime_create(&(struct mmx_realtime_options){.size = size});
    expect(heap);
    return heap;
}

static void expect_one_free_block(struct mmx_realtime *heap, size_t size) {
    struct mmx_realtime_stats stats = mmx_realtime_stats(heap);
    expect(stats.live_blocks == 0 && stats.used_bytes == 0 && stats.free_bytes == size);
    expect_error(mmx_realtime_alloc(heap, size - MMX_REALTIME_GRAIN + 1), ENOMEM);
    void *all = mmx_realtime_alloc(heap, size - MMX_REALTIME_GRAIN);
    expect(all && mmx_realtime_stats(heap).peak_used_bytes == size);
    expect_error(mmx_realtime_alloc(heap, 0), ENOMEM);
    mmx_realtime_free(heap, all);
}

START_TEST(all_of_the_heap_can_be_one_block) {
    static const size_t sizes[] = {32, 1008, 9 * MIB + 16};
    struct mmx_realtime *heap = heap_of(sizes[_i]);
    expect_one_free_block(heap, sizes[_i]);
    mmx_realtime_alloc(heap, 1);
    mmx_realtime_clear(heap);
    expect_one_free_block(heap, sizes[_i]);
    mmx_realtime_destroy(heap);
}
END_TEST

START_TEST(bad_requests_fail_and_keep_the_block) {
    expect_error(mmx_realtime_create(&(struct mmx_realtime_options){.size = SIZE_MAX}), ENOMEM);
    struct mmx_realtime *heap = mmx_realtime_create(NULL);
    struct block block = filled(mmx_realtime_realloc(heap, NULL, 100), 100);
    expect_error(mmx_realtime_alloc(heap, SIZE_MAX), ENOMEM);
    expect_error(mmx_realtime_alloc(heap, ((size_t)1 << 32) + 8), ENOMEM);
    expect_error(mmx_realtime_alloc_aligned(heap, 8, 48), EINVAL);
    expect_error(mmx_realtime_alloc_aligned(heap, 8, SIZE_MAX / 2 + 1), ENOMEM);
    expect_error(mmx_realtime_realloc(heap, block.start, MIB), ENOMEM);
    expect_error(mmx_realtime_realloc(heap, block.start, SIZE_MAX), ENOMEM);
    expect(is_intact(block));
    mmx_realtime_free(heap, NULL);
    mmx_realtime_free(heap, block.start);
    expect_one_free_block(heap, MIB);
    mmx_realtime_destroy(heap);
    mmx_realtime_destroy(NULL);
}
END_TEST

START_TEST(the_report_shows_a_heap_by_name) {
    struct mmx_realtime *heap =
        mmx_realtime_create(&(struct mmx_realtime_options){.name = "audio", .size = 64 * KIB});
    mmx_realtime_free(heap, mmx_realtime_alloc(heap, 1008));
    void *block = mmx_realtime_alloc(heap, 100);
    struct mmx_stats_account account = account_named("realtime", "audio");
    expect(account.held_bytes == 64 * KIB && account.used_bytes == 128 && account.objects == 1);
    expect(account.peak_used_bytes == 1024);
    mmx_realtime_free(heap, block);
    mmx_realtime_destroy(heap);
}
END_TEST

static void free_twice(void *heap) {
    void *block = mmx_realtime_alloc(heap, 100);
    mmx_realtime_free(heap, block);
    mmx_realtime_free(heap, block);
}

static void free_into_another(void *heap) {
    mmx_realtime_free(heap, mmx_realtime_alloc(heap_of(KIB), 100));
}

static void free_into_malloc(void *heap) {
    free(mmx_realtime_alloc(heap, 100));
}

START_TEST(bad_frees_are_refused_without_the_debug_strategy) {
    struct mmx_realtime *heap = heap_of(KIB);
    expect_abort(free_twice, heap, "already free");
    expect_abort(free_into_another, heap, "not a block of this real-time heap");
    expect_abort(free_into_malloc, heap, "invalid pointer");
}
END_TEST

START_TEST(random_calls_keep_blocks_apart_and_lose_nothing) {
    enum { SLOTS = 500 };
    static struct block live[SLOTS];
    struct random random = random_start(_i);
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_realtime_options options = {.size = _i % 2 ? 256 * KIB : 8 * MIB};
    if (_i / 2) options.backing = backing_of(&lender);
    struct mmx_realtime *heap = mmx_realtime_create(&options);
    size_t count = 0;
    for (size_t step = steps(40000); step--;) {
        struct block *block = &live[random_between(&random, 0, SLOTS - 1)];
        size_t size = random_size(&random, 16 * KIB) - 1;
        size_t align = (size_t)1 << random_between(&random, 0, step % 8 ? 4 : 12);
        expect(is_intact(*block));
        char *start = NULL;
        if (!block->start) {
            count += (start = mmx_realtime_alloc_aligned(heap, size, align)) != NULL;
            expect(is_aligned(start, align));
        } else if (step % 2) {
            mmx_realtime_free(heap, block->start);
            *block = (struct block){0};
            count--;
            continue;
        } else if ((start = mmx_realtime_realloc(heap, block->start, size))) {
            size_t kept = size < block->size ? size : block->size;
            expect(is_intact((struct block){start, kept, block->byte}));
        }
        expect(start || (_i % 2 && errno == ENOMEM));
        if (start) *block = filled(start, size);
        expect(mmx_realtime_stats(heap).live_blocks == count);
    }
    for (size_t i = 0; i < SLOTS; i++) mmx_realtime_free(heap, live[i].start);
    expect_one_free_block(heap, options.size);
    mmx_realtime_destroy(heap);
    expect(lender.out_bytes == 0);
}
END_TEST

void add_realtime_tests(TCase *tests) {
    tcase_add_loop_test(tests, all_of_the_heap_can_be_one_block, 0, 3);
    tcase_add_test(tests, bad_requests_fail_and_keep_the_block);
    tcase_add_test(tests, the_report_shows_a_heap_by_name);
    if (is_default_strategy())
        tcase_add_test(tests, bad_frees_are_refused_without_the_debug_strategy);
    tcase_add_loop_test(tests, random_calls_keep_blocks_apart_and_lose_nothing, 0, 4);
}
