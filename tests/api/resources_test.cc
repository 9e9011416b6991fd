// The resources and the allocator of <mmx.hpp>.
#include <list>
#include <map>
#include <mmx.hpp>
#include <numeric>
#include <thread>
#include <vector>
extern "C" {
#include "support/suite.h"
}

namespace {
mmx_stats_account only_account() {
    mmx_stats_account account;
    ck_assert_uint_eq(mmx_stats_accounts(&account, 1), 1);
    return account;
}

template <class Exception, class Action> bool throws(Action action) {
    try {
        action();
    } catch (const Exception &) {
        return true;
    }
    return false;
}

void expect_aligned_and_apart(std::pmr::memory_resource &resource) {
    struct request {
        char *block;
        size_t size, align;
    };
    std::vector<request> requests;
    for (size_t size : {0, 1, 8, 9, 24, 1016, 1023, 1024, 1025, 70000})
        for (size_t align = 1; align <= 256; align *= 2) {
            auto *block = static_cast<char *>(resource.allocate(size, align));
            ck_assert_uint_eq(reinterpret_cast<uintptr_t>(block) % align, 0);
            memset(block, int(requests.size()), size);
            requests.push_back({block, size, align});
        }
    char byte = 0;
    for (auto [block, size, align] : requests) {
        ck_assert(std::string(block, size) == std::string(size, byte++));
        resource.deallocate(block, size, align);
    }
}

START_TEST(resources_serve_any_size_and_alignment) {
    mmx::pool_resource pools;
    mmx::region_resource region;
    expect_aligned_and_apart(pools);
    expect_aligned_and_apart(region);
    ck_assert(pools == pools && pools != region);
    ck_assert_uint_gt(pools.trim(), 0);
    region.reset();
    ck_assert_uint_eq(mmx_region_stats(region.get()).used_bytes, 0);
}
END_TEST

START_TEST(the_nodes_of_a_container_show_under_the_name) {
    std::string name = "index";
    mmx_pool_options options{};
    options.name = name.c_str();
    mmx::pool_resource pools(options);
    name = "other";
    using entry = std::pair<const int, int>;
    std::map<int, int, std::less<>, mmx::pool_allocator<entry>> map(&pools);
    std::pmr::list<int> list(&pools);
    for (int i = 0; i < 100; i++) map[i] = list.emplace_back(i);
    ck_assert(only_account().name == std::string("index"));
    ck_assert_uint_eq(only_account().objects, 200);
    auto moved = std::move(map);
    moved.clear();
    ck_assert_uint_eq(only_account().objects, 100);
}
END_TEST

START_TEST(running_out_throws) {
    mmx_region_options fixed{};
    fixed.size = 1024;
    fixed.fixed = true;
    mmx::region_resource region(fixed);
    std::vector<int, mmx::region_allocator<int>> numbers(200, 1, &region);
    ck_assert(throws<std::bad_alloc>([&] { numbers.resize(201); }));
    ck_assert_int_eq(std::accumulate(numbers.begin(), numbers.end(), 0), 200);
    ck_assert(throws<std::bad_array_new_length>(
        [&] { numbers.get_allocator().allocate(SIZE_MAX / sizeof(int) + 2); }));

    mmx_pool_options one{};
    one.capacity = 1;
    mmx::pool_resource pools(one, std::pmr::null_memory_resource());
    ck_assert(pools.allocate(8));
    ck_assert(throws<std::bad_alloc>([&] { (void)pools.allocate(8); }));
    ck_assert(throws<std::bad_alloc>([&] { (void)pools.allocate(2000); }));
}
END_TEST

START_TEST(threads_share_a_resource) {
    mmx_pool_options options{};
    options.shared = true;
    mmx::pool_resource pools(options);
    std::pmr::list<std::pmr::string> lists[2] = {std::pmr::list<std::pmr::string>(&pools),
                                                 std::pmr::list<std::pmr::string>(&pools)};
    auto fill = [&](int which) {
        for (size_t i = 0; i < 5000; i++) lists[which].emplace_back(i % 1200, 'x');
    };
    std::thread other(fill, 1);
    fill(0);
    other.join();
    ck_assert(lists[0] == lists[1]);
    for (auto &list : lists) list.clear();
    ck_assert_uint_eq(only_account().objects, 0);
}
END_TEST

// Each call lingers, so that the other thread's would overlap it.
void *allocate_alone(void *callers, size_t size) {
    auto &count = *static_cast<std::atomic<int> *>(callers);
    if (count++) abort();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    count--;
    return malloc(size);
}

START_TEST(the_pools_of_a_shared_resource_take_turns_at_its_backing) {
    std::atomic<int> callers = 0;
    mmx_pool_options options{};
    options.shared = true;
    options.backing = {allocate_alone, [](void *, void *block, size_t) { free(block); }, &callers};
    mmx::pool_resource pools(options);
    auto use_sizes_from = [&](size_t first) {
        for (size_t size = first; size < 320; size += 32) (void)pools.allocate(size);
    };
    std::thread other(use_sizes_from, 16);
    use_sizes_from(32);
    other.join();
    ck_assert_uint_eq(only_account().objects, 19);
}
END_TEST

START_TEST(new_follows_a_routed_malloc) {
    mmx::region_resource region;
    mmx_region_route(region.get());
    auto *numbers = new std::vector<int>(1000);
    mmx_region_route(nullptr);
    ck_assert_uint_ge(mmx_region_stats(region.get()).used_bytes, 4000);
    delete numbers;
}
END_TEST
} // namespace

Suite *test_suite() {
    Suite *suite = suite_create("resources");
    TCase *tests = tcase_create("resources");
    suite_add_tcase(suite, tests);
    tcase_add_test(tests, resources_serve_any_size_and_alignment);
    tcase_add_test(tests, the_nodes_of_a_container_show_under_the_name);
    tcase_add_test(tests, running_out_throws);
    tcase_add_test(tests, threads_share_a_resource);
    tcase_add_test(tests, the_pools_of_a_shared_resource_take_turns_at_its_backing);
    tcase_add_test(tests, new_follows_a_routed_malloc);
    return suite;
}
