#include "all.h"
#include <sys/wait.h>
#include <unistd.h>

static struct mmx_array *array_of(size_t item_size) {
    return mmx_array_create(&(struct mmx_array_options){.name = "list", .item_size = item_size});
}

static const size_t item_sizes[] = {1, 3, 8, 64, 65, 200};

START_TEST(behaves_as_a_plain_array) {
    enum { MOST = 300, MOST_BYTES = 2 * MOST * 200 };
    static char model[MOST_BYTES], added[MOST_BYTES];
    size_t each = item_sizes[_i], count = 0;
    struct mmx_array *array = array_of(each);
    struct random random = random_start((uint64_t)_i);
    for (size_t step = 0; step < rounds(1500); step++) {
        size_t choice = random_next(&random) % 8, at = random_between(&random, 0, count);
        size_t more = random_size(&random, MOST) - 1, from = random_between(&random, 0, count);
        if (choice < 3 && count <= MOST) {
            const char *source = choice == 0 ? NULL : added;
            for (size_t i = 0; i < more * each; i++) added[i] = (char)(source ? i + step : 0);
            if (choice == 2) {
                more = random_between(&random, 0, count - from);
                memcpy(added, model + from * each, more * each);
                source = (char *)array->items + from * each;
            }
            REQUIRE(at == count ? mmx_array_append(array, source, more)
                                : mmx_array_insert(array, at, source, more));
            memmove(model + (at + more) * each, model + at * each, (count - at) * each);
            memcpy(model + at * each, added, more * each);
            count += more;
        } else if (choice == 3) {
            more = random_between(&random, 0, count - at);
            REQUIRE(mmx_array_remove(array, at, more));
            count -= more;
            memmove(model + at * each, model + (at + more) * each, (count - at) * each);
        } else if (choice == 4) {
            REQUIRE(mmx_array_resize(array, more));
            if (more > count) memset(model + count * each, 0, (more - count) * each);
            count = more;
        } else if (choice == 5) {
            mmx_array_trim(array);
            REQUIRE(array->capacity == count || array->capacity * each <= 64);
        } else if (choice == 6) {
            REQUIRE(mmx_array_reserve(array, more) && array->capacity >= more);
        } else if (count) {
            REQUIRE(memcmp(mmx_array_pop(array), model + --count * each, each) == 0);
        }
        REQUIRE(array->count == count && array->capacity >= count);
        REQUIRE(memcmp(array->items, model, count * each) == 0);
    }
    mmx_array_destroy(array);
}

START_TEST(pushes_any_type_and_checks_indexes) {
    struct point {
        int x, y;
    };
    struct mmx_array *array = array_of(sizeof(struct point));
    FAILS_WITH(ERANGE, mmx_array_pop(array));
    REQUIRE(MMX_ARRAY_PUSH(array, struct point, {3, 4}));
    for (size_t i = 0; i < 1000; i++)
        REQUIRE(MMX_ARRAY_PUSH(array, struct point, *(struct point *)mmx_array_at(array, i)));
    REQUIRE(((struct point *)mmx_array_at(array, 1000))->y == 4);
    FAILS_WITH(ERANGE, mmx_array_at(array, 1001));
    FAILS_WITH(ERANGE, mmx_array_insert(array, 1002, NULL, 1));
    FAILS_WITH(ERANGE, mmx_array_remove(array, 1000, 2));
    FAILS_WITH(ERANGE, mmx_array_remove(array, 2, SIZE_MAX));
    for (size_t count = SIZE_MAX; count >> 50; count /= 2) {
        FAILS_WITH(ENOMEM, mmx_array_append(array, NULL, count));
        FAILS_WITH(ENOMEM, mmx_array_reserve(array, count / 2 + 1));
        FAILS_WITH(ENOMEM, mmx_array_resize(array, count));
        FAILS_WITH(ENOMEM, mmx_array_create(&(struct mmx_array_options){NULL, count, 2}));
    }
    FAILS_WITH(EINVAL, mmx_array_append(array, mmx_array_at(array, 1000), 2));
    FAILS_WITH(EINVAL, mmx_array_insert(array, 0, mmx_array_pop(array), 1));
    REQUIRE(array->count == 1000);
    mmx_array_destroy(NULL);
    REQUIRE(mmx_array_create(NULL)->item_size == 1);
}

START_TEST(doubles_and_then_grows_more_gently) {
    struct mmx_array *array = mmx_array_create(NULL);
    for (size_t was; (was = array->capacity) < 100 * MIB;) {
        REQUIRE(mmx_array_reserve(array, was + 1));
        ck_assert_uint_eq(array->capacity - was, was < MIB        ? was
                                                 : was < 16 * MIB ? was / 2
                                                                  : was / 4);
    }
}

START_TEST(shows_in_the_report_after_it_is_gone) {
    struct mmx_array *array = array_of(sizeof(int));
    for (int i = 0; i < 1000; i++) MMX_ARRAY_PUSH(array, int, i);
    mmx_array_clear(array);
    MMX_ARRAY_PUSH(array, int, 1);
    struct mmx_array_stats stats = mmx_array_stats(array);
    struct mmx_stats_account account = account_of("array", "list");
    REQUIRE(account.objects == 1 && account.used_bytes == 4 && stats.used_bytes == 4);
    REQUIRE(account.held_bytes == stats.held_bytes && stats.held_bytes > 4096);
    mmx_array_destroy(array);
    account = account_of("array", "list");
    REQUIRE(!account.held_bytes && account.peak_objects == 1000);
}

static void *use_own_arrays(void *unused) {
    for (int round = 0; round < 2000; round++) {
        struct mmx_array *array = array_of(sizeof(int));
        for (int i = 0; i < 40; i++) REQUIRE(MMX_ARRAY_PUSH(array, int, i));
        pid_t child = round % 200 ? -1 : fork();
        mmx_array_destroy(array);
        if (child == 0) _exit(!array_of(1));
        int status;
        REQUIRE(child < 0 || (waitpid(child, &status, 0) == child && status == 0));
    }
    return unused;
}

START_TEST(threads_that_fork_share_a_name) {
    on_threads(3, use_own_arrays, NULL);
    struct mmx_stats_account account = account_of("array", "list");
    REQUIRE(!account.held_bytes && !account.objects && account.peak_objects >= 40);
}

START_TEST(fills_the_limit_and_stays_whole) {
    struct mmx_stats heap = mmx_stats_read();
    struct mmx_array *array = array_of(sizeof(size_t));
    size_t count = 0;
    errno = 0;
    for (; MMX_ARRAY_PUSH(array, size_t, count); count++) REQUIRE(!errno);
    REQUIRE(errno == ENOMEM && count * sizeof count > heap.limit_bytes / 10 * 9);
    FAILS_WITH(ENOMEM, mmx_array_insert(array, 0, NULL, MIB));
    void *hoard = exhaust_memory();
    FAILS_WITH(ENOMEM, array_of(1));
    restore_memory(hoard);
    REQUIRE(array->count == count);
    for (size_t i = 0; i < count; i++) REQUIRE(((size_t *)array->items)[i] == i);
}

static struct mmx_array *destroyed_array(void) {
    struct mmx_array *array = mmx_array_create(NULL);
    mmx_array_destroy(array);
    return array;
}

static void push_wrong_type(void *unused) {
    (void)unused;
    MMX_ARRAY_PUSH(array_of(2), int, 1);
}

static void push_to_destroyed(void *unused) {
    (void)unused;
    MMX_ARRAY_PUSH(destroyed_array(), char, 1);
}

static void read_destroyed(void *unused) {
    (void)unused;
    mmx_array_at(destroyed_array(), 0);
}

static void free_items(void *unused) {
    (void)unused;
    free(mmx_array_create(&(struct mmx_array_options){.capacity = 1000})->items);
}

static void destroy_store(void *unused) {
    (void)unused;
    mmx_array_destroy((struct mmx_array *)mmx_store_create(NULL));
}

static const struct misuse misuses[] = {
    {push_wrong_type, "the type's size is not that of the array's items"},
    {push_to_destroyed, "use after free"},
    {read_destroyed, "use after free"},
    {free_items, "mismatched mmx_array_create and free"},
    {destroy_store, "mismatched mmx_store_create and mmx_array_destroy"},
};

START_TEST(debug_names_misuse_of_arrays) {
    expect_abort(misuses[_i]);
}

void add_array_tests(struct cases cases) {
    tcase_add_loop_test(cases.anywhere, behaves_as_a_plain_array, 0, COUNT(item_sizes));
    tcase_add_test(cases.anywhere, pushes_any_type_and_checks_indexes);
    tcase_add_test(cases.anywhere, shows_in_the_report_after_it_is_gone);
    tcase_add_test(cases.heavy, doubles_and_then_grows_more_gently);
    tcase_add_test(cases.heavy, threads_that_fork_share_a_name);
    tcase_add_test(cases.under_limit, fills_the_limit_and_stays_whole);
    tcase_add_loop_test(cases.under_debug, debug_names_misuse_of_arrays, 0, COUNT(misuses));
}
