/* These run with MMX_LIMIT=16M. */
#include "api/allocators/common.h"

#define LIMIT_BYTES (16 * MIB)

/* Most of the limit must have been usable, and all of it must be again. */
static void expect_all_back_after(size_t count, size_t size) {
    size_t least = is_default_strategy() ? LIMIT_BYTES * 7 / 8 : LIMIT_BYTES / 4;
    expect(count * size >= least && count * size <= LIMIT_BYTES);
    void *block = malloc(LIMIT_BYTES / 2);
    expect(block);
    free(block);
}

START_TEST(a_pool_stops_at_the_limit_and_loses_nothing) {
    struct mmx_pool *pool = mmx_pool_create(&(struct mmx_pool_options){.size = 1000, .shared = _i});
    void *list = NULL;
    size_t count = 0;
    for (void **object; (object = mmx_pool_alloc(pool)); count++, list = object) *object = list;
    expect(errno == ENOMEM && mmx_pool_stats(pool).live_objects == count);
    for (void *next; list; list = next) {
        next = *(void **)list;
        mmx_pool_free(pool, list);
    }
    mmx_pool_trim(pool);
    expect_all_back_after(count, 1000);
    mmx_pool_destroy(pool);
}
END_TEST

START_TEST(a_region_stops_at_the_limit_and_loses_nothing) {
    struct mmx_region *region = mmx_region_create(NULL);
    struct block first = filled(mmx_region_alloc(region, 100), 100);
    mmx_region_route(_i ? region : NULL);
    size_t count = 0;
    while (_i ? malloc(1000) : mmx_region_alloc(region, 1000)) count++;
    mmx_region_route(NULL);
    expect(errno == ENOMEM && is_intact(first));
    mmx_region_destroy(region);
    expect_all_back_after(count, 1000);
}
END_TEST

START_TEST(nothing_is_reserved_past_the_limit) {
    struct mmx_pool_options for_pool = {.size = KIB, .capacity = 17 * KIB, .realtime = true};
    expect_error(mmx_pool_create(&for_pool), ENOMEM);
    expect_error(mmx_region_create(&(struct mmx_region_options){.size = 17 * MIB}), ENOMEM);
    struct mmx_realtime_options for_heap = {.size = 9 * MIB};
    struct mmx_realtime *heap = mmx_realtime_create(&for_heap);
    expect(heap);
    expect_error(mmx_realtime_create(&for_heap), ENOMEM);
    mmx_realtime_destroy(heap);
    expect(mmx_realtime_create(&for_heap));
}
END_TEST

void add_limit_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_pool_stops_at_the_limit_and_loses_nothing, 0, 2);
    tcase_add_loop_test(tests, a_region_stops_at_the_limit_and_loses_nothing, 0, 2);
    tcase_add_test(tests, nothing_is_reserved_past_the_limit);
}
