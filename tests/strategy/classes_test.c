/* The size classes that the settings make, and the arithmetic on slots. */
#include "strategy/harness/heap.h"
#include "strategy/harness/require.h"
#include "strategy/segregated/classes.h"
#include "support/random.h"
#include "support/suite.h"

static const struct setup {
    const char *settings;
    size_t small_classes[12]; /* all of them, if the first is given */
} setups[] = {
    {"MMX_SMALL_MAX=100", {16, 32, 48, 64, 80, 96, 112}},
    {"MMX_SMALL_MAX=0", {16}},
    {"MMX_SMALL_MAX=200 MMX_ALIGN=64", {64, 128, 192, 256}},
    {"MMX_SMALL_MAX=40 MMX_ALIGN=8 MMX_STEP=8", {8, 16, 24, 32, 40}},
    {"MMX_SMALL_MAX=160 MMX_STEP=40", {48, 96, 144, 160}},
    {"MMX_SMALL_MAX=512 MMX_STEP=50%", {16, 32, 48, 64, 96, 128, 192, 256, 384, 512}},
    {"MMX_STEP=100%", {16, 32, 64, 128, 256, 512, 1024}},
    {"MMX_ALIGN=4096", {4096}},
    {"MMX_SMALL_MAX=32K MMX_STEP=32K", {32768}},
    {.settings = ""},
    {.settings = "MMX_SMALL_MAX=32K MMX_ALIGN=8 MMX_STEP=1"},
    {.settings = "MMX_SMALL_MAX=5000 MMX_ALIGN=256 MMX_STEP=12.5%"},
};
enum { SPELT_OUT = 9 };

START_TEST(the_settings_decide_what_a_request_gets) {
    heap_start(setups[_i].settings);
    size_t count = 0, size = 0;
    for (const size_t *bytes = setups[_i].small_classes; *bytes; bytes++, count++) {
        ck_assert_uint_eq(mmx_class_bytes(count), *bytes);
        /* A size's first blocks may lie outside its slabs. */
        for (size_t i = 0; i < 100; i++) heap_malloc(*bytes);
        for (; size <= *bytes; size++) {
            void *block = heap_malloc(size);
            require_equal(heap_usable_size(block), *bytes);
            require(mmx_is_aligned(block, mmx_settings.align_bytes));
            heap_free(block);
        }
    }
    ck_assert_uint_eq(mmx_classes.first_medium, count);
}
END_TEST

START_TEST(a_request_gets_the_smallest_class_that_holds_it) {
    heap_start(setups[_i].settings);
    ck_assert_uint_le(mmx_classes.count, MMX_CLASSES_MAX);
    ck_assert_uint_le(mmx_class_tag(mmx_classes.count - 1), UINT16_MAX);
    size_t align = mmx_settings.align_bytes;
    for (size_t size = 0, class = 0; size <= MMX_CLASS_MAX_BYTES; size++) {
        while (mmx_class_bytes(class) < mmx_round_up(size, align)) class ++;
        require_equal(mmx_class_for(size, align), class);
        if (class >= mmx_classes.first_medium) mmx_class_publish(class);
        require_equal(mmx_size_tag(size), mmx_class_tag(class));
    }
    ck_assert_uint_eq(mmx_class_for(MMX_CLASS_MAX_BYTES + 1, align), MMX_NO_CLASS);
}
END_TEST

START_TEST(an_aligned_request_gets_a_class_that_keeps_it_aligned_or_none) {
    heap_start(setups[_i].settings);
    for (size_t align = mmx_settings.align_bytes; align <= MMX_CLASS_MAX_BYTES; align *= 2) {
        for (size_t size = 0; size <= MMX_CLASS_MAX_BYTES; size += 7) {
            size_t class = mmx_class_for(size, align);
            require(class == MMX_NO_CLASS ||
                    (mmx_class_bytes(class) >= size && mmx_class_bytes(class) % align == 0));
        }
    }
}
END_TEST

START_TEST(bins_cover_every_size_in_order) {
    for (size_t size = 0; size <= MMX_TRACT_BYTES; size++)
        require(mmx_bin_floor(mmx_bin_of(size)) <= size &&
                size < mmx_bin_floor(mmx_bin_of(size) + 1));
}
END_TEST

/* The error grows with the address, so the highest multiples are the hardest. */
START_TEST(the_reciprocal_divides_exactly) {
    const size_t highest = ((size_t)1 << 48) - 1;
    struct random random = random_start(0);
    for (size_t bytes = MMX_ALIGN_MIN; bytes <= MMX_CLASS_MAX_BYTES; bytes += MMX_ALIGN_MIN) {
        uint64_t reciprocal = mmx_reciprocal(bytes);
        const size_t slots[] = {0, 1, random_size(&random, highest / bytes - 1),
                                highest / bytes - 1};
        const size_t rests[] = {0, 1, random_between(&random, 1, bytes - 1), bytes - 1};
        for (const size_t *slot = slots; slot < slots + MMX_COUNT(slots); slot++) {
            for (const size_t *rest = rests; rest < rests + MMX_COUNT(rests); rest++) {
                size_t address = *slot * bytes + *rest;
                require_equal(mmx_slot_at(address, reciprocal), *slot);
                require_equal(mmx_starts_slot((void *)address, reciprocal), *rest == 0);
            }
        }
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("classes");
    tcase_add_loop_test(tests, the_settings_decide_what_a_request_gets, 0, SPELT_OUT);
    tcase_add_loop_test(tests, a_request_gets_the_smallest_class_that_holds_it, 0,
                        MMX_COUNT(setups));
    tcase_add_loop_test(tests, an_aligned_request_gets_a_class_that_keeps_it_aligned_or_none, 0,
                        MMX_COUNT(setups));
    tcase_add_test(tests, bins_cover_every_size_in_order);
    tcase_add_test(tests, the_reciprocal_divides_exactly);
    Suite *suite = suite_create("classes");
    suite_add_tcase(suite, tests);
    return suite;
}
