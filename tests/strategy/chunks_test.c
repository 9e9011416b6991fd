/* Exact fit and merging, in chunks that only the test uses. */
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "strategy/segregated/chunks.h"
#include "support/child.h"
#include "support/suite.h"
#include <signal.h>
#include <string.h>

enum { SIZE = 2000, STRIDE = SIZE + MMX_HEADER_BYTES };

static struct mmx_keeper keeper;
static struct mmx_chunks chunks = {.keeper = &keeper, .tag = MMX_TAG_MEDIUM};

static char *allocate_aligned(size_t size, size_t align) {
    return mmx_chunks_allocate(&chunks, size, align, &(struct mmx_claim){0});
}

static char *allocate(size_t size) {
    return allocate_aligned(size, 16);
}

/* Five neighbours, STRIDE apart. */
static char *start_with_row(void) {
    heap_start("");
    char *row = allocate(SIZE);
    for (size_t i = 1; i < 5; i++) ck_assert_ptr_eq(allocate(SIZE), row + i * STRIDE);
    return row;
}

START_TEST(a_block_is_rounded_only_to_the_alignment) {
    heap_start("");
    for (size_t size = 1; size <= MMX_MEDIUM_MAX_BYTES; size += size / 3 + 1) {
        char *block = allocate(size);
        ck_assert_uint_eq(mmx_medium_usable_size(block), mmx_round_up(size, 16));
        mmx_chunks_free(&chunks, block);
    }
}
END_TEST

START_TEST(a_hole_that_fits_is_preferred_to_a_bigger_one) {
    char *row = start_with_row();
    mmx_chunks_free(&chunks, row + 3 * STRIDE);
    mmx_chunks_free(&chunks, row);
    mmx_chunks_free(&chunks, row + STRIDE);
    ck_assert_ptr_eq(allocate(SIZE), row + 3 * STRIDE);
}
END_TEST

static const size_t orders[][3] = {{1, 2, 3}, {3, 2, 1}, {1, 3, 2}};

START_TEST(free_neighbours_merge_in_any_order) {
    char *row = start_with_row();
    for (size_t i = 0; i < 3; i++) mmx_chunks_free(&chunks, row + orders[_i][i] * STRIDE);
    ck_assert_ptr_eq(allocate(SIZE + 2 * STRIDE), row + STRIDE);
}
END_TEST

START_TEST(a_block_grows_into_a_free_neighbour_and_no_further) {
    char *row = start_with_row();
    ck_assert(!mmx_chunks_resize(&chunks, row, SIZE + 1));
    mmx_chunks_free(&chunks, row + STRIDE);
    ck_assert(!mmx_chunks_resize(&chunks, row, SIZE + STRIDE + 1));
    ck_assert(mmx_chunks_resize(&chunks, row, SIZE + STRIDE));
    ck_assert_uint_eq(mmx_medium_usable_size(row), SIZE + STRIDE);
}
END_TEST

START_TEST(a_shrunk_block_leaves_a_hole) {
    char *row = start_with_row();
    ck_assert(mmx_chunks_resize(&chunks, row, SIZE - 800));
    ck_assert_ptr_eq(allocate(800 - MMX_HEADER_BYTES), row + STRIDE - 800);
}
END_TEST

START_TEST(the_gap_before_an_aligned_block_is_not_lost) {
    heap_start("");
    for (size_t align = 32; align <= MMX_MEDIUM_MAX_ALIGN; align *= 2) {
        char *block = allocate_aligned(SIZE, align);
        ck_assert(mmx_is_aligned(block, align));
        ck_assert_uint_eq(chunks.out_bytes, STRIDE);
        ck_assert_uint_gt(mmx_header_of(block)->free_bytes_before, 0);
        mmx_chunks_free(&chunks, block);
    }
}
END_TEST

START_TEST(the_pages_inside_a_hole_are_idle) {
    kernel_choose_pages(_i);
    heap_start("");
    char *block = allocate(MMX_MEDIUM_MAX_BYTES), *neighbour = allocate(SIZE);
    mmx_chunks_free(&chunks, block);
    ck_assert(mmx_page_is_busy(block) && mmx_page_is_busy(neighbour));
    ck_assert_uint_le(chunks.busy_bytes, 2 * mmx_page_bytes());
}
END_TEST

START_TEST(empty_chunks_go_back_to_the_arenas) {
    heap_start("");
    char *blocks[100];
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) blocks[i] = allocate(100 * MMX_KIB);
    size_t most_bytes = chunks.chunk_bytes;
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) mmx_chunks_free(&chunks, blocks[i]);
    ck_assert_uint_lt(chunks.chunk_bytes, most_bytes / 2);
    mmx_chunks_drop_spare(&chunks);
    ck_assert_uint_eq(chunks.chunk_bytes + chunks.busy_bytes + chunks.out_bytes, 0);
    for (size_t i = 0; i < MMX_COUNT(blocks); i++)
        ck_assert_uint_eq(mmx_tag_of(blocks[i]), MMX_TAG_NONE);
}
END_TEST

static void overrun_and_free(void *block) {
    memset(block, 0, STRIDE);
    /* Zeros are the right seal at one address in 65536. */
    struct mmx_header *next = mmx_header_of((char *)block + STRIDE);
    next->seal = (uint16_t)~mmx_seal_of(next);
    mmx_chunks_free(&chunks, block);
}

START_TEST(an_overrun_header_is_reported) {
    struct child child = child_run(overrun_and_free, start_with_row());
    ck_assert(child_killed_by(&child, SIGABRT));
    ck_assert_ptr_nonnull(strstr(child.stderr_text, "heap corrupted"));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("chunks");
    tcase_add_test(tests, a_block_is_rounded_only_to_the_alignment);
    tcase_add_test(tests, a_hole_that_fits_is_preferred_to_a_bigger_one);
    tcase_add_loop_test(tests, free_neighbours_merge_in_any_order, 0, MMX_COUNT(orders));
    tcase_add_test(tests, a_block_grows_into_a_free_neighbour_and_no_further);
    tcase_add_test(tests, a_shrunk_block_leaves_a_hole);
    tcase_add_test(tests, the_gap_before_an_aligned_block_is_not_lost);
    tcase_add_loop_test(tests, the_pages_inside_a_hole_are_idle, 0, KERNEL_PAGE_SIZES);
    tcase_add_test(tests, empty_chunks_go_back_to_the_arenas);
    tcase_add_test(tests, an_overrun_header_is_reported);
    Suite *suite = suite_create("chunks");
    suite_add_tcase(suite, tests);
    return suite;
}
