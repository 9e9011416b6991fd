/* Slabs, mostly without the magazines in front of them. */
#include "space/purge.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "strategy/segregated/slab.h"
#include "strategy/segregated/threads.h"
#include "support/child.h"
#include "support/suite.h"
#include <signal.h>

enum { SIZE = 48, MANY = 20000, MEDIUM_SIZE = 2900 };

static struct mmx_local_heap *heap;
static size_t class;
static void *blocks[MANY];

static void start(const char *settings) {
    heap_start(settings);
    heap = &mmx_cache_enter(true)->heap;
    class = mmx_class_for(SIZE, 16);
}

static char *take(void) {
    void *block;
    return mmx_slabs_take(heap, class, 1, &block, 1) ? block : NULL;
}

static void give(void *block) {
    mmx_slabs_return(class, &block, 1);
}

static void take_many(void) {
    for (size_t i = 0; i < MANY; i++) blocks[i] = memset(take(), 1, SIZE);
}

START_TEST(slots_of_every_class_lie_end_to_end_at_multiples_of_their_size) {
    start("");
    for (class = 0; class < mmx_classes.count; class ++) {
        size_t bytes = mmx_class_bytes(class);
        char *first = take(), *end = first + bytes;
        require_equal((uintptr_t)first % bytes, 0);
        for (size_t i = 1; i < mmx_slab_of(first)->slots; i++, end += bytes) require(take() == end);
        require(mmx_slab_of(end - 1) == mmx_slab_of(first));
        require_equal(mmx_tag_of(end - 1), mmx_class_tag(class));
        require(mmx_slab_of(take()) != mmx_slab_of(first));
    }
}
END_TEST

START_TEST(free_slots_are_reused_lowest_first) {
    start("");
    ck_assert_uint_eq(mmx_slabs_take(heap, class, SIZE, blocks, 200), 200);
    ck_assert_ptr_eq(blocks[0], (char *)blocks[199] + 199 * SIZE);
    mmx_slabs_return(class, (void *[]){blocks[100], blocks[190], blocks[3]}, 3);
    ck_assert_ptr_eq(take(), blocks[190]);
    ck_assert_ptr_eq(take(), blocks[100]);
    ck_assert_ptr_eq(take(), blocks[3]);
}
END_TEST

START_TEST(only_the_pages_under_survivors_stay) {
    kernel_choose_pages(_i);
    start("");
    take_many();
    enum { EVERY = 2500 };
    for (size_t i = 0; i < MANY; i++)
        if (i % EVERY) give(blocks[i]);
    mmx_purge_all();
    size_t pages = 0;
    for (size_t i = 0; i < MANY; i += EVERY) {
        ck_assert(is_all(1, blocks[i], SIZE));
        pages += 1 + ((uintptr_t)blocks[i] % mmx_page_bytes() + SIZE > mmx_page_bytes());
    }
    ck_assert_uint_eq(heap->slabs[class].busy_bytes, pages * mmx_page_bytes());
}
END_TEST

/* The marks that show a second free have gone with the pages. */
START_TEST(a_slab_that_loses_pages_leaves_the_fast_path) {
    start("");
    take_many();
    mmx_slabs_return(class, blocks + 1, MANY - 1);
    ck_assert_uint_eq(mmx_tag_of(blocks[0]), mmx_class_tag(class));
    mmx_purge_all();
    ck_assert_uint_eq(mmx_tag_of(blocks[0]),
                      mmx_page_bytes() < MMX_UNIT_BYTES ? MMX_TAG_SLAB : mmx_class_tag(class));
}
END_TEST

START_TEST(empty_slabs_go_back_to_the_arenas) {
    start("");
    take_many();
    mmx_slabs_return(class, blocks, MANY);
    mmx_slabs_drop_empty(heap);
    for (size_t i = 0; i < MANY; i++) require(mmx_tag_of(blocks[i]) < MMX_TAG_SLAB);
    ck_assert_uint_eq(heap->books.out_bytes, 0);
    invariants_check(NULL, 0);
}
END_TEST

START_TEST(slots_refused_at_the_limit_are_not_lost) {
    kernel_choose_pages(_i);
    start("MMX_LIMIT=256K");
    size_t count = 0;
    for (size_t taken; (taken = mmx_slabs_take(heap, class, SIZE, blocks + count, 100));)
        count += taken;
    ck_assert_uint_gt(count * SIZE, 128 * MMX_KIB);
    mmx_slabs_return(class, blocks, count);
    invariants_check(NULL, 0);
}
END_TEST

START_TEST(a_slab_that_gets_no_run_leaves_no_books) {
    start("");
    class = mmx_classes.first_medium - 1;
    size_t count = 0;
    blocks[count++] = take();
    kernel_refuse(SYS_mmap);
    while ((blocks[count] = take())) require(++count < MANY);
    mmx_slabs_return(class, blocks, count);
    mmx_slabs_drop_empty(heap);
    ck_assert_uint_eq(heap->books.out_bytes, 0);
}
END_TEST

START_TEST(a_slot_returned_twice_is_reported) {
    start("");
    take();
    void *block = take();
    give(block);
    struct child child = child_run(give, block);
    ck_assert(child_killed_by(&child, SIGABRT));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, "double free"));
}
END_TEST

START_TEST(a_medium_size_fits_exactly_until_it_is_in_constant_reuse) {
    heap_start("");
    for (size_t i = 0; i < 1000; i++)
        require(heap_usable_size(heap_malloc(MEDIUM_SIZE)) < MEDIUM_SIZE + 4 * MMX_HEADER_BYTES);
    for (size_t i = 0; i < 1000; i++) heap_free(heap_malloc(MEDIUM_SIZE));
    ck_assert_uint_ge(mmx_tag_of(heap_malloc(MEDIUM_SIZE)), MMX_TAG_SLAB);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("slab");
    tcase_add_test(tests, slots_of_every_class_lie_end_to_end_at_multiples_of_their_size);
    tcase_add_test(tests, free_slots_are_reused_lowest_first);
    tcase_add_loop_test(tests, only_the_pages_under_survivors_stay, 0, KERNEL_PAGE_SIZES);
    tcase_add_test(tests, a_slab_that_loses_pages_leaves_the_fast_path);
    tcase_add_test(tests, empty_slabs_go_back_to_the_arenas);
    tcase_add_loop_test(tests, slots_refused_at_the_limit_are_not_lost, 0, KERNEL_PAGE_SIZES);
    tcase_add_test(tests, a_slab_that_gets_no_run_leaves_no_books);
    tcase_add_test(tests, a_slot_returned_twice_is_reported);
    tcase_add_test(tests, a_medium_size_fits_exactly_until_it_is_in_constant_reuse);
    Suite *suite = suite_create("slab");
    suite_add_tcase(suite, tests);
    return suite;
}
