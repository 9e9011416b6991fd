/* <mmx/gc.h> and <mmx/leaks.h> in one thread. A stale word may keep any one block alive, so the
 * tests demand that every live block survives, but only that most garbage goes. */
#include "base/compiler.h"
#include "support/child.h"
#include "support/random.h"
#include "support/suite.h"
#include <errno.h>
#include <mmx.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MANY = 1000, MOST = 900 };

struct node {
    struct node *next;
    size_t value;
};

static void *checked(void *block) {
    if (!block) ck_abort_msg("out of memory");
    return block;
}

static size_t finalized;

static void count(void *block, void *context) {
    (void)block, (void)context;
    finalized++;
}

static void *counted(size_t size) {
    void *block = checked(mmx_gc_alloc(size));
    if (!mmx_gc_set_finalizer(block, count, NULL)) ck_abort_msg("no finalizer");
    return block;
}

static MMX_NOINLINE void fill(void **table, size_t size, size_t offset) {
    for (size_t i = 0; i < MANY; i++) table[i] = (char *)counted(size) + offset;
}

static size_t collect(void) {
    ck_assert(mmx_gc_collect());
    return finalized;
}

/* Whatever was wrongly freed is overwritten. */
static void collect_and_reuse(size_t size) {
    collect();
    for (size_t bytes = 0; bytes < 8 * MMX_MIB; bytes += size)
        memset(checked(mmx_gc_alloc(size)), 0xff, size);
}

START_TEST(garbage_stays_within_bounds) {
    static const size_t sizes[] = {0, 24, 1000, 20000, 100000, 3 * MMX_MIB};
    size_t size = sizes[_i];
    for (size_t bytes = 0; bytes < 100 * MMX_MIB; bytes += size + 64) {
        char *block = checked(mmx_gc_alloc(size));
        if ((uintptr_t)block % 16 || (size && (block[0] || block[size - 1])))
            ck_abort_msg("a block is misaligned or dirty");
        if (size) block[0] = block[size - 1] = 1;
        checked(mmx_gc_alloc_leaf(size));
    }
    struct mmx_gc_stats stats = mmx_gc_stats();
    ck_assert_uint_gt(stats.collections, 4);
    ck_assert_uint_lt(stats.held_bytes, 40 * MMX_MIB);
    ck_assert_uint_eq(stats.allocated_bytes, stats.collected_bytes + stats.used_bytes);
    ck_assert(stats.last_pause_ns && stats.last_pause_ns <= stats.longest_pause_ns);
    ck_assert_uint_lt(stats.longest_pause_ns, stats.pause_ns);
}
END_TEST

START_TEST(a_list_of_ten_million_nodes_survives) {
    enum { LENGTH = 10000000 };
    struct node *list = NULL;
    for (size_t i = 0; i < LENGTH; i++) {
        struct node *node = checked(mmx_gc_alloc(sizeof *node));
        *node = (struct node){list, i};
        list = node;
    }
    collect_and_reuse(sizeof *list);
    ck_assert_uint_ge(mmx_gc_stats().live_bytes, LENGTH * sizeof *list);
    size_t left = LENGTH;
    while (list && list->value == --left) list = list->next;
    ck_assert(!list && !left);
}
END_TEST

/* With the link last, each chunk's items wait on the mark stack while the next chunk is scanned. */
START_TEST(a_chunked_stack_survives_through_its_top) {
    enum { ITEMS = 70000, PER_CHUNK = 100 };
    struct chunk {
        struct node *items[PER_CHUNK];
        struct node **below;
    };
    struct node **top = NULL; /* at the latest item */
    for (size_t i = 0; i < ITEMS; i++) {
        if (i % PER_CHUNK) {
            top++;
        } else {
            struct chunk *chunk = checked(mmx_gc_alloc(sizeof *chunk));
            chunk->below = top;
            top = chunk->items;
        }
        *top = checked(mmx_gc_alloc(sizeof **top));
        (*top)->value = i;
    }
    collect_and_reuse(sizeof **top);
    collect_and_reuse(sizeof(struct chunk));
    for (size_t i = ITEMS; i--; top = i % PER_CHUNK ? top - 1 : ((struct chunk *)top)->below)
        if ((*top)->value != i) ck_abort_msg("item %zu was lost", i);
    ck_assert_ptr_null(top);
}
END_TEST

enum place { STATIC, LOCAL, THREAD, MAPPED, SEALED, SHARED, FILED, MALLOC, COLLECTED, PLACES };

static void **map_table(int flags, int file) {
    void **table = mmap(NULL, 64 * MMX_MIB, PROT_READ | PROT_WRITE, flags, file, 0);
    ck_assert(table != MAP_FAILED);
    return table;
}

/* The file is far shorter than its mapping, so that reading all of that would raise SIGBUS. */
static void **map_file(void) {
    FILE *file = checked(tmpfile());
    ck_assert_int_eq(ftruncate(fileno(file), MANY * sizeof(void *)), 0);
    return map_table(MAP_SHARED, fileno(file));
}

START_TEST(pointers_count_wherever_they_are_kept) {
    static void *in_data[MANY];
    static __thread void *in_thread[MANY];
    void *on_stack[MANY];
    void **volatile table = _i == STATIC      ? in_data
                            : _i == LOCAL     ? on_stack
                            : _i == THREAD    ? in_thread
                            : _i == SHARED    ? map_table(MAP_SHARED | MAP_ANONYMOUS, -1)
                            : _i == FILED     ? map_file()
                            : _i == MALLOC    ? checked(malloc(sizeof on_stack))
                            : _i == COLLECTED ? checked(mmx_gc_alloc(64 * MMX_MIB))
                                              : map_table(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    fill(table, 48, 47);
    if (_i == SEALED) ck_assert_int_eq(mprotect(table, 64 * MMX_MIB, PROT_READ), 0);
    if (_i == SHARED || _i == FILED) ck_assert_int_eq(madvise(table, MMX_MIB, MADV_DONTNEED), 0);
    ck_assert_uint_eq(collect(), 0);
    if (_i == SEALED) ck_assert_int_eq(mprotect(table, MMX_MIB, PROT_READ | PROT_WRITE), 0);
    memset(table, 0, sizeof on_stack);
    ck_assert_uint_ge(collect(), MOST);

    struct rusage usage; /* untouched pages stay so */
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    ck_assert_int_lt(usage.ru_minflt, 8000);
}
END_TEST

START_TEST(sealed_static_data_still_counts) {
    enum { LARGEST_PAGE = 64 * MMX_KIB };
    static char data[2 * LARGEST_PAGE] = {1};
    void **table = (void **)(data + -(uintptr_t)data % LARGEST_PAGE);
    fill(table, 16, 0);
    ck_assert_int_eq(mprotect(table, LARGEST_PAGE, PROT_READ), 0);
    ck_assert_uint_eq(collect(), 0);
}
END_TEST

START_TEST(a_protected_page_in_a_block_is_passed_over) {
    size_t page = (size_t)getpagesize();
    char *volatile block = checked(aligned_alloc(page, 2 * page + MANY * sizeof(void *)));
    fill((void **)(block + 2 * page), 16, 0);
    block[page] = 1;
    ck_assert_int_eq(mprotect(block + page, page, PROT_NONE), 0);
    ck_assert_uint_eq(collect(), 0);
}
END_TEST

START_TEST(leaves_and_freed_blocks_keep_nothing) {
    void **volatile leaf = checked(mmx_gc_alloc_leaf(MANY * sizeof *leaf));
    fill(leaf, 16, 0);
    ck_assert_uint_ge(collect(), MOST);
    void **freed = checked(malloc(MANY * sizeof *freed));
    fill(freed, 16, 0);
    free(freed);
    ck_assert_uint_ge(collect(), MANY + MOST);
}
END_TEST

START_TEST(roots_and_ranges_keep_blocks_until_removed) {
    mmx_gc_configure(&(struct mmx_gc_options){.ignores_malloc = true});
    void **table = checked(malloc(MANY * sizeof *table));
    ck_assert(mmx_gc_add_range(table, 1) && mmx_gc_add_range(table, MANY * sizeof *table));
    fill(table, 32, 8);
    ck_assert_uint_eq(collect(), 0);

    for (size_t i = 0; i < 2 * MANY; i++) ck_assert(mmx_gc_add_root(table[i / 2]));
    ck_assert(mmx_gc_remove_range(table));
    ck_assert(!mmx_gc_remove_range(table) && errno == ENOENT);
    for (size_t i = 0; i < MANY; i++) ck_assert(mmx_gc_remove_root(table[i]));
    ck_assert_uint_eq(collect(), 0);

    for (size_t i = 0; i < MANY; i++) ck_assert(mmx_gc_remove_root(table[i]));
    ck_assert(!mmx_gc_remove_root(table[0]) && errno == ENOENT);
    ck_assert_uint_ge(collect(), MOST);
    ck_assert(!mmx_gc_add_range(table, SIZE_MAX) && errno == EINVAL);
}
END_TEST

static struct node *revived;

static void check_and_revive(void *block, void *context) {
    struct node *node = block;
    if (finalized++ % 100 == 0) collect_and_reuse(sizeof *node);
    ck_assert(node->next->next == node && node->next->value == node->value);
    ck_assert_uint_eq(*(size_t *)context, node->value);
    revived = node;
}

static MMX_NOINLINE void make_cycles(void) {
    for (size_t i = 0; i < MANY; i++) {
        struct node *one = checked(mmx_gc_alloc(sizeof *one));
        struct node *other = checked(mmx_gc_alloc(sizeof *other));
        size_t *context = checked(mmx_gc_alloc(sizeof *one));
        *one = (struct node){other, *context = i};
        *other = (struct node){one, i};
        ck_assert(mmx_gc_set_finalizer(one, check_and_revive, context));
    }
}

START_TEST(a_finalizer_runs_once_and_finds_everything_intact) {
    make_cycles();
    ck_assert_uint_ge(collect(), MOST);
    collect_and_reuse(sizeof *revived);
    ck_assert_ptr_eq(revived->next->next, revived);
    revived = NULL;
    ck_assert_uint_le(collect(), MANY);
}
END_TEST

START_TEST(finalizers_can_be_deferred_moved_and_cancelled) {
    static void *table[MANY];
    mmx_gc_configure(&(struct mmx_gc_options){.defers_finalizers = true});
    fill(table, 16, 0);
    for (size_t i = 0; i < MANY; i++)
        i % 2 ? mmx_gc_free(table[i]) : (void)mmx_gc_set_finalizer(table[i], NULL, NULL);
    fill(table, 16, 0);
    for (size_t i = 0; i < MANY; i++) table[i] = checked(mmx_gc_realloc(table[i], 500));
    collect();
    ck_assert_uint_eq(mmx_gc_run_finalizers(), 0);
    memset(table, 0, sizeof table);
    ck_assert_uint_eq(collect() + collect(), 0);
    size_t ran = mmx_gc_run_finalizers();
    ck_assert(ran == finalized && ran >= MOST && ran <= MANY);
}
END_TEST

START_TEST(disabling_nests) {
    mmx_gc_enable(); /* one too many is ignored */
    mmx_gc_disable();
    mmx_gc_disable();
    mmx_gc_enable();
    for (size_t i = 0; i < 1000; i++) checked(mmx_gc_alloc_leaf(20000));
    ck_assert(!mmx_gc_collect() && errno == EBUSY);
    ck_assert_uint_eq(mmx_gc_stats().collections, 0);
    mmx_gc_enable();
    checked(mmx_gc_alloc(100000));
    ck_assert_uint_eq(mmx_gc_stats().collections, 1);
}
END_TEST

START_TEST(realloc_keeps_contents_and_adds_zeros) {
    struct random random = random_start(0);
    unsigned char *block = NULL;
    for (size_t round = 0, size = 0; round < 2000; round++) {
        size_t next = round % 2 ? random_size(&random, 300000) : size + random_size(&random, 5000);
        block = checked(mmx_gc_realloc(block, next));
        for (size_t i = 0; i < next; i++)
            if (block[i] != (i < size ? 7 : 0)) ck_abort_msg("byte %zu, %zu to %zu", i, size, next);
        memset(block, 7, size = next);
    }
    ck_assert(!mmx_gc_realloc(block, SIZE_MAX - 1 - finalized) && errno == ENOMEM && *block == 7);
}
END_TEST

static size_t mapped_bytes(void) {
    char line[64] = "";
    FILE *statm = checked(fopen("/proc/self/statm", "r"));
    checked(fgets(line, sizeof line, statm));
    fclose(statm);
    return strtoul(line, NULL, 10) * (size_t)getpagesize();
}

START_TEST(running_out_collects_once_more_and_then_fails_intact) {
    size_t size = _i ? 100000 : 2000, count = 0;
    mmx_gc_configure(&(struct mmx_gc_options){.min_growth_bytes = SIZE_MAX});
    rlim_t limit = mapped_bytes() + 32 * MMX_MIB;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    for (size_t bytes = 0; bytes < 100 * MMX_MIB; bytes += size) checked(mmx_gc_alloc(size));
    ck_assert_uint_ge(mmx_gc_stats().collections, 3);

    static struct node *nodes[20000];
    for (; (nodes[count] = mmx_gc_alloc(size)); count++) nodes[count]->value = count;
    int error = errno;
    size_t before = mmx_gc_stats().collections, intact = 0;
    bool fails_again = !mmx_gc_alloc(size);
    size_t collections = mmx_gc_stats().collections - before;
    for (; intact < count && nodes[intact]->value == intact; intact++) nodes[intact] = NULL;
    checked(mmx_gc_alloc(size));
    ck_assert(error == ENOMEM && fails_again && collections == 1);
    ck_assert(intact == count && count * size > 16 * MMX_MIB);
}
END_TEST

/* Each node knows what its neighbours should hold. */
START_TEST(a_random_graph_stays_whole) {
    enum { ROOTS = 500, EDGES = 3 };
    static struct vertex {
        size_t name, names[EDGES];
        struct vertex *edges[EDGES];
    } * roots[ROOTS];
    struct random random = random_start(0);
    mmx_gc_configure(&(struct mmx_gc_options){.growth_percent = 10, .min_growth_bytes = 100000});
    for (size_t name = 1; name < 100000; name++) {
        struct vertex **root = &roots[random_between(&random, 0, ROOTS - 1)];
        struct vertex *fresh =
            checked(mmx_gc_alloc(sizeof *fresh + random_size(&random, name % 99 ? 600 : 99999)));
        size_t edge = name % EDGES;
        for (struct vertex *at = *root; at && at->edges[edge]; at = at->edges[edge]) {
            if (at->edges[edge]->name != at->names[edge]) ck_abort_msg("a vertex was lost");
            if (random_next(&random) % 8) continue;
            at->edges[edge] = fresh;
            at->names[edge] = name;
            break;
        }
        fresh->name = name;
        if ((fresh->edges[edge] = *root)) fresh->names[edge] = (*root)->name;
        *root = name % 16 ? fresh : NULL;
    }
    ck_assert_uint_gt(mmx_gc_stats().collections, 50);
}
END_TEST

static void misuse(void *how) {
    char *block = mmx_gc_alloc(40);
    if (!strcmp(how, "free")) free(block);
    if (!strcmp(how, "interior")) mmx_gc_free(block + 16);
    if (!strcmp(how, "malloc")) mmx_gc_free(malloc(40));
    mmx_gc_free(block);
    mmx_gc_free(block);
}

START_TEST(misuse_is_named) {
    static const char *const cases[][2] = {{"twice", "already free"},
                                           {"free", "mmx: free("},
                                           {"interior", "not the start of a block"},
                                           {"malloc", "mmx: mmx_gc_free("}};
    struct child child = child_run(misuse, (void *)cases[_i][0]);
    ck_assert_msg(child_killed_by(&child, SIGABRT) && strstr(child.stderr_text, cases[_i][1]), "%s",
                  child.stderr_text);
}
END_TEST

START_TEST(it_shows_in_the_report) {
    struct mmx_stats_account accounts[4];
    mmx_gc_configure(&(struct mmx_gc_options){.name = "objects"});
    struct mmx_stats before = mmx_stats_read();
    void *volatile block = checked(mmx_gc_alloc(MMX_MIB));
    struct mmx_stats after = mmx_stats_read();
    ck_assert_uint_eq(after.live_bytes - before.live_bytes, MMX_MIB);
    collect();
    ck_assert_uint_eq(mmx_stats_accounts(accounts, MMX_COUNT(accounts)), 1);
    ck_assert_str_eq(accounts->name, "objects");
    ck_assert(accounts->used_bytes == MMX_MIB && accounts->collections == 1 && block);
}
END_TEST

START_TEST(old_pages_go_back) {
    void **volatile table = checked(mmx_gc_alloc(MANY * sizeof *table));
    for (size_t i = 0; i < MANY; i++) table[i] = memset(checked(mmx_gc_alloc(30000)), 1, 30000);
    memset(table, 0, MANY * sizeof *table);
    collect();
    ck_assert_uint_lt(mmx_gc_stats().held_bytes, 8 * MMX_MIB);
    mmx_stats_trim();
    ck_assert_uint_lt(mmx_stats_read().held_bytes, 4 * MMX_MIB);
}
END_TEST

static MMX_NOINLINE void fill_from_malloc(void **table) {
    for (size_t i = 0; i < MANY; i++) table[i] = checked(calloc(1, 64));
}

START_TEST(leaks_are_found_on_demand) {
    struct mmx_leaks_summary before, held, dropped;
    ck_assert(mmx_leaks_find(&before));
    void **table = checked(mmx_gc_alloc(MANY * sizeof *table));
    fill_from_malloc(table);
    ck_assert(mmx_leaks_find(&held));
    ck_assert_uint_lt(held.lost_blocks, before.lost_blocks + MANY - MOST); /* Check loses a few */
    ck_assert_uint_ge(held.reachable_bytes, before.reachable_bytes + MOST * 64);
    memset(table, 0, MANY * sizeof *table);
    ck_assert(mmx_leaks_find(&dropped));
    ck_assert_uint_ge(dropped.lost_bytes, held.lost_bytes + MOST * 64);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("collector");
    tcase_add_loop_test(tests, garbage_stays_within_bounds, 0, 6);
    tcase_add_test(tests, a_list_of_ten_million_nodes_survives);
    tcase_add_loop_test(tests, pointers_count_wherever_they_are_kept, 0, PLACES);
    tcase_add_test(tests, sealed_static_data_still_counts);
    tcase_add_test(tests, a_protected_page_in_a_block_is_passed_over);
    tcase_add_test(tests, leaves_and_freed_blocks_keep_nothing);
    tcase_add_test(tests, roots_and_ranges_keep_blocks_until_removed);
    tcase_add_test(tests, a_finalizer_runs_once_and_finds_everything_intact);
    tcase_add_test(tests, finalizers_can_be_deferred_moved_and_cancelled);
    tcase_add_test(tests, disabling_nests);
    tcase_add_test(tests, realloc_keeps_contents_and_adds_zeros);
    tcase_add_loop_test(tests, running_out_collects_once_more_and_then_fails_intact, 0, 2);
    tcase_add_test(tests, a_random_graph_stays_whole);
    tcase_add_loop_test(tests, misuse_is_named, 0, 4);
    tcase_add_test(tests, it_shows_in_the_report);
    tcase_add_test(tests, old_pages_go_back);
    tcase_add_test(tests, leaks_are_found_on_demand);
    TCase *stack = tcase_create("stack"); /* strategy_test.sh reads its report */
    tcase_add_test(stack, a_chunked_stack_survives_through_its_top);
    Suite *suite = suite_create("collector");
    suite_add_tcase(suite, stack);
    suite_add_tcase(suite, tests);
    return suite;
}
