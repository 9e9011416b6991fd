#include "api/allocators/common.h"

enum { THREADS = 4, OBJECT_BYTES = 800, BURST_MAX = 3000, MAILBOXES = 64 };

static struct mmx_pool *pool;
static char *mailboxes[MAILBOXES];
static bool is_stopping;

static void create_pool(size_t capacity) {
    pool = mmx_pool_create(
        &(struct mmx_pool_options){.size = OBJECT_BYTES, .shared = true, .capacity = capacity});
    expect(pool);
}

static void run_threads(size_t count, void *(*body)(void *), void (*meanwhile)(void)) {
    pthread_t threads[300];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    for (size_t i = 0; i < count; i++)
        expect(pthread_create(&threads[i], &attributes, body, (void *)i) == 0);
    if (meanwhile) meanwhile();
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

/* Every few objects are swapped for another thread's before they are freed. */
static void burst(size_t count) {
    struct block blocks[BURST_MAX];
    for (size_t i = 0; i < count; i++) blocks[i] = filled(mmx_pool_alloc(pool), OBJECT_BYTES);
    for (size_t i = 0; i < count; i++) {
        expect(is_intact(blocks[i]));
        char *object = blocks[i].start;
        if (i % 3 == 0)
            object = __atomic_exchange_n(&mailboxes[i % MAILBOXES], object, __ATOMIC_ACQ_REL);
        mmx_pool_free(pool, object);
    }
}

static void *churn(void *number) {
    struct random random = random_start((uintptr_t)number);
    for (size_t step = steps(400); step--;) {
        burst(random_size(&random, BURST_MAX));
        if (step % 50 == 0) mmx_pool_trim(pool);
        if (step % 7 == 0) mmx_pool_stats(pool);
    }
    return NULL;
}

static void expect_no_object_lost(void) {
    for (size_t i = 0; i < MAILBOXES; i++) mmx_pool_free(pool, mailboxes[i]);
    expect(mmx_pool_stats(pool).live_objects == 0);
}

START_TEST(threads_trade_objects) {
    size_t capacity = _i ? THREADS * BURST_MAX + MAILBOXES : 0;
    create_pool(capacity);
    run_threads(THREADS, churn, NULL);
    expect_no_object_lost();
    mmx_pool_trim(pool);
    expect(mmx_pool_stats(pool).free_objects == capacity); /* what the threads kept has gone too */
    mmx_pool_destroy(pool);
}
END_TEST

static void *hold_one_at_a_time(void *unused) {
    for (size_t step = steps(100000); step--;) {
        struct block block = filled(mmx_pool_alloc(pool), 8);
        if (step % 16 == 0) expect(mmx_pool_stats(pool).live_objects <= THREADS);
        expect(is_intact(block));
        mmx_pool_free(pool, block.start);
    }
    return unused;
}

START_TEST(the_last_free_object_is_found_wherever_it_moves) {
    create_pool(THREADS);
    run_threads(THREADS, hold_one_at_a_time, NULL);
    expect_no_object_lost();
    mmx_pool_destroy(pool);
}
END_TEST

static pthread_barrier_t all_have_started;

static void *burst_with_the_others(void *unused) {
    burst(10);
    pthread_barrier_wait(&all_have_started);
    burst(300);
    return unused;
}

START_TEST(there_may_be_more_threads_than_seats) {
    create_pool(0);
    pthread_barrier_init(&all_have_started, NULL, 300);
    run_threads(300, burst_with_the_others, NULL);
    expect_no_object_lost();
    mmx_pool_destroy(pool);
}
END_TEST

static void free_object(void *object) {
    mmx_pool_free(pool, object);
}

static pthread_key_t late_key;

static void *free_in_a_destructor(void *unused) {
    pthread_setspecific(late_key, mmx_pool_alloc(pool));
    return unused;
}

START_TEST(a_thread_leaves_its_objects_to_the_next) {
    create_pool(0);
    mmx_pool_free(pool, mmx_pool_alloc(pool));
    pthread_key_create(&late_key, free_object);
    for (int i = 0; i < 300; i++) run_threads(1, free_in_a_destructor, NULL);
    struct mmx_pool_stats stats = mmx_pool_stats(pool);
    expect(stats.live_objects == 0 && stats.free_objects < 1000);
    mmx_pool_destroy(pool);
}
END_TEST

enum { LARGE_BYTES = 100000, LARGE_OBJECTS = 100 };

static void *free_all(void *objects) {
    for (size_t i = 0; i < LARGE_OBJECTS; i++) mmx_pool_free(pool, ((void **)objects)[i]);
    return NULL;
}

START_TEST(a_thread_that_only_frees_keeps_few_large_objects) {
    pool = mmx_pool_create(&(struct mmx_pool_options){.size = LARGE_BYTES, .shared = true});
    size_t first_held_bytes = 0;
    for (int round = 0; round < 5; round++) {
        struct block blocks[LARGE_OBJECTS];
        void *objects[LARGE_OBJECTS];
        for (size_t i = 0; i < LARGE_OBJECTS; i++)
            objects[i] = (blocks[i] = filled(mmx_pool_alloc(pool), 100)).start;
        for (size_t i = 0; i < LARGE_OBJECTS; i++) expect(is_intact(blocks[i]));
        if (!round) first_held_bytes = mmx_pool_stats(pool).held_bytes;
        pthread_t thread;
        expect(pthread_create(&thread, NULL, free_all, objects) == 0);
        pthread_join(thread, NULL);
    }
    expect(mmx_pool_stats(pool).held_bytes <= first_held_bytes + 4 * MIB);
    mmx_pool_destroy(pool);
}
END_TEST

static void *churn_until_stopped(void *unused) {
    while (!__atomic_load_n(&is_stopping, __ATOMIC_RELAXED)) {
        burst(BURST_MAX);
        mmx_pool_trim(pool);
    }
    return unused;
}

static void use_in_child(void *unused) {
    (void)unused;
    burst(BURST_MAX);
    mmx_pool_trim(pool);
    mmx_pool_clear(pool);
    mmx_pool_destroy(pool);
}

static void fork_often(void) {
    for (size_t i = steps(10); i--;) {
        struct child child = child_run(use_in_child, NULL);
        expect(child_exited_with(&child, 0));
    }
    __atomic_store_n(&is_stopping, true, __ATOMIC_RELAXED);
}

START_TEST(a_child_can_use_a_pool_that_threads_were_using) {
    create_pool(_i ? 3 * BURST_MAX + MAILBOXES : 0);
    run_threads(2, churn_until_stopped, fork_often);
    expect_no_object_lost();
    mmx_pool_destroy(pool);
}
END_TEST

static void *read_the_report_until_stopped(void *unused) {
    while (!__atomic_load_n(&is_stopping, __ATOMIC_RELAXED))
        expect(account_named("pool", "").objects < 1000);
    return unused;
}

static void clear_often(void) {
    for (size_t i = steps(20000); i--;) {
        filled(mmx_pool_alloc(pool), 8);
        mmx_pool_free(pool, mmx_pool_alloc(pool));
        mmx_pool_clear(pool);
    }
    __atomic_store_n(&is_stopping, true, __ATOMIC_RELAXED);
}

START_TEST(a_report_may_be_read_while_a_pool_is_cleared) {
    create_pool(_i ? 2 : 0);
    run_threads(1, read_the_report_until_stopped, clear_often);
    mmx_pool_destroy(pool);
}
END_TEST

void add_shared_pool_tests(TCase *tests) {
    tcase_add_loop_test(tests, threads_trade_objects, 0, 2);
    tcase_add_test(tests, the_last_free_object_is_found_wherever_it_moves);
    if (is_default_strategy()) tcase_add_test(tests, there_may_be_more_threads_than_seats);
    tcase_add_loop_test(tests, a_report_may_be_read_while_a_pool_is_cleared, 0, 2);
    tcase_add_test(tests, a_thread_leaves_its_objects_to_the_next);
    tcase_add_test(tests, a_thread_that_only_frees_keeps_few_large_objects);
    tcase_add_loop_test(tests, a_child_can_use_a_pool_that_threads_were_using, 0, 2);
}
