#include "all.h"

struct block {
    uint64_t link;
    size_t size; /* rounded */
    char filling;
};

static void expect_filled(const struct mmx_store *store, struct block block, size_t kept) {
    const char *bytes = mmx_store_at(store, block.link, block.size);
    REQUIRE(mmx_store_size(store, block.link) == block.size);
    REQUIRE(mmx_store_link(store, bytes) == block.link && (uintptr_t)bytes % 16 == 0);
    for (size_t i = 0; i < block.size; i++) REQUIRE(bytes[i] == (i < kept ? block.filling : 0));
}

static struct mmx_store *reopened(struct mmx_store *store) {
    size_t size;
    unsigned char *bytes = saved_bytes(store, &size);
    struct mmx_store *copy = mmx_store_open(file_holding(bytes, size), NULL, NULL);
    free(bytes);
    REQUIRE(copy && mmx_store_root(copy) == mmx_store_root(store));
    mmx_store_destroy(store);
    return copy;
}

START_TEST(blocks_survive_any_history) {
    struct block blocks[200] = {0};
    struct mmx_store *store = mmx_store_create(NULL);
    struct random random = random_start((uint64_t)_i);
    size_t used_bytes = 0, objects = 0, most_used_bytes = 0;
    for (size_t step = 1; step <= rounds(4000); step++) {
        struct block *block = &blocks[random_next(&random) % COUNT(blocks)], was = *block;
        bool was_root = was.link && mmx_store_root(store) == was.link;
        expect_filled(store, was, was.size);
        if (random_next(&random) % (_i == 2 ? 16 : 2) == 0) {
            REQUIRE(mmx_store_free(store, was.link) && !mmx_store_size(store, was.link));
            *block = (struct block){0};
        } else {
            size_t size = (_i == 2 ? was.size : 0) + random_size(&random, _i == 1 ? 20000 : 300);
            block->link = mmx_store_realloc(store, was.link, size);
            block->size = (size + 15) / 16 * 16;
            expect_filled(store, *block, was.size);
            block->filling = (char)(step | 1);
            memset(mmx_store_at(store, block->link, block->size), block->filling, block->size);
        }
        REQUIRE(!was_root || mmx_store_root(store) == block->link);
        if (step % 50 == 0) REQUIRE(mmx_store_set_root(store, block->link));
        if (step % 700 == 0) mmx_store_trim(store);
        if (step % 1900 == 0) store = reopened(store);
        used_bytes += block->size - was.size;
        objects += (size_t)(!was.link - !block->link);
        if (used_bytes > most_used_bytes) most_used_bytes = used_bytes;
        struct mmx_store_stats stats = mmx_store_stats(store);
        REQUIRE(stats.used_bytes == used_bytes && stats.objects == objects);
        REQUIRE(stats.file_bytes < 2 * most_used_bytes + 65536);
    }
}

START_TEST(freed_neighbours_make_room_for_a_larger_block) {
    struct mmx_store *store = mmx_store_create(&(struct mmx_store_options){.name = "shop"});
    uint64_t links[1000];
    for (size_t i = 0; i < COUNT(links); i++) links[i] = mmx_store_alloc(store, 48);
    for (size_t i = 0; i + 1 < COUNT(links); i++) mmx_store_free(store, links[i]);
    ck_assert_uint_eq(mmx_store_alloc(store, 999 * 48), links[0]);
    ck_assert_uint_eq(mmx_store_realloc(store, links[999], MIB), links[999]);
    mmx_store_free(store, links[999]);
    mmx_store_trim(store);
    struct mmx_stats_account account = account_of("store", "shop");
    REQUIRE(account.objects == 1 && account.held_bytes < 60000);
    mmx_store_destroy(store);
    account = account_of("store", "shop");
    REQUIRE(account.peak_objects == 1000 && account.peak_used_bytes == MIB + 999 * 48);
    REQUIRE(!account.held_bytes);
}

START_TEST(blocks_that_grow_by_small_steps_seldom_move) {
    struct mmx_store *store = mmx_store_create(NULL);
    uint64_t lists[3] = {0};
    size_t steps = 5000, copied_bytes = 0, entry_bytes = (size_t[]){0, 16, 200}[_i];
    for (size_t size = 16; size <= 16 * steps; size += 16) {
        for (size_t i = 0; i < COUNT(lists); i++) {
            uint64_t link = mmx_store_realloc(store, lists[i], size);
            REQUIRE(mmx_store_size(store, link) == size);
            copied_bytes += link == lists[i] ? 0 : size;
            lists[i] = link;
        }
        REQUIRE(!entry_bytes || mmx_store_alloc(store, entry_bytes));
    }
    struct mmx_store_stats stats = mmx_store_stats(store);
    ck_assert_uint_lt(copied_bytes, 20 * stats.used_bytes);
    ck_assert_uint_lt(stats.file_bytes, 3 * stats.used_bytes);
}

START_TEST(growing_and_shrinking_by_turns_costs_no_memory) {
    struct mmx_store *store = mmx_store_create(NULL);
    uint64_t link = mmx_store_alloc(store, 64), neighbour = mmx_store_alloc(store, 16);
    for (size_t i = 0; i < 10000; i++)
        REQUIRE(mmx_store_realloc(store, link, i % 2 ? 64 : 16) == link);
    ck_assert_uint_lt(mmx_store_stats(store).held_bytes, 10000);
    REQUIRE(mmx_store_alloc(store, 16) > neighbour);
}

START_TEST(an_empty_store_reopens) {
    struct mmx_store *store = reopened(mmx_store_create(NULL));
    REQUIRE(!mmx_store_root(store) && !mmx_store_at(store, 0, 1) && mmx_store_free(store, 0));
    for (size_t size = SIZE_MAX; size >> 47; size /= 2) {
        FAILS_WITH(ENOMEM, mmx_store_alloc(store, size));
        FAILS_WITH(ENOMEM, mmx_store_create(&(struct mmx_store_options){.capacity = size}));
    }
    REQUIRE(mmx_store_size(store, mmx_store_alloc(store, 0)) == 16);
    mmx_store_destroy(NULL);
}

START_TEST(a_capacity_keeps_the_store_in_place) {
    struct mmx_store *store = mmx_store_create(&(struct mmx_store_options){.capacity = MIB});
    size_t held_bytes = mmx_store_stats(store).held_bytes;
    for (size_t i = 0; i < MIB / 64; i++) REQUIRE(mmx_store_alloc(store, 64));
    ck_assert_uint_eq(mmx_store_stats(store).held_bytes, held_bytes);
}

START_TEST(bad_links_lead_nowhere) {
    struct mmx_store *store = mmx_store_create(NULL);
    uint64_t freed = mmx_store_alloc(store, 16), link = mmx_store_alloc(store, 32);
    mmx_store_free(store, freed);
    const uint64_t bad[] = {link + 1, link + 32, 1ULL << 40, -16ULL, freed, link + 16, 16};
    for (size_t i = 0; i < COUNT(bad); i++) {
        if (i < 4) FAILS_WITH(ERANGE, mmx_store_at(store, bad[i], 1));
        FAILS_WITH(EINVAL, mmx_store_free(store, bad[i]));
        FAILS_WITH(EINVAL, mmx_store_realloc(store, bad[i], 1));
        FAILS_WITH(EINVAL, mmx_store_set_root(store, bad[i]));
        REQUIRE(!mmx_store_size(store, bad[i]));
    }
    FAILS_WITH(ERANGE, mmx_store_at(store, link, 33));
    FAILS_WITH(ERANGE, mmx_store_at(store, link, SIZE_MAX));
    REQUIRE(!mmx_store_link(store, &link) && mmx_store_stats(store).objects == 1);
}

START_TEST(a_full_store_stays_whole_and_reuses_its_space) {
    struct mmx_store *store = mmx_store_create(NULL);
    struct block first = {mmx_store_alloc(store, 1008), 1008, 'a'};
    memset(mmx_store_at(store, first.link, first.size), first.filling, first.size);
    uint64_t second = mmx_store_alloc(store, 4096), third = mmx_store_alloc(store, 4096);
    size_t size;
    unsigned char *bytes = saved_bytes(store, &size);
    const char *path = file_holding(bytes, size);
    while (mmx_store_alloc(store, 4096)) continue;
    REQUIRE(errno == ENOMEM);
    void *hoard = exhaust_memory();
    FAILS_WITH(ENOMEM, mmx_store_realloc(store, first.link, MIB));
    enum mmx_store_refusal refusal;
    FAILS_WITH(ENOMEM, mmx_store_open(path, NULL, &refusal));
    REQUIRE(refusal == MMX_STORE_NO_MEMORY);
    REQUIRE(mmx_store_free(store, second) && mmx_store_free(store, third));
    REQUIRE(mmx_store_alloc(store, 8192) == second);
    restore_memory(hoard);
    expect_filled(store, first, first.size);
}

static struct mmx_store *shop;

static uint64_t new_block(void) {
    shop = mmx_store_create(&(struct mmx_store_options){.name = "shop"});
    uint64_t link = mmx_store_alloc(shop, 32);
    mmx_store_alloc(shop, 32);
    return link;
}

static void free_twice(void *unused) {
    (void)unused;
    uint64_t link = new_block();
    mmx_store_free(shop, link);
    mmx_store_free(shop, link);
}

static void follow_freed(void *unused) {
    (void)unused;
    uint64_t link = new_block();
    mmx_store_free(shop, link);
    mmx_store_at(shop, link, 1);
}

static void overrun(void *unused) {
    (void)unused;
    uint64_t link = new_block();
    mmx_store_at(shop, link, 33);
}

static void follow_into_destroyed(void *unused) {
    (void)unused;
    uint64_t link = new_block();
    mmx_store_destroy(shop);
    mmx_store_at(shop, link, 1);
}

static void free_block(void *unused) {
    (void)unused;
    uint64_t link = new_block();
    free(mmx_store_at(shop, link, 1));
}

static const struct misuse misuses[] = {
    {free_twice, "link 64 was freed, or is not of store 'shop'"},
    {follow_freed, "link 64 was freed, or is not of store 'shop'"},
    {overrun, "link 64 names a smaller block in store 'shop'"},
    {follow_into_destroyed, "use after free"},
    {free_block, "mismatched mmx_store_create and free"},
};

START_TEST(debug_names_misuse_of_stores) {
    expect_abort(misuses[_i]);
}

void add_store_tests(struct cases cases) {
    tcase_add_loop_test(cases.anywhere, blocks_survive_any_history, 0, 3);
    tcase_add_test(cases.anywhere, freed_neighbours_make_room_for_a_larger_block);
    tcase_add_loop_test(cases.heavy, blocks_that_grow_by_small_steps_seldom_move, 0, 3);
    tcase_add_test(cases.heavy, growing_and_shrinking_by_turns_costs_no_memory);
    tcase_add_test(cases.anywhere, an_empty_store_reopens);
    tcase_add_test(cases.anywhere, a_capacity_keeps_the_store_in_place);
    tcase_add_test(cases.heavy, bad_links_lead_nowhere);
    tcase_add_test(cases.under_limit, a_full_store_stays_whole_and_reuses_its_space);
    tcase_add_loop_test(cases.under_debug, debug_names_misuse_of_stores, 0, COUNT(misuses));
}
