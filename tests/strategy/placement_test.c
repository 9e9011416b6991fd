/* Each strategy of the shared heap puts every block where a scan of all its holes would. */
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "strategy/plots.h"
#include "support/random.h"
#include "support/suite.h"
#include <string.h>

enum { SLOTS = 1200, OPERATIONS = 8000, MILLION = 1000000 };

static const char *const names[] = {"first-fit",   "next-fit", "best-fit", "worst-fit",
                                    "nearest-fit", "bitmap",   "bump"};
static const size_t alignments[] = {16, 8, 32, 4096};

/* A free stretch, with its header if it has one. */
struct gap {
    uintptr_t start;
    size_t size;
};

static struct gap holes[2 * SLOTS], fresh;
static size_t hole_count, header_bytes;
static uintptr_t last_placed, rover;

static void start(const char *name, size_t align) {
    char settings[80];
    snprintf(settings, sizeof settings, "MMX_STRATEGY=%s MMX_ALIGN=%zu", name, align);
    heap_start(settings);
    header_bytes = strstr(name, "-fit") ? 16 : 0;
}

static void note_gap(const struct mmx_piece *piece, void *previous_end) {
    if (piece->kind != MMX_PIECE_GAP) return;
    char *first = piece->start - piece->header_bytes, *end = piece->start + piece->size;
    bool starts_plot = first == mmx_plot_of(first)->range.start;
    require(starts_plot || first != *(char **)previous_end); /* or they should have merged */
    *(char **)previous_end = end;
    struct gap gap = {(uintptr_t)first, (size_t)(end - first)};
    if (gap.start <= rover && rover < gap.start + gap.size) rover = gap.start;
    require(hole_count < MMX_COUNT(holes));
    *(end == mmx_plots.fresh_end ? &fresh : &holes[hole_count++]) = gap;
}

static void list_holes(void) {
    char *previous_end = NULL;
    hole_count = 0;
    fresh = (struct gap){0};
    mmx_walk(&(struct mmx_visitor){note_gap, &previous_end});
}

/* Of the holes that fit, the cheapest wins, and of equals the lowest. */
static size_t cost_of(struct gap hole) {
    switch (mmx_settings.strategy) {
    case MMX_STRATEGY_NEXT_FIT:
        return hole.start < rover;
    case MMX_STRATEGY_BEST_FIT:
        return hole.size;
    case MMX_STRATEGY_WORST_FIT:
        return SIZE_MAX - hole.size;
    case MMX_STRATEGY_NEAREST_FIT:
        return mmx_max(hole.start, last_placed) - mmx_min(hole.start, last_placed);
    default:
        return 0;
    }
}

static const struct gap *scan(size_t needed) {
    const struct gap *best = NULL;
    for (const struct gap *hole = holes; hole < holes + hole_count; hole++) {
        if (hole->size < needed || mmx_settings.strategy == MMX_STRATEGY_BUMP) continue;
        if (!best || cost_of(*hole) < cost_of(*best) ||
            (cost_of(*hole) == cost_of(*best) && hole->start < best->start))
            best = hole;
    }
    return best ? best : fresh.size >= needed ? &fresh : NULL;
}

static size_t needed_for(size_t size, size_t align) {
    size_t granule = mmx_max(mmx_settings.align_bytes, header_bytes);
    size_t bytes = mmx_round_up(size + header_bytes, granule);
    if (align <= granule) return bytes;
    return header_bytes ? bytes + align + header_bytes : bytes + align - granule;
}

static char *allocate_as_scanned(size_t size, size_t align) {
    const struct gap *expected = scan(needed_for(size, align));
    char *block = heap_aligned_alloc(align, size);
    require(block);
    uintptr_t placed = (uintptr_t)block - header_bytes;
    if (!expected)
        require(mmx_plot_of(block) == mmx_plot_of(mmx_plots.fresh_end - 1) &&
                (uintptr_t)mmx_plots.fresh_end != fresh.start + fresh.size);
    else if (align <= mmx_settings.align_bytes)
        require_equal(placed, expected->start);
    else
        require(placed - expected->start <= align + header_bytes);
    last_placed = placed;
    rover = (uintptr_t)block + heap_usable_size(block);
    return block;
}

static void check_histogram(void) {
    struct mmx_holes expected = {0}, read = {0};
    for (const struct gap *hole = holes; hole < holes + hole_count; hole++) {
        expected.largest_bytes = mmx_max(expected.largest_bytes, hole->size);
        expected.rows[mmx_highest_bit(hole->size)].count++;
        expected.rows[mmx_highest_bit(hole->size)].bytes += hole->size;
    }
    mmx_holes_read(&read);
    require(read.are_counted && memcmp(read.rows, expected.rows, sizeof read.rows) == 0);
    require_equal(read.largest_bytes, expected.largest_bytes);
}

/* Mostly small, so that ties are common, but enough of the rest to fill several plots. */
static size_t any_size(struct random *random) {
    size_t rarity = random_between(random, 0, 19);
    if (!rarity) return random_between(random, 1, 256 * MMX_KIB);
    return random_size(random, rarity < 5 ? 16 * MMX_KIB : 256);
}

START_TEST(every_choice_is_that_of_a_naive_scan) {
    static char *blocks[SLOTS];
    start(names[_i % MMX_COUNT(names)], alignments[_i / MMX_COUNT(names)]);
    struct random random = random_start(_i);
    for (size_t i = 0; i < OPERATIONS; i++) {
        /* Twice, nearly everything goes, and whole plots with it. */
        bool is_draining = i % (OPERATIONS / 2) >= OPERATIONS / 2 - SLOTS;
        char **block = &blocks[is_draining ? i % SLOTS : random_between(&random, 0, SLOTS - 1)];
        size_t kind = random_between(&random, 0, 19), size = any_size(&random);
        if (!*block && !is_draining) {
            *block = allocate_as_scanned(size, kind ? 8 : (size_t)32 << size % 9);
        } else if (*block && !kind) {
            mmx_other_strategy->resize(*block, &(struct mmx_request){.size = size, .room = size});
        } else if (is_draining || kind < 12) {
            heap_free(*block);
            *block = NULL;
        }
        list_holes();
        if (i % 64 == 0) check_histogram();
    }
}
END_TEST

/* Fresh space that is a whole plot, or nothing, has the address of a neighbouring plot's edge. */
START_TEST(a_plot_that_touches_fresh_space_stays_apart) {
    enum { PER_PLOT = 8 };
    char *blocks[2 * PER_PLOT];
    start(names[_i], 16);
    size_t size = MMX_PLOT_BYTES / PER_PLOT - header_bytes;
    for (size_t i = 0; i <= PER_PLOT; i++) blocks[i] = heap_malloc(size);
    for (size_t i = PER_PLOT; i > 0; i--) {
        heap_free(blocks[i]);
        list_holes();
        check_histogram();
    }
    heap_free(blocks[0]);

    for (size_t i = 0; i < MMX_COUNT(blocks); i++) blocks[i] = heap_malloc(size);
    for (size_t i = 0; i < PER_PLOT; i++) heap_free(blocks[i]);
    ck_assert_uint_eq(mmx_tag_of(blocks[0]), MMX_TAG_NONE);
}
END_TEST

/* A scan would take 10^11 steps here. */
START_TEST(the_one_hole_that_fits_is_found_among_a_million) {
    static char *blocks[2 * MILLION];
    start(names[_i], 16);
    char *wide = NULL;
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) {
        blocks[i] = heap_malloc(16);
        if (i == MILLION && (wide = heap_malloc(1000))) heap_malloc(16);
    }
    for (size_t i = 1; i < MMX_COUNT(blocks); i += 2) heap_free(blocks[i]);
    for (size_t i = 0; i < MILLION / 10; i++) {
        heap_free(wide);
        require(heap_malloc(1000) == wide);
    }
    struct mmx_holes read;
    mmx_holes_read(&read);
    ck_assert_uint_ge(read.rows[mmx_highest_bit(16 + header_bytes)].count, MILLION - 1);
}
END_TEST

START_TEST(calloc_leaves_fresh_and_released_pages_untouched) {
    size_t size = 256 * MMX_KIB;
    start(names[_i], 16);
    char *block = heap_calloc(1, size);
    ck_assert(!kernel_is_resident(block + size / 2));
    heap_free(memset(block, 1, size));
    heap_trim(0);
    block = heap_calloc(1, size);
    ck_assert(!kernel_is_resident(block + size / 2) && is_all(0, block, size));
}
END_TEST

START_TEST(bitmap_blocks_are_only_rounded_and_have_no_headers) {
    start("bitmap", alignments[_i]);
    char *end = heap_malloc(1);
    end += alignments[_i];
    for (size_t size = 1; size < 100000; size *= 3) {
        ck_assert_ptr_eq(heap_malloc(size), end);
        ck_assert_uint_eq(heap_usable_size(end), mmx_round_up(size, alignments[_i]));
        end += heap_usable_size(end);
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("placement");
    tcase_add_loop_test(tests, every_choice_is_that_of_a_naive_scan, 0,
                        MMX_COUNT(names) * MMX_COUNT(alignments));
    tcase_add_loop_test(tests, a_plot_that_touches_fresh_space_stays_apart, 0, MMX_COUNT(names));
    tcase_add_loop_test(tests, the_one_hole_that_fits_is_found_among_a_million, 0,
                        MMX_COUNT(names) - 1); /* bump looks for none */
    tcase_add_loop_test(tests, calloc_leaves_fresh_and_released_pages_untouched, 0,
                        MMX_COUNT(names));
    tcase_add_loop_test(tests, bitmap_blocks_are_only_rounded_and_have_no_headers, 0,
                        MMX_COUNT(alignments));
    Suite *suite = suite_create("placement");
    suite_add_tcase(suite, tests);
    return suite;
}
