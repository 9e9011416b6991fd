/* Every exported allocation function behaves as glibc's does, errno included. */
#include "base/bits.h"
#include "base/compiler.h"
#include "support/suite.h"
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No header declares all of these on every system. */
// NOLINTBEGIN(*-redundant-declaration)
int malloc_trim(size_t);
void *pvalloc(size_t), *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void *__libc_valloc(size_t), *__libc_pvalloc(size_t);
void cfree(void *), __libc_free(void *), free_sized(void *, size_t);
void free_aligned_sized(void *, size_t, size_t);
#ifdef __GLIBC__
struct mallinfo __libc_mallinfo(void);
int __libc_mallopt(int, int);
#endif
// NOLINTEND(*-redundant-declaration)

/* Check's own assertions write to a file even when they hold: too slow for these loops, and they
 * allocate and change errno. */
#define require(condition, size)                                                                   \
    ((condition) ? (void)0 : (void)ck_abort_msg("%s fails for %zu", #condition, (size_t)(size)))
#define fails_with(error, call) (errno = 0, opaque_block(call) == NULL && errno == (error))

/* These hide from the compiler what it would warn about, or take for granted. */
static size_t opaque(size_t value) {
    volatile size_t hidden = value;
    return hidden;
}

static char *opaque_block(void *block) {
    char *volatile hidden = block;
    return hidden;
}

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Every size up to 2 KiB; then eight in each doubling, each with both its neighbours. */
static size_t next_size(size_t size) {
    if (size < 2 * MMX_KIB) return size + 1;
    size_t step = (size_t)1 << (mmx_highest_bit(size) - 3);
    return size % step == 1 ? size + step - 2 : size + 1;
}
#define each_size(size, most) for (size_t size = 0; (size) <= (most); (size) = next_size(size))

static const size_t tiers[] = {1,           24,           1000,   5000, 70 * MMX_KIB, 500 * MMX_KIB,
                               3 * MMX_MIB, 40 * MMX_MIB, MMX_GIB};
static const size_t impossible[] = {SIZE_MAX,           SIZE_MAX - 15,           SIZE_MAX - 4095,
                                    SIZE_MAX - MMX_GIB, (size_t)PTRDIFF_MAX + 1, PTRDIFF_MAX,
                                    (size_t)1 << 60};

/* Contents are sampled, ever more thinly, so that a gigabyte costs a few dozen pages. */
static size_t next_sample(size_t offset) {
    return offset + 1 + offset / 4;
}

static char *mark(char *block, size_t size) {
    for (size_t at = 0; at < size; at = next_sample(at)) block[at] = (char)(at | 1);
    if (size) block[size - 1] = (char)((size - 1) | 1);
    return block;
}

/* Of a block that was marked as `size` bytes, do the first `kept` read as they did? */
static bool is_marked(const char *block, size_t size, size_t kept) {
    for (size_t at = 0; at < mmx_min(size, kept); at = next_sample(at))
        if (block[at] != (char)(at | 1)) return false;
    return !size || kept < size || block[size - 1] == (char)((size - 1) | 1);
}

static bool is_zero(const char *block, size_t size) {
    if (size <= MMX_MIB) return !size || (!*block && memcmp(block, block + 1, size - 1) == 0);
    for (size_t at = 0; at < size; at = next_sample(at))
        if (block[at]) return false;
    return !block[size - 1];
}

/* Two blocks from one request are aligned, big enough and apart, over all their usable bytes. */
static void check_and_free(void *first, void *second, size_t size, size_t align) {
    char *blocks[] = {opaque_block(first), opaque_block(second)};
    size_t usable[2];
    require(blocks[0] && blocks[1] && blocks[0] != blocks[1], size);
    for (size_t i = 0; i < 2; i++) {
        usable[i] = malloc_usable_size(blocks[i]);
        require(usable[i] >= size && mmx_is_aligned(blocks[i], mmx_max(align, 16)), size);
        mark(blocks[i], usable[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        require((uintptr_t)blocks[!i] - (uintptr_t)blocks[i] >= usable[i], size);
        require(is_marked(blocks[i], usable[i], usable[i]), size);
        errno = EDOM;
        free(blocks[i]);
        require(errno == EDOM, size);
    }
}

static void *by_calloc(size_t size) {
    return calloc(size, 1);
}

static void *by_libc_calloc(size_t size) {
    return __libc_calloc(1, size);
}

static void *by_realloc(size_t size) {
    return realloc(NULL, size);
}

static void *by_reallocarray(size_t size) {
    return reallocarray(NULL, size, 1);
}

static void *by_posix_memalign(size_t align, size_t size) {
    void *block = NULL;
    errno = posix_memalign(&block, mmx_max(align, sizeof block), size);
    return block;
}

static void *resize_array(void *block, size_t size) {
    return reallocarray(block, 1, size);
}

static void *(*const plain[])(size_t) = {malloc,         __libc_malloc, by_calloc,
                                         by_libc_calloc, by_realloc,    by_reallocarray};
static void *(*const zeroing[])(size_t) = {by_calloc, by_libc_calloc};
static void *(*const paged[])(size_t) = {valloc, __libc_valloc, pvalloc, __libc_pvalloc};
static void *(*const aligning[])(size_t, size_t) = {memalign, __libc_memalign, aligned_alloc,
                                                    by_posix_memalign};
static void *(*const resizing[])(void *, size_t) = {realloc, __libc_realloc, resize_array};

START_TEST(serves_every_size) {
    each_size(size, MMX_GIB) check_and_free(plain[_i](size), plain[_i](size), size, 1);
}
END_TEST

START_TEST(serves_whole_pages) {
    bool rounds_up = _i >= 2;
    each_size(size, MMX_GIB)
        check_and_free(paged[_i](size), paged[_i](size),
                       rounds_up ? mmx_round_up(size, page_bytes()) : size, page_bytes());
}
END_TEST

START_TEST(serves_every_alignment) {
    for (size_t align = 1; align <= MMX_GIB; align *= 2) {
        size_t sizes[] = {0, 1, 100, 5000, 70 * MMX_KIB, 3 * MMX_MIB, align - 1, align, align + 1};
        for (size_t *size = sizes; size < sizes + MMX_COUNT(sizes); size++)
            check_and_free(aligning[_i](align, *size), aligning[_i](align, *size), *size, align);
    }
}
END_TEST

START_TEST(calloc_clears_used_memory) {
    each_size(size, MMX_GIB) {
        char *used = opaque_block(malloc(size));
        require(used, size);
        free(size <= MMX_MIB ? memset(used, 0xff, size) : mark(used, size));
        char *block = opaque_block(zeroing[_i](size));
        require(block && is_zero(block, size), size);
        free(mark(block, size));
    }
}
END_TEST

/* Returns the resized block, marked over its whole usable size, as `block` must be. */
static char *check_resize(void *(*resize)(void *, size_t), char *block, size_t size) {
    size_t old_usable = malloc_usable_size(block);
    block = opaque_block(resize(block, size));
    require(block && mmx_is_aligned(block, 16) && malloc_usable_size(block) >= size, size);
    require(is_marked(block, old_usable, size), size);
    return mark(block, malloc_usable_size(block));
}

START_TEST(realloc_keeps_contents_between_any_two_sizes) {
    size_t count = MMX_COUNT(tiers) - 1; /* a gigabyte might be copied */
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++) {
            char *block = check_resize(resizing[_i], NULL, tiers[from]);
            free(check_resize(resizing[_i], block, tiers[to]));
        }
}
END_TEST

START_TEST(realloc_keeps_contents_step_by_step) {
    char *block = NULL;
    each_size(size, MMX_GIB) block = check_resize(realloc, block, size + 1);
    for (size_t size = MMX_GIB; size; size -= 1 + size / 8)
        block = check_resize(realloc, block, size);
    free(block);
}
END_TEST

START_TEST(realloc_takes_aligned_blocks) {
    for (size_t align = 32; align <= MMX_GIB; align *= 8)
        for (size_t i = 0; tiers[i] <= 3 * MMX_MIB; i++) {
            char *block = opaque_block(memalign(align, tiers[i]));
            require(block, align);
            block = check_resize(realloc, mark(block, malloc_usable_size(block)), 3 * tiers[i]);
            free(check_resize(realloc, block, tiers[i]));
        }
}
END_TEST

START_TEST(realloc_to_zero_frees_and_keeps_errno) {
    for (size_t i = 0; i < MMX_COUNT(tiers); i++) {
        char *block = opaque_block(malloc(tiers[i]));
        errno = EDOM;
        require(block && !resizing[_i](block, 0) && errno == EDOM, tiers[i]);
    }
}
END_TEST

START_TEST(refuses_impossible_sizes) {
    size_t size = impossible[_i];
    for (size_t i = 0; i < MMX_COUNT(plain); i++) require(fails_with(ENOMEM, plain[i](size)), i);
    for (size_t i = 0; i < MMX_COUNT(paged); i++) require(fails_with(ENOMEM, paged[i](size)), i);
    for (size_t i = 0; i < MMX_COUNT(aligning); i++)
        for (size_t align = 1; align; align *= 2)
            require(fails_with(ENOMEM, aligning[i](align, size)), align);
}
END_TEST

START_TEST(failed_realloc_keeps_the_block) {
    size_t size = tiers[_i], root = opaque((size_t)1 << 32);
    char *block = check_resize(realloc, NULL, size);
    size_t usable = malloc_usable_size(block);
    for (size_t i = 0; i < MMX_COUNT(resizing); i++)
        for (size_t k = 0; k < MMX_COUNT(impossible); k++)
            require(fails_with(ENOMEM, resizing[i](opaque_block(block), impossible[k])), k);
    require(fails_with(ENOMEM, reallocarray(opaque_block(block), root, root)), size);
    require(fails_with(ENOMEM, reallocarray(opaque_block(block), root + 1, root)), size);
    require(malloc_usable_size(block) == usable && is_marked(block, usable, usable), size);
    free(block);
}
END_TEST

START_TEST(calloc_multiplies) {
    size_t root = opaque((size_t)1 << 32), most = opaque(SIZE_MAX);
    require(fails_with(ENOMEM, calloc(root, root)), root);
    require(fails_with(ENOMEM, calloc(most / 2 + 2, 2)), most);
    require(fails_with(ENOMEM, __libc_calloc(most, most)), most);
    check_and_free(calloc(most, opaque(0)), calloc(opaque(0), most), 0, 1);
    check_and_free(calloc(37, 1000), reallocarray(NULL, 1000, 37), 37000, 1);
}
END_TEST

static const size_t odd_alignments[] = {0, 3, 12, 24, 48, 3000, 65537, 3 * MMX_MIB};

START_TEST(memalign_rounds_an_odd_alignment_up) {
    size_t align = odd_alignments[_i], rounded = (size_t)2 << mmx_highest_bit(align | 1);
    check_and_free(memalign(align, 100), __libc_memalign(align, 100), 100, rounded);
}
END_TEST

/* For aligned_alloc, this is glibc's rule since 2.38. */
START_TEST(the_standard_functions_refuse_an_odd_alignment) {
    void *untouched = &untouched;
    require(posix_memalign(&untouched, odd_alignments[_i], 100) == EINVAL, odd_alignments[_i]);
    ck_assert_ptr_eq(untouched, &untouched);
    require(fails_with(EINVAL, aligned_alloc(odd_alignments[_i], 96)), odd_alignments[_i]);
}
END_TEST

START_TEST(refuses_impossible_alignments) {
    size_t top = opaque((size_t)1 << 63);
    require(fails_with(EINVAL, memalign(top + 1, 1)), top);
    require(fails_with(EINVAL, memalign(opaque(SIZE_MAX), 1)), top);
    for (size_t i = 0; i < MMX_COUNT(aligning); i++)
        for (size_t align = top >> 4; align; align *= 2)
            require(fails_with(ENOMEM, aligning[i](align, 1)), align);
}
END_TEST

START_TEST(failed_posix_memalign_leaves_its_result_alone) {
    void *untouched = &untouched;
    for (size_t align = 1; align < sizeof untouched; align *= 2)
        ck_assert_int_eq(posix_memalign(&untouched, align, 8), EINVAL);
    ck_assert_int_eq(posix_memalign(&untouched, 64, opaque(SIZE_MAX)), ENOMEM);
    ck_assert_ptr_eq(untouched, &untouched);
}
END_TEST

START_TEST(null_is_no_block) {
    errno = EDOM;
    free(NULL);
    cfree(NULL);
    __libc_free(NULL);
    free_sized(NULL, 0);
    free_aligned_sized(NULL, 64, 0);
    require(malloc_usable_size(NULL) == 0 && errno == EDOM, 0);
}
END_TEST

START_TEST(trim_says_whether_memory_went_back) {
    char *blocks[4000];
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) blocks[i] = check_resize(realloc, NULL, 1000);
    for (size_t i = 1; i < MMX_COUNT(blocks); i++) free(blocks[i - 1]);
    int first = malloc_trim(0), second = malloc_trim(0);
    ck_assert_int_eq(first, 1);
    ck_assert_int_eq(second, 0);
    ck_assert(is_marked(blocks[MMX_COUNT(blocks) - 1], 999, 998));
}
END_TEST

/* The rest needs the declarations in glibc's <malloc.h>. */
#ifdef __GLIBC__
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* mallinfo */

static size_t bytes_in_use(void) {
    struct mallinfo info = mallinfo();
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

START_TEST(every_way_of_freeing_frees) {
    size_t size = 3 * MMX_MIB;
    void *blocks[] = {malloc(size), malloc(size), malloc(size), aligned_alloc(4096, size),
                      malloc(size), malloc(size)};
    size_t before = bytes_in_use();
    cfree(blocks[0]);
    __libc_free(blocks[1]);
    free_sized(blocks[2], size);
    free_aligned_sized(blocks[3], 4096, size);
    require(!realloc(blocks[4], opaque(0)) && !reallocarray(blocks[5], opaque(0), size), size);
    ck_assert_uint_le(bytes_in_use(), before - MMX_COUNT(blocks) * size);
}
END_TEST

START_TEST(mallinfo_counts_each_block_at_once) {
    size_t size = tiers[_i], before = bytes_in_use();
    char *block = opaque_block(malloc(size));
    size_t growth = bytes_in_use() - before;
    ck_assert_uint_ge(growth, size);
    ck_assert_uint_le(growth, size + size / 4 + 32);
    free(block);
}
END_TEST

START_TEST(the_forms_of_mallinfo_agree) {
    char *block = opaque_block(malloc(5000));
    struct mallinfo info = mallinfo(), alias = __libc_mallinfo();
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 wide = mallinfo2();
    ck_assert(wide.arena == (size_t)info.arena && wide.uordblks == (size_t)info.uordblks);
#endif
    ck_assert_mem_eq(&info, &alias, sizeof info);
    ck_assert_int_ge(info.uordblks, 5000);
    ck_assert_int_ge(info.arena, info.uordblks + info.fordblks);
    free(block);
}
END_TEST

START_TEST(mallopt_accepts_anything) {
    ck_assert_int_eq(mallopt(M_ARENA_MAX, 2), 1);
    ck_assert_int_eq(mallopt(M_MMAP_THRESHOLD, 65536), 1);
    ck_assert_int_eq(__libc_mallopt(12345, 1), 1);
}
END_TEST

START_TEST(malloc_info_writes_xml_to_a_stream_that_allocates) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    ck_assert_int_eq(malloc_info(1, stream), EINVAL);
    ck_assert_int_eq(ftell(stream), 0);
    ck_assert_int_eq(malloc_info(0, stream), 0);
    fclose(stream);
    ck_assert_ptr_eq(strstr(text, "<malloc version="), text);
    ck_assert_str_eq(text + length - strlen("</malloc>\n"), "</malloc>\n");
    free(text);
}
END_TEST

static void *print_stats_while_cancelled(void *result) {
    pthread_cancel(pthread_self());
    malloc_stats();
    return result;
}

START_TEST(malloc_stats_prints_and_is_no_cancellation_point) {
    FILE *capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    dup2(fileno(capture), STDERR_FILENO);
    pthread_t thread;
    void *result;
    ck_assert_int_eq(pthread_create(&thread, NULL, print_stats_while_cancelled, capture), 0);
    ck_assert_int_eq(pthread_join(thread, &result), 0);
    ck_assert_ptr_eq(result, capture);
    ck_assert_int_gt(lseek(STDERR_FILENO, 0, SEEK_END), 0);
}
END_TEST
#endif

#define add_for_each(tests, test, array) tcase_add_loop_test(tests, test, 0, MMX_COUNT(array))

Suite *test_suite(void) {
    TCase *tests = tcase_create("conformance");
    add_for_each(tests, serves_every_size, plain);
    add_for_each(tests, serves_whole_pages, paged);
    add_for_each(tests, serves_every_alignment, aligning);
    add_for_each(tests, calloc_clears_used_memory, zeroing);
    add_for_each(tests, realloc_keeps_contents_between_any_two_sizes, resizing);
    tcase_add_test(tests, realloc_keeps_contents_step_by_step);
    tcase_add_test(tests, realloc_takes_aligned_blocks);
    add_for_each(tests, realloc_to_zero_frees_and_keeps_errno, resizing);
    add_for_each(tests, refuses_impossible_sizes, impossible);
    add_for_each(tests, failed_realloc_keeps_the_block, tiers);
    tcase_add_test(tests, calloc_multiplies);
    add_for_each(tests, memalign_rounds_an_odd_alignment_up, odd_alignments);
    add_for_each(tests, the_standard_functions_refuse_an_odd_alignment, odd_alignments);
    tcase_add_test(tests, refuses_impossible_alignments);
    tcase_add_test(tests, failed_posix_memalign_leaves_its_result_alone);
    tcase_add_test(tests, null_is_no_block);
    tcase_add_test(tests, trim_says_whether_memory_went_back);
#ifdef __GLIBC__
    tcase_add_test(tests, every_way_of_freeing_frees);
    add_for_each(tests, mallinfo_counts_each_block_at_once, tiers);
    tcase_add_test(tests, the_forms_of_mallinfo_agree);
    tcase_add_test(tests, mallopt_accepts_anything);
    tcase_add_test(tests, malloc_info_writes_xml_to_a_stream_that_allocates);
    tcase_add_test(tests, malloc_stats_prints_and_is_no_cancellation_point);
#endif
    Suite *suite = suite_create("conformance");
    suite_add_tcase(suite, tests);
    return suite;
}
