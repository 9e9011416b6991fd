/* Magazines, and what becomes of them when their thread rests or exits. */
#include "strategy/dispatch.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "strategy/harness/workers.h"
#include "strategy/segregated/fast.h"
#include "support/suite.h"
#include <unistd.h>

enum { SIZE = 48, BATCH = 500, MANY = 4 * MMX_MAX_DEPTH };

static void *blocks[MANY];

static void allocate_blocks(size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) blocks[i] = heap_malloc(size);
}

static void free_blocks(size_t count) {
    for (size_t i = 0; i < count; i++) heap_free(blocks[i]);
}

static void cycle(size_t count, size_t size) {
    for (int round = 0; round < 20; round++) {
        allocate_blocks(count, size);
        free_blocks(count);
    }
}

static struct mmx_magazine *magazine_in(struct mmx_cache *cache) {
    return mmx_magazine_of(cache, mmx_class_for(SIZE, 16));
}

static size_t cached_in(struct mmx_cache *cache) {
    return (size_t)(magazine_in(cache)->top - magazine_in(cache)->bottom);
}

static void fill_cache(void *cache) {
    cycle(BATCH, SIZE);
    *(struct mmx_cache **)cache = mmx_my_cache;
}

static struct mmx_cache *filled_by_worker(size_t worker) {
    struct mmx_cache *cache;
    worker_run(worker, fill_cache, &cache);
    ck_assert_uint_gt(cached_in(cache), 0);
    return cache;
}

/* A worker runs on for a moment after its job. */
static void wait_until_resting(const struct mmx_cache *cache) {
    while (mmx_os_thread_state(cache->owner) != MMX_THREAD_RESTING) usleep(100);
}

static void repeat_until_empty(void (*action)(void), struct mmx_cache *cache) {
    for (int tries = 0; cached_in(cache); tries++) {
        ck_assert_int_lt(tries, 100);
        wait_until_resting(cache);
        action();
    }
}

static void trim(void) {
    heap_trim(0);
}

static void let_time_pass(void) {
    kernel.now_ms += mmx_settings.release_ms;
    heap_free(heap_malloc(4 * MMX_MIB));
}

static void take_slow_path(void *unused) {
    (void)unused;
    heap_free(heap_malloc(MMX_CLASS_MAX_BYTES + 1));
}

START_TEST(the_latest_block_freed_is_the_next_handed_out) {
    heap_start("");
    cycle(BATCH, SIZE);
    void *first = heap_malloc(SIZE), *second = heap_malloc(SIZE);
    heap_free(first);
    heap_free(second);
    ck_assert_ptr_eq(heap_malloc(SIZE), second);
    ck_assert_ptr_eq(heap_malloc(SIZE), first);
}
END_TEST

START_TEST(a_repeated_batch_comes_to_need_no_slow_path) {
    heap_start("");
    cycle(BATCH, SIZE);
    for (size_t i = 0; i < BATCH; i++) require(mmx_fast_allocate(mmx_my_cache, SIZE, &blocks[i]));
    for (size_t i = 0; i < BATCH; i++) require(mmx_fast_free(mmx_my_cache, blocks[i]));
    invariants_check(NULL, 0);
}
END_TEST

static void free_many(void *cache) {
    free_blocks(MANY);
    *(struct mmx_cache **)cache = mmx_my_cache;
}

START_TEST(a_thread_that_only_frees_sends_the_blocks_home) {
    heap_start("");
    allocate_blocks(MANY, SIZE);
    struct mmx_cache *consumer;
    worker_run(0, free_many, &consumer);
    ck_assert_uint_lt(cached_in(consumer), MANY / 10);
    ck_assert_uint_eq(mmx_my_cache->heap.slabs[mmx_class_for(SIZE, 16)].out_blocks,
                      cached_in(consumer) + cached_in(mmx_my_cache));
    invariants_check(NULL, 0);
}
END_TEST

/* Or a block that the program leaves unwritten would be freed the slow way. */
START_TEST(no_block_is_handed_out_marked_as_free) {
    heap_start("");
    allocate_blocks(MANY, SIZE);
    free_blocks(MANY);
    allocate_blocks(MANY, SIZE);
    for (size_t i = 0; i < MANY; i++) require(*(mmx_mark *)blocks[i] != MMX_FREE_MARK);
}
END_TEST

START_TEST(magazines_keep_within_the_cap) {
    heap_start(_i ? "MMX_CACHE_MAX=256K" : "MMX_CACHE_MAX=0");
    size_t cached_bytes = 0;
    for (size_t size = 64; size <= 1024; size += 64) cycle(BATCH / 4, size);
    for (size_t i = 0; i < mmx_classes.count; i++)
        cached_bytes += mmx_my_cache->heap.slabs[i].out_blocks * mmx_class_bytes(i);
    ck_assert_uint_le(cached_bytes, mmx_caches_capacity());
    ck_assert_uint_le(mmx_caches_capacity(), mmx_settings.cache_max_bytes);
}
END_TEST

static void cycle_medium_sizes(void *closed_classes) {
    for (int round = 0; round < 2000; round++)
        for (size_t i = mmx_classes.first_medium; i < mmx_classes.count; i++)
            cycle(1, mmx_class_bytes(i) - 32);
    size_t closed = 0;
    for (size_t i = mmx_classes.first_medium; i < mmx_classes.count; i++)
        closed += !mmx_magazine_of(mmx_my_cache, i)->bottom;
    *(size_t *)closed_classes = closed;
}

START_TEST(a_busy_thread_earns_magazines_unless_the_user_set_the_cap) {
    heap_start(_i ? "MMX_CACHE_MAX=64M" : "");
    for (size_t size = 512; size <= 1024; size += 16) cycle(3 * MMX_MIB / 2 / size, size);
    ck_assert_uint_ge(mmx_caches_capacity(), 30 * MMX_MIB); /* the shared budget is spent */
    size_t closed_classes;
    worker_run(0, cycle_medium_sizes, &closed_classes);
    ck_assert_int_eq(closed_classes > 0, _i);
    invariants_check(NULL, 0);
}
END_TEST

START_TEST(a_resting_thread_is_relieved_and_carries_on) {
    heap_start("");
    struct mmx_cache *cache = filled_by_worker(0);
    repeat_until_empty(_i ? let_time_pass : trim, cache);
    invariants_check(NULL, 0);
    ck_assert_ptr_eq(filled_by_worker(0), cache);
    invariants_check(NULL, 0);
}
END_TEST

/* The test plays the owner, stopped between finding room and using it. */
START_TEST(a_push_that_was_under_way_survives_the_relief) {
    heap_start("");
    struct mmx_cache *cache = filled_by_worker(0);
    struct mmx_magazine *magazine = magazine_in(cache);
    void *block = NULL, *other;
    ck_assert(mmx_magazine_pop(magazine, &block));
    void **top = magazine->top;
    ck_assert(mmx_magazine_has_room(magazine, top));
    repeat_until_empty(trim, cache);
    ck_assert(!mmx_magazine_pop(magazine, &other) && !mmx_magazine_has_room(magazine, top));
    mmx_magazine_push(magazine, top, block);
    invariants_check(NULL, 0);
    worker_run(0, take_slow_path, NULL);
    ck_assert_uint_eq(cached_in(cache), 0);
    invariants_check(NULL, 0);
}
END_TEST

START_TEST(a_thread_that_may_be_running_is_left_to_empty_its_own) {
    heap_start("");
    struct mmx_cache *cache = filled_by_worker(0);
    struct mmx_magazine before = *magazine_in(cache);
    kernel_refuse(SYS_clock_gettime);
    trim();
    ck_assert_mem_eq(magazine_in(cache), &before, sizeof before);
    worker_run(0, take_slow_path, NULL);
    ck_assert_uint_eq(cached_in(cache), 0);
    invariants_check(NULL, 0);
}
END_TEST

START_TEST(the_next_thread_inherits_the_cache_of_one_that_exited) {
    heap_start("");
    struct mmx_cache *cache = filled_by_worker(0);
    ck_assert_ptr_ne(filled_by_worker(1), cache);
    worker_stop(0);
    ck_assert_ptr_eq(filled_by_worker(2), cache);
}
END_TEST

/* The test plays the child of a fork that stopped the worker inside a failing pop. */
START_TEST(a_forked_child_takes_over_the_magazines_of_vanished_threads) {
    heap_start("");
    struct mmx_cache *cache = filled_by_worker(0);
    struct mmx_magazine *closed = mmx_magazine_of(cache, mmx_class_for(1000, 16));
    closed->top = (void **)-sizeof(void *); // NOLINT(performance-no-int-to-ptr)
    mmx_lock_everything();
    mmx_unlock_everything_in_child();
    ck_assert_ptr_null(closed->top);
    trim();
    ck_assert_uint_eq(mmx_held_bytes(), 0);
}
END_TEST

static void allocate_many(void *unused) {
    (void)unused;
    allocate_blocks(MANY, SIZE);
}

/* Either thread's cache may be the one that is emptied first. */
START_TEST(one_trim_leaves_nothing_whoever_freed_the_blocks) {
    heap_start("");
    struct mmx_cache *consumer;
    for (size_t i = 0; i < 2; i++) filled_by_worker(i);
    worker_run(_i, allocate_many, NULL);
    worker_run(1 - _i, free_many, &consumer);
    for (size_t i = 0; i < 2; i++) worker_stop(i);
    trim();
    ck_assert_uint_eq(mmx_held_bytes() + mmx_caches_capacity(), 0);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("cache");
    tcase_add_test(tests, the_latest_block_freed_is_the_next_handed_out);
    tcase_add_test(tests, a_repeated_batch_comes_to_need_no_slow_path);
    tcase_add_test(tests, a_thread_that_only_frees_sends_the_blocks_home);
    tcase_add_test(tests, no_block_is_handed_out_marked_as_free);
    tcase_add_loop_test(tests, magazines_keep_within_the_cap, 0, 2);
    tcase_add_loop_test(tests, a_busy_thread_earns_magazines_unless_the_user_set_the_cap, 0, 2);
    tcase_add_loop_test(tests, a_resting_thread_is_relieved_and_carries_on, 0, 2);
    tcase_add_test(tests, a_push_that_was_under_way_survives_the_relief);
    tcase_add_test(tests, a_thread_that_may_be_running_is_left_to_empty_its_own);
    tcase_add_test(tests, the_next_thread_inherits_the_cache_of_one_that_exited);
    tcase_add_test(tests, a_forked_child_takes_over_the_magazines_of_vanished_threads);
    tcase_add_loop_test(tests, one_trim_leaves_nothing_whoever_freed_the_blocks, 0, 2);
    Suite *suite = suite_create("cache");
    suite_add_tcase(suite, tests);
    return suite;
}
