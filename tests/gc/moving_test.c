/* The moving heap, one behaviour at a time. moving_shadow_test.c tries them in combination. */
#include "strategy/harness/require.h"
#include "support/child.h"
#include "support/suite.h"
#include <errno.h>
#include <mmx.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

struct node {
    struct node *next, *other;
    size_t value;
};
enum { NODE_BYTES = sizeof(struct node) + 8 };

static _Thread_local struct mmx_heap *heap;
static _Thread_local const struct mmx_heap_type *node_type, *bytes_type, *vector_type;
static _Thread_local struct mmx_heap_handle *root;

static void start(struct mmx_heap_options options) {
    static const size_t pointers[] = {offsetof(struct node, next), offsetof(struct node, other)};
    require((heap = mmx_heap_create(&options)));
    node_type = mmx_heap_define(
        heap, &(struct mmx_heap_layout){sizeof(struct node), pointers, 2, MMX_HEAP_BYTES, 7});
    bytes_type = mmx_heap_define(heap, &(struct mmx_heap_layout){0});
    vector_type = mmx_heap_define(heap, &(struct mmx_heap_layout){.elements = MMX_HEAP_POINTERS});
    root = mmx_heap_hold(heap, NULL);
    require(node_type && bytes_type && vector_type && root);
}

static void start_by_default(void) {
    start((struct mmx_heap_options){0});
}

static struct node *new_node(size_t value) {
    struct node *node = mmx_heap_alloc(heap, node_type);
    require(node);
    node->value = value;
    return node;
}

/* Puts nodes numbered from 1 on the root's list, and returns how many there was memory for. */
static size_t grow_list(size_t most) {
    size_t count = 0;
    for (struct node *node; count < most && (node = mmx_heap_alloc(heap, node_type));) {
        *node = (struct node){.next = root->object, .value = ++count};
        root->object = node;
    }
    return count;
}

static void check_list(size_t count) {
    for (const struct node *node = root->object; node; node = node->next)
        require(node->value == count--);
    require(count == 0);
}

static void make_garbage(size_t bytes) {
    for (size_t i = 0; i < bytes / NODE_BYTES; i++) new_node(i);
}

enum statm_field { MAPPED, RESIDENT };

static size_t process_bytes(enum statm_field field) {
    char line[256], *rest = line;
    FILE *file = fopen("/proc/self/statm", "re");
    require(file && fgets(line, sizeof line, file) && !fclose(file));
    size_t pages = strtoul(line, &rest, 10);
    return (field == MAPPED ? pages : strtoul(rest, NULL, 10)) * (size_t)getpagesize();
}

/* Types and allocation. */

START_TEST(allocation_bumps_a_pointer) {
    start_by_default();
    char *first = (char *)new_node(1), *second = mmx_heap_alloc_array(heap, bytes_type, 3);
    char *empty = mmx_heap_alloc(heap, vector_type), *last = (char *)new_node(2);
    ck_assert(second == first + NODE_BYTES && empty == second + 16 && last == empty + 8);
    ck_assert_uint_eq(mmx_heap_stats(heap).young_bytes, 2 * NODE_BYTES + 24);
    ck_assert_uint_eq(mmx_heap_tag(first), 7);
}
END_TEST

START_TEST(an_object_of_any_length_keeps_it) {
    static const size_t lengths[] = {0, 1, 9, 4094, 4095, 4096, 32760, 32761, 65527, 65535, 70000};
    start_by_default();
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        root->object = mmx_heap_alloc_array(heap, _i ? vector_type : bytes_type, lengths[i]);
        ck_assert_uint_eq(mmx_heap_length(root->object), lengths[i]);
        mmx_heap_collect(heap);
        ck_assert_uint_eq(mmx_heap_length(root->object), lengths[i]);
        ck_assert_uint_eq(mmx_heap_stats(heap).live_objects, 1);
    }
}
END_TEST

START_TEST(a_bad_layout_is_refused) {
    const struct mmx_heap_layout bad[] = {
        {.size = 16, .pointers = (size_t[]){4}, .pointer_count = 1},
        {.size = 16, .pointers = (size_t[]){16}, .pointer_count = 1},
        {.size = 15, .pointers = (size_t[]){8}, .pointer_count = 1},
        {.size = 16, .pointers = (size_t[]){SIZE_MAX - 7}, .pointer_count = 1},
        {.size = 16, .pointer_count = 1},
        {.size = 12, .elements = MMX_HEAP_POINTERS},
        {.size = SIZE_MAX},
        {.elements = (enum mmx_heap_elements)2},
    };
    start_by_default();
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        errno = 0;
        ck_assert_msg(!mmx_heap_define(heap, &bad[i]) && errno == EINVAL, "layout %zu", i);
    }
    ck_assert_ptr_null(mmx_heap_define(heap, NULL));
    mmx_heap_destroy(NULL);
    ck_assert_ptr_null(mmx_heap_release(heap, NULL));
}
END_TEST

START_TEST(an_absurd_length_fails) {
    start_by_default();
    grow_list(10);
    for (unsigned shift = 46; shift <= 64; shift++) {
        errno = 0;
        size_t length = shift < 64 ? (size_t)1 << shift : SIZE_MAX;
        ck_assert(!mmx_heap_alloc_array(heap, vector_type, length) && errno == ENOMEM);
    }
    make_garbage(8 * MIB);
    check_list(10);
    ck_assert_uint_lt(mmx_heap_stats(heap).held_bytes, 2 * MIB);
}
END_TEST

START_TEST(handles_come_and_go_in_any_order) {
    enum { COUNT = 1000 };
    struct mmx_heap_handle *handles[COUNT];
    start_by_default();
    for (size_t i = 0; i < COUNT; i++) handles[i] = mmx_heap_hold(heap, new_node(i));
    for (size_t i = 0; i < COUNT; i += 2) mmx_heap_release(heap, handles[i]);
    mmx_heap_collect(heap);
    ck_assert_uint_eq(mmx_heap_stats(heap).live_objects, COUNT / 2);
    for (size_t i = 1; i < COUNT; i += 2)
        require(((struct node *)mmx_heap_release(heap, handles[i]))->value == i);
}
END_TEST

START_TEST(released_handles_give_their_memory_back) {
    enum { COUNT = 20000, ONE_IN = 5000 };
    static struct mmx_heap_handle *handles[COUNT];
    start_by_default();
    mmx_heap_collect(heap);
    size_t before = mmx_stats_read().live_bytes;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) handles[i] = mmx_heap_hold(heap, new_node(i));
        for (size_t i = 0; i < COUNT; i++)
            if (i % ONE_IN) mmx_heap_release(heap, handles[i]);
        mmx_heap_collect(heap);
        ck_assert_uint_lt(mmx_stats_read().live_bytes, before + COUNT * sizeof(void *) / 2);
        for (size_t i = 0; i < COUNT; i += ONE_IN)
            require(((struct node *)mmx_heap_release(heap, handles[i]))->value == i);
    }
}
END_TEST

static void release_twice(void *unused) {
    (void)unused;
    start_by_default();
    mmx_heap_release(heap, root);
    mmx_heap_release(heap, root);
    mmx_heap_collect(heap);
}

START_TEST(a_collection_finds_a_handle_released_twice) {
    struct child child = child_run(release_twice, NULL);
    ck_assert(child_killed_by(&child, SIGABRT));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, "released twice"));
}
END_TEST

/* The generations. */

START_TEST(a_young_collection_copies_only_survivors) {
    start_by_default();
    make_garbage(64 * KIB);
    void *before = root->object = new_node(1);
    mmx_heap_collect_young(heap);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    ck_assert_ptr_ne(root->object, before);
    check_list(1);
    ck_assert(stats.old_bytes == NODE_BYTES && stats.promoted_bytes == NODE_BYTES);
    ck_assert(stats.young.count == 1 && stats.full.count == 0 && stats.young_bytes == 0);
    ck_assert_uint_eq(stats.allocated_bytes, 64 * KIB + NODE_BYTES);
}
END_TEST

START_TEST(the_barrier_finds_young_objects_in_old_and_large_ones) {
    size_t length = _i ? 3000000 : 100; /* the first is more than it will remember */
    start_by_default();
    root->object = mmx_heap_alloc_array(heap, vector_type, length);
    mmx_heap_collect_young(heap);
    struct node *node = new_node(5), **nodes = root->object;
    for (size_t i = 0; i < length; i++) mmx_heap_store(heap, &nodes[i], node);
    ck_assert_uint_lt(mmx_heap_stats(heap).held_bytes, length * 9 + 2 * MIB);
    mmx_heap_collect_young(heap);
    ck_assert(nodes[0] != node && nodes[0]->value == 5);
    for (size_t i = 0; i < length; i++) require(nodes[i] == nodes[0]);
}
END_TEST

/* The longest is more than the young generation holds. */
START_TEST(the_newest_object_needs_no_barrier) {
    static const size_t lengths[] = {10, 10000, 100000};
    start_by_default();
    root->object = mmx_heap_alloc_array(heap, bytes_type, 4 * MIB);
    mmx_heap_collect(heap); /* so that no full collection is due */
    root->object = new_node(5);
    struct node **nodes = mmx_heap_alloc_array(heap, vector_type, lengths[_i]);
    nodes[lengths[_i] - 1] = root->object;
    root->object = nodes;
    make_garbage(2 * MIB);
    nodes = root->object;
    ck_assert_uint_eq(nodes[lengths[_i] - 1]->value, 5);
}
END_TEST

START_TEST(short_lived_objects_need_no_full_collection) {
    start_by_default();
    make_garbage(64 * MIB);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    ck_assert(stats.full.count == 0 && stats.young.count > 10 && stats.held_bytes < 2 * MIB);
    ck_assert(stats.young.longest_ns > 0 && stats.young.total_ns > stats.young.longest_ns);
}
END_TEST

START_TEST(short_lived_large_objects_need_no_full_collection) {
    size_t length = _i ? MIB : 5000;
    start_by_default();
    grow_list(200000);
    mmx_heap_collect(heap);
    size_t collections = mmx_heap_stats(heap).full.count;
    for (size_t i = 0; i < 8 * MIB / length; i++) {
        require(mmx_heap_alloc_array(heap, vector_type, length));
        make_garbage(KIB);
    }
    ck_assert_uint_le(mmx_heap_stats(heap).full.count, collections + 1);
    ck_assert_uint_le(mmx_heap_stats(heap).large_bytes, 9 * MIB);
    check_list(200000);
}
END_TEST

static void *new_large(void) {
    void *large = mmx_heap_alloc_array(heap, vector_type, MMX_HEAP_LARGE_BYTES / 8);
    require(large);
    return large;
}

START_TEST(a_young_collection_keeps_just_the_large_objects_that_are_reached) {
    start_by_default();
    grow_list(1);
    mmx_heap_collect_young(heap);
    struct node *old = root->object;
    struct mmx_heap_handle *held = mmx_heap_hold(heap, new_large());
    void *large = new_large();
    mmx_heap_store(heap, held->object, large);
    mmx_heap_store(heap, &old->other, new_large());
    *(void **)new_large() = large; /* the only garbage */
    struct node *young = new_node(2);
    young->next = old;
    root->object = young;
    large = new_large();
    mmx_heap_store(heap, &((struct node *)root->object)->other, large);
    void **newest = new_large();
    *newest = mmx_heap_release(heap, held);
    mmx_heap_hold(heap, newest);
    mmx_heap_collect_young(heap);
    ck_assert_uint_eq(mmx_heap_stats(heap).full.count, 0);
    ck_assert_uint_eq(mmx_heap_stats(heap).large_bytes, 5 * (MMX_HEAP_LARGE_BYTES + 8));
}
END_TEST

START_TEST(compaction_leaves_no_holes_and_returns_the_space) {
    enum { COUNT = 2000000, ONE_IN = 100 };
    start_by_default();
    ck_assert_uint_eq(grow_list(COUNT), COUNT);
    size_t resident = process_bytes(RESIDENT), held = mmx_stats_read().held_bytes;
    size_t reserved = mmx_heap_stats(heap).reserved_bytes;
    for (struct node *kept = root->object, *next; kept; kept = next) {
        kept->value /= ONE_IN;
        next = kept;
        for (size_t i = 0; i < ONE_IN; i++) next = next->next;
        mmx_heap_store(heap, &kept->next, next);
    }
    mmx_heap_collect(heap);
    check_list(COUNT / ONE_IN);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    ck_assert_uint_eq(stats.old_bytes, COUNT / ONE_IN * NODE_BYTES);
    ck_assert_uint_lt(stats.held_bytes, stats.old_bytes / 20 * 21 + 64 * KIB);
    ck_assert_uint_lt(stats.reserved_bytes, reserved / 2);
    ck_assert_uint_lt(mmx_stats_read().held_bytes, held - 58 * MIB);
    ck_assert_uint_lt(process_bytes(RESIDENT), resident - 56 * MIB);
    ck_assert(stats.full.longest_ns > 0 && stats.full.total_ns > stats.full.longest_ns);
}
END_TEST

START_TEST(large_objects_stay_put_and_are_freed) {
    start_by_default();
    void *large = root->object = mmx_heap_alloc_array(heap, bytes_type, MMX_HEAP_LARGE_BYTES);
    for (size_t i = 0; i < 1000; i++) {
        char *garbage = mmx_heap_alloc_array(heap, bytes_type, 100 * KIB);
        require(garbage && !garbage[0] && !garbage[100 * KIB - 1]);
        garbage[0] = garbage[100 * KIB - 1] = 1;
        require(mmx_heap_stats(heap).held_bytes < 2 * MIB);
    }
    mmx_heap_collect(heap);
    ck_assert_ptr_eq(root->object, large);
    ck_assert_uint_eq(mmx_heap_stats(heap).large_bytes, MMX_HEAP_LARGE_BYTES + 8);
}
END_TEST

/* Shapes that would overflow a stack. */

static void *keep_ten_million_nodes(void *young_bytes) {
    enum { COUNT = 10000000 };
    start((struct mmx_heap_options){.young_bytes = (size_t)young_bytes});
    require(grow_list(COUNT) == COUNT);
    mmx_heap_collect(heap);
    check_list(COUNT);
    require(mmx_heap_stats(heap).live_objects == COUNT);
    mmx_heap_destroy(heap);
    return NULL;
}

/* The second time, one young collection copies them all. */
START_TEST(a_list_of_ten_million_nodes_needs_no_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    void *young_bytes = (void *)(_i ? 320 * MIB : 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, keep_ten_million_nodes, young_bytes), 0);
    pthread_join(thread, NULL);
}
END_TEST

/* Each vector lies after its items and leads to an earlier one, so the marker's stack overflows. */
START_TEST(marking_outlasts_its_stack) {
    enum { VECTORS = 20, LENGTH = 70000 };
    start_by_default();
    for (size_t i = 0; i < VECTORS; i++) {
        struct mmx_heap_handle *vector =
            mmx_heap_hold(heap, mmx_heap_alloc_array(heap, vector_type, LENGTH + 1));
        for (size_t j = 0; j < LENGTH; j++) {
            struct node *item = new_node(j);
            mmx_heap_store(heap, (void **)vector->object + j, item);
        }
        mmx_heap_store(heap, (void **)vector->object + LENGTH, root->object);
        mmx_heap_collect_young(heap);
        struct node *top = new_node(0);
        top->other = mmx_heap_release(heap, vector);
        root->object = top;
    }
    /* After the first, the stack has only the least room. */
    for (int i = 0; i < 2; i++) mmx_heap_collect(heap);
    ck_assert_uint_eq(mmx_heap_stats(heap).live_objects, VECTORS * (LENGTH + 2));
    for (struct node *top = root->object, **items; top; top = items[LENGTH]) {
        items = (struct node **)top->other;
        for (size_t j = 0; j < LENGTH; j++) require(items[j]->value == j);
    }
}
END_TEST

/* Running out. */

/* Fills the heap, which should then hold between `least_bytes` and `most_bytes` of objects. */
static void exhaust(size_t least_bytes, size_t most_bytes) {
    size_t count = grow_list(most_bytes / NODE_BYTES + 1);
    size_t collections = mmx_heap_stats(heap).full.count;
    require(errno == ENOMEM);
    require(count * NODE_BYTES >= least_bytes && count * NODE_BYTES <= most_bytes);
    require(collections < 40);
    require(!mmx_heap_alloc(heap, node_type));
    require(mmx_heap_stats(heap).full.count == collections + 1);
    errno = 0;
    require(!mmx_heap_alloc_array(heap, bytes_type, 4 * MIB) && errno == ENOMEM);
    mmx_heap_collect(heap);
    check_list(count);

    /* Garbage, however much and of whichever size, is no reason to fail. */
    struct node *last_kept = root->object;
    for (size_t i = 0; i < count - 64 * KIB / NODE_BYTES; i++) last_kept = last_kept->next;
    mmx_heap_store(heap, &last_kept->next, NULL);
    make_garbage(256 * KIB);
    root->object = NULL;
    require(mmx_heap_alloc_array(heap, bytes_type, most_bytes / 2));
    require(grow_list(count / 10 * 9) == count / 10 * 9);
    check_list(count / 10 * 9);
    mmx_heap_destroy(heap);
}

START_TEST(the_heap_stops_at_its_maximum) {
    start((struct mmx_heap_options){.max_bytes = 16 * MIB});
    exhaust(15 * MIB, 16 * MIB);
}
END_TEST

START_TEST(a_nearly_full_heap_still_has_a_young_generation) {
    enum { COUNT = 14 * MIB / NODE_BYTES };
    start((struct mmx_heap_options){.max_bytes = 16 * MIB});
    ck_assert_uint_eq(grow_list(COUNT), COUNT);
    size_t collections = mmx_heap_stats(heap).full.count;
    make_garbage(32 * MIB);
    ck_assert_uint_le(mmx_heap_stats(heap).full.count, collections + 1);
    check_list(COUNT);
}
END_TEST

START_TEST(the_heap_stops_at_the_limit_on_addresses) {
    start_by_default();
    free(malloc(MIB));
    size_t reserved = mmx_heap_stats(heap).reserved_bytes;
    rlim_t limit = process_bytes(MAPPED) - reserved + 40 * MIB;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    exhaust(34 * MIB, 64 * MIB);
}
END_TEST

/* moving_settings_test.sh sets it. What malloc has cached must give way. */
START_TEST(the_heap_stops_at_mmx_limit) {
    size_t limit = mmx_stats_read().limit_bytes;
    start_by_default();
    free(memset(malloc(limit / 2), 1, limit / 2));
    exhaust(limit / 8 * 7, limit);
}
END_TEST

START_TEST(handles_may_have_the_space_that_objects_do_not_need) {
    start_by_default();
    grow_list(100);
    void **hoard = NULL;
    for (void **block; (block = malloc(KIB)); hoard = block) *block = hoard;
    size_t count = 0;
    while (mmx_heap_hold(heap, root->object)) count++;
    require(errno == ENOMEM && count > 10000);
    mmx_heap_collect(heap);
    check_list(100);
    for (void **next; hoard; hoard = next) next = *hoard, free(hoard);
    mmx_heap_destroy(heap);
}
END_TEST

/* The garbage fills the limit, and no collection is due. */
START_TEST(handles_may_have_the_space_of_garbage) {
    start((struct mmx_heap_options){.growth_percent = 10000});
    grow_list(SIZE_MAX);
    root->object = NULL;
    void **hoard = NULL;
    for (void **block; (block = malloc(KIB)); hoard = block) *block = hoard;
    for (size_t i = 0; i < 200; i++) require(mmx_heap_hold(heap, NULL));
    for (size_t i = 0; i < 100000; i++) require(mmx_heap_hold(heap, new_node(i)));
    for (void **next; hoard; hoard = next) next = *hoard, free(hoard);
    mmx_heap_destroy(heap);
}
END_TEST

START_TEST(too_small_a_maximum_is_refused) {
    errno = 0;
    ck_assert(!mmx_heap_create(&(struct mmx_heap_options){.max_bytes = 100}) && errno == ENOMEM);
}
END_TEST

/* Living in a process. */

START_TEST(stress_collects_at_every_allocation) {
    start((struct mmx_heap_options){.collect_every = 1});
    grow_list(100);
    check_list(100);
    ck_assert_uint_eq(mmx_heap_stats(heap).full.count, 100);
    const struct node *stale = root->object;
    mmx_heap_collect_young(heap);
    ck_assert_uint_eq(stale->value, 0xdbdbdbdbdbdbdbdb);
}
END_TEST

static void forget_the_barrier(void *of_large) {
    start((struct mmx_heap_options){.collect_every = 1});
    grow_list(1);
    struct node *young = of_large ? new_large() : new_node(2);
    ((struct node *)root->object)->other = young;
    new_node(3);
}

START_TEST(stress_lets_the_newest_object_point_to_itself) {
    start((struct mmx_heap_options){.collect_every = 1});
    void **large = new_large();
    *large = large;
    for (int i = 0; i < 2; i++) new_node(1);
    ck_assert_uint_eq(mmx_heap_stats(heap).large_bytes, 0);
}
END_TEST

START_TEST(stress_finds_a_missing_barrier) {
    struct child child = child_run(forget_the_barrier, _i ? &child : NULL);
    ck_assert(child_killed_by(&child, SIGABRT));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, "was written without mmx_heap_store"));
}
END_TEST

static struct mmx_stats_account account_named(const char *name) {
    struct mmx_stats_account accounts[8];
    for (size_t i = mmx_stats_accounts(accounts, 8); i--;)
        if (!strcmp(accounts[i].name, name)) return accounts[i];
    ck_abort_msg("no account is named %s", name);
}

START_TEST(the_report_shows_the_heap_by_name) {
    size_t live_before = mmx_stats_read().live_bytes;
    start((struct mmx_heap_options){.name = "syntax"});
    grow_list(100000);
    mmx_heap_collect(heap);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    struct mmx_stats_account account = account_named("syntax");
    ck_assert_str_eq(account.family, "heap");
    ck_assert(account.held_bytes == stats.held_bytes && account.objects == 100000);
    ck_assert_uint_eq(account.used_bytes, 100000 * NODE_BYTES);
    ck_assert_uint_eq(account.collections, stats.young.count + stats.full.count);
    ck_assert_uint_eq(account.pause_ns, stats.young.total_ns + stats.full.total_ns);
    ck_assert_uint_ge(mmx_stats_read().live_bytes, live_before + stats.held_bytes);

    ck_assert_ptr_nonnull(mmx_heap_alloc_array(heap, bytes_type, MIB));
    make_garbage(KIB);
    mmx_heap_destroy(heap);
    account = account_named("syntax");
    ck_assert(account.held_bytes == 0 && account.peak_held_bytes > stats.held_bytes + MIB);
    ck_assert_uint_lt(mmx_stats_read().live_bytes, live_before + 32 * KIB);
}
END_TEST

/* MMX_STRATEGY=gc frees the blocks that it cannot reach. */
START_TEST(objects_may_own_blocks_from_malloc) {
    start_by_default();
    grow_list(1000);
    for (struct node *node = root->object; node; node = node->next)
        mmx_heap_store(heap, &node->other, strdup("owned"));
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < 20000; i++) require(memset(malloc(6 + i % 2 * KIB), 0, 6));
        mmx_heap_collect(heap);
    }
    for (struct node *node = root->object; node; node = node->next)
        require(!strcmp((char *)node->other, "owned"));
}
END_TEST

static void *churn(void *unused) {
    for (int i = 0; i < 5; i++) {
        start_by_default();
        grow_list(100000);
        make_garbage(2 * MIB);
        check_list(100000);
        mmx_heap_destroy(heap);
    }
    return unused;
}

static void go_on_in_child(void *unused) {
    (void)unused;
    make_garbage(2 * MIB);
    mmx_heap_collect(heap);
    check_list(50000);
}

START_TEST(each_thread_and_child_may_have_a_heap) {
    pthread_t threads[3];
    start_by_default();
    grow_list(50000);
    for (size_t i = 0; i < 3; i++) require(!pthread_create(&threads[i], NULL, churn, NULL));
    struct child child = child_run(go_on_in_child, NULL);
    for (size_t i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    ck_assert(child_exited_with(&child, 0));
    check_list(50000);
}
END_TEST

static TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("moving heap");
    TCase *tests = add_case(suite, "quick");
    tcase_add_test(tests, allocation_bumps_a_pointer);
    tcase_add_loop_test(tests, an_object_of_any_length_keeps_it, 0, 2);
    tcase_add_test(tests, a_bad_layout_is_refused);
    tcase_add_test(tests, an_absurd_length_fails);
    tcase_add_test(tests, handles_come_and_go_in_any_order);
    tcase_add_test(tests, a_young_collection_copies_only_survivors);
    tcase_add_loop_test(tests, the_newest_object_needs_no_barrier, 0, 3);
    tcase_add_test(tests, large_objects_stay_put_and_are_freed);
    tcase_add_test(tests, a_young_collection_keeps_just_the_large_objects_that_are_reached);
    tcase_add_test(tests, a_collection_finds_a_handle_released_twice);
    tcase_add_test(tests, too_small_a_maximum_is_refused);
    tcase_add_test(tests, stress_collects_at_every_allocation);
    tcase_add_test(tests, stress_lets_the_newest_object_point_to_itself);
    tcase_add_loop_test(tests, stress_finds_a_missing_barrier, 0, 2);
    tcase_add_test(tests, the_report_shows_the_heap_by_name);
    tcase_add_test(tests, objects_may_own_blocks_from_malloc);
    tcase_add_test(tests, each_thread_and_child_may_have_a_heap);

    tests = add_case(suite, "big");
    tcase_add_loop_test(tests, the_barrier_finds_young_objects_in_old_and_large_ones, 0, 2);
    tcase_add_test(tests, short_lived_objects_need_no_full_collection);
    tcase_add_loop_test(tests, short_lived_large_objects_need_no_full_collection, 0, 2);
    tcase_add_test(tests, released_handles_give_their_memory_back);
    tcase_add_test(tests, a_nearly_full_heap_still_has_a_young_generation);
    tcase_add_test(tests, compaction_leaves_no_holes_and_returns_the_space);
    tcase_add_loop_test(tests, a_list_of_ten_million_nodes_needs_no_stack, 0, 2);
    tcase_add_test(tests, marking_outlasts_its_stack);
    tcase_add_test(tests, the_heap_stops_at_its_maximum);
    tcase_add_test(tests, the_heap_stops_at_the_limit_on_addresses);

    if (!getenv("MMX_LIMIT")) return suite;
    tests = add_case(suite, "limit");
    tcase_add_test(tests, the_heap_stops_at_mmx_limit);
    tcase_add_test(tests, handles_may_have_the_space_of_garbage);
    tcase_add_test(tests, handles_may_have_the_space_that_objects_do_not_need);
    return suite;
}
