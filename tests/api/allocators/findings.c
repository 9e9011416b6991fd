/* What the debug strategy says of each misuse. */
#include "api/allocators/common.h"
#include "support/extensions.h"

static struct mmx_pool *pool, *other_pool, *backed_pool;
static struct mmx_region *region;
static struct mmx_realtime *heap;

static char *object(void) {
    return mmx_pool_alloc(pool);
}

static char *freed_object(void) {
    char *freed = object();
    mmx_pool_free(pool, freed);
    return freed;
}

static char *released_block(void) {
    MMX_SCOPED_MARK(region);
    return mmx_region_alloc(region, 40);
}

static char *routed_block(void) {
    mmx_region_route(region);
    char *block = malloc(40);
    mmx_region_route(NULL);
    return block;
}

static struct mmx_pool *pool_on_region(void) {
    return mmx_pool_create(
        &(struct mmx_pool_options){.size = 40, .backing = mmx_region_backing(region)});
}

/* A write after free is found as the block leaves the quarantine, though others take its place. */
static void write_later(char *block) {
    object(), mmx_region_alloc(region, 40), mmx_realtime_alloc(heap, 40);
    block[8] = 1;
    malloc_trim(0);
}

// clang-format off
#define MISUSES(ROW)                                                                               \
    ROW(wrong_pool, "block of another pool: block", mmx_pool_free(other_pool, object()))           \
    ROW(object_to_free, "mismatched mmx_pool_alloc and free", free(object()))                      \
    ROW(object_to_realloc, "mismatched mmx_pool_alloc and realloc", free(realloc(object(), 99)))   \
    ROW(malloc_to_pool, "mismatched malloc and mmx_pool_free", mmx_pool_free(pool, malloc(40)))    \
    ROW(region_to_pool, "mismatched mmx_region_alloc and mmx_pool_free",                           \
        mmx_pool_free(pool, mmx_region_alloc(region, 40)))                                         \
    ROW(global_to_pool, "invalid pointer", mmx_pool_free(pool, &pool))                             \
    ROW(inside_object, "interior pointer", mmx_pool_free(pool, object() + 8))                      \
    ROW(object_twice, "double free: block", mmx_pool_free(pool, freed_object()))                   \
    ROW(object_overflow, "overflow at offset 40",                                                  \
        mmx_pool_free(pool, memset(object(), 0, 41)))                                              \
    ROW(object_after_free, "write after free at offset 8", write_later(freed_object()))            \
    ROW(object_after_clear, "write after free at offset 8",                                        \
        char *cleared = object(); mmx_pool_clear(pool); write_later(cleared))                      \
    ROW(pool_in_use, "pool destroyed with this block live", object(); mmx_pool_destroy(pool))      \
    ROW(alloc_after_destroy, "use after destroy", mmx_pool_destroy(pool); object())                \
    ROW(free_after_destroy, "use after destroy",                                                   \
        mmx_pool_destroy(pool); mmx_pool_free(pool, &pool))                                        \
    ROW(pool_destroyed_twice, "use after destroy", mmx_pool_destroy(pool); mmx_pool_destroy(pool)) \
    ROW(backed_twice, "double free, or not from this pool",                                        \
        void *backed = mmx_pool_alloc(backed_pool);                                                \
        mmx_pool_free(backed_pool, backed); mmx_pool_free(backed_pool, backed))                    \
    ROW(block_to_free, "mismatched mmx_region_alloc and free", free(mmx_region_alloc(region, 40))) \
    ROW(block_after_release, "write after free at offset 8", write_later(released_block()))        \
    ROW(block_overflow, "overflow at offset 3",                                                    \
        memset(mmx_region_strdup(region, "ab"), 0, 4); mmx_region_reset(region))                   \
    ROW(stale_mark, "mark that has been released",                                                 \
        mmx_region_alloc(region, 8); struct mmx_region_mark mark = mmx_region_mark(region);        \
        mmx_region_reset(region); mmx_region_alloc(region, 8); mmx_region_release(region, mark))   \
    ROW(wrong_region, "or is another region's",                                                    \
        mmx_region_release(region, mmx_region_mark(mmx_region_create(NULL))))                      \
    ROW(region_under_pool, "region released under a pool",                                         \
        mmx_pool_alloc(pool_on_region()); mmx_region_destroy(region))                              \
    ROW(region_still_routed, "region destroyed with malloc routed to it",                          \
        mmx_region_route(region); mmx_region_destroy(region))                                      \
    ROW(region_after_destroy, "use after destroy",                                                 \
        mmx_region_destroy(region); mmx_region_alloc(region, 8))                                   \
    ROW(buffer_after_destroy, "use after destroy",                                                 \
        char buffer[KIB];                                                                          \
        region = mmx_region_create(&(struct mmx_region_options){.buffer = buffer, .size = KIB});   \
        mmx_region_destroy(region); mmx_region_alloc(region, 8))                                   \
    ROW(routed_twice, "double free", char *routed = routed_block(); free(routed); free(routed))    \
    ROW(routed_overflow, "overflow", memset(routed_block(), 0, 41); mmx_region_reset(region))      \
    ROW(routed_after_reset, "stale pointer",                                                       \
        char *routed = routed_block(); mmx_region_reset(region); free(routed))                     \
    ROW(wrong_heap, "block of another real-time heap",                                             \
        mmx_realtime_free(heap, mmx_realtime_alloc(mmx_realtime_create(NULL), 40)))                \
    ROW(object_to_heap, "mismatched mmx_pool_alloc and mmx_realtime_free",                         \
        mmx_realtime_free(heap, object()))                                                         \
    ROW(heap_after_free, "write after free at offset 8",                                           \
        char *freed = mmx_realtime_alloc(heap, 40); mmx_realtime_free(heap, freed);                \
        write_later(freed))                                                                        \
    ROW(heap_in_use, "real-time heap destroyed with this block live",                              \
        mmx_realtime_alloc(heap, 40); mmx_realtime_destroy(heap))                                  \
    ROW(heap_after_destroy, "use after destroy",                                                   \
        mmx_realtime_destroy(heap); mmx_realtime_alloc(heap, 8))
// clang-format on

#define DEFINE(name, finding, ...)                                                                 \
    static void name(void *unused) {                                                               \
        (void)unused;                                                                              \
        __VA_ARGS__;                                                                               \
    }
MISUSES(DEFINE)

#define LIST(name, finding, ...) {name, finding},
static const struct {
    void (*commit)(void *);
    const char *finding;
} misuses[] = {MISUSES(LIST)};

static void set_up(bool is_shared) {
    static struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_pool_options options = {.size = 40, .shared = is_shared};
    pool = mmx_pool_create(&options);
    other_pool = mmx_pool_create(&options);
    options.backing = backing_of(&lender);
    backed_pool = mmx_pool_create(&options);
    region = mmx_region_create(NULL);
    heap = mmx_realtime_create(NULL);
}

START_TEST(each_misuse_is_named) {
    set_up(_i);
    for (size_t i = 0; i < COUNT(misuses); i++)
        expect_abort(misuses[i].commit, NULL, misuses[i].finding);
}
END_TEST

START_TEST(a_finding_has_the_stacks_of_the_object) {
    set_up(false);
    expect_abort(object_twice, NULL, "found by mmx_pool_free at:\n");
    expect_abort(object_twice, NULL, "  allocated at:\n");
    expect_abort(object_twice, NULL, "  freed at:\n");
}
END_TEST

static void read_after_release(void *unused) {
    (void)unused;
    (void)*(volatile char *)released_block();
}

START_TEST(a_guard_page_finds_a_read_after_release) {
    set_up(false);
    expect_abort(read_after_release, NULL, "use after free at offset 0");
}
END_TEST

void add_finding_tests(TCase *tests) {
    if (getenv("MMX_GUARD")) return tcase_add_test(tests, a_guard_page_finds_a_read_after_release);
    tcase_add_loop_test(tests, each_misuse_is_named, 0, 2);
    tcase_add_test(tests, a_finding_has_the_stacks_of_the_object);
}
