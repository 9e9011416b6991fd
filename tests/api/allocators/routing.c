#include "api/allocators/common.h"
#include <malloc.h>

static size_t used(const struct mmx_region *region) {
    return mmx_region_stats(region).used_bytes;
}

static void end(struct mmx_region *region) {
    mmx_region_route(NULL);
    mmx_region_destroy(region);
}

static void in_another_thread(void *(*body)(void *), void *argument) {
    struct mmx_region *region = mmx_region_route(NULL);
    pthread_t thread;
    expect(pthread_create(&thread, NULL, body, argument) == 0);
    mmx_region_route(region);
    pthread_join(thread, NULL);
}

START_TEST(every_call_that_allocates_is_routed) {
    struct mmx_region *region = mmx_region_create(&(struct mmx_region_options){.size = MIB});
    filled(mmx_region_alloc(region, MIB), MIB);
    mmx_region_reset(region);
    expect(mmx_region_route(region) == NULL);
    void *aligned;
    expect(posix_memalign(&aligned, 256, 1000) == 0);
    void *blocks[] = {aligned,           aligned_alloc(512, 1000),   valloc(1000),
                      calloc(10, 100),   realloc(NULL, 1000),        malloc(1000),
                      memalign(8, 1000), reallocarray(NULL, 10, 100)};
    expect(used(region) >= COUNT(blocks) * 1000);
    expect(is_aligned(blocks[0], 256) && is_aligned(blocks[1], 512) && is_aligned(blocks[2], 4096));
    expect(is_intact((struct block){blocks[3], 1000, 0}));
    for (size_t i = 0; i < COUNT(blocks); i++) {
        expect(is_aligned(blocks[i], 16) &&
               malloc_usable_size(blocks[i]) == (is_debug_strategy() ? 1000 : 1008));
        free(blocks[i]);
    }
    volatile size_t too_much = SIZE_MAX;
    expect_error(malloc(too_much), ENOMEM);
    expect_error(aligned_alloc(too_much / 2 + 1, 8), ENOMEM);
    expect_error(realloc(malloc(1), too_much), ENOMEM);
    expect(realloc(malloc(1), 0) == NULL);
    end(region);
}
END_TEST

START_TEST(routing_is_suspended_and_resumed) {
    struct mmx_region *outer = mmx_region_create(NULL), *inner = mmx_region_create(NULL);
    mmx_region_route(outer);
    struct mmx_region *suspended = mmx_region_route(NULL);
    struct block lasting = filled(malloc(100), 100);
    expect(suspended == outer && used(outer) == 0);
    expect(mmx_region_route(suspended) == NULL && mmx_region_route(inner) == outer);
    expect(strdup("in libc too") && used(inner) >= 32 && used(outer) == 0);
    expect(mmx_region_route(outer) == inner);
    mmx_region_destroy(inner);
    lasting.start = realloc(lasting.start, 100000);
    expect(used(outer) == 0);
    end(outer);
    expect(is_intact(lasting));
    free(lasting.start);
}
END_TEST

START_TEST(what_the_library_keeps_is_not_routed) {
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_region *region = mmx_region_create(NULL);
    mmx_region_route(region);
    struct mmx_pool *pool = mmx_pool_create(
        &(struct mmx_pool_options){.size = 8, .shared = true, .backing = backing_of(&lender)});
    mmx_pool_free(pool, mmx_pool_alloc(pool));
    mmx_region_destroy(mmx_region_create(NULL));
    mmx_realtime_destroy(mmx_realtime_create(NULL));
    mmx_pool_destroy(pool);
    expect(used(region) == 0);
    end(region);
}
END_TEST

static size_t malloc_align(void) {
    const char *setting = getenv("MMX_ALIGN");
    return setting ? strtoul(setting, NULL, 10) : 16;
}

START_TEST(the_newest_block_is_given_back_and_grows_in_place) {
    struct mmx_region *region = mmx_region_create(NULL);
    mmx_region_route(region);
    for (int i = 0; i < 1000; i++) free(malloc(100));
    size_t padding = used(region);
    expect(padding < malloc_align());
    char *block = malloc(10);
    for (size_t size = 20; size < 3000; size += 10) expect(realloc(block, size) == block);
    expect(used(region) == padding + 16 + 2992);
    free(block);
    for (int i = 0; i < 1000; i++) free(aligned_alloc(256, 100));
    expect(used(region) < padding + 256);
    mmx_region_destroy(region);
    expect(mmx_region_route(NULL) == NULL);
}
END_TEST

START_TEST(a_full_fixed_region_fails_malloc_and_keeps_the_block) {
    struct mmx_region *region =
        mmx_region_create(&(struct mmx_region_options){.size = 2096, .fixed = true});
    mmx_region_route(region);
    struct block block = filled(malloc(1000), 1000);
    expect(malloc(1));
    expect_error(realloc(block.start, 1100), ENOMEM);
    errno = 0;
    expect((block.start = realloc(block.start, 1020)) && errno == 0 && is_intact(block));
    expect_error(malloc(1), ENOMEM);
    end(region);
}
END_TEST

static void *move_to_the_heap(void *argument) {
    struct block *blocks = argument;
    for (size_t i = 0; blocks[i].start; i++) {
        expect(malloc_usable_size(blocks[i].start) >= blocks[i].size);
        if (i % 2) {
            free(blocks[i].start);
        } else {
            blocks[i].start = realloc(blocks[i].start, blocks[i].size + 100);
        }
    }
    return NULL;
}

/* The region lies on the stack, in a slot, in a chunk, and in a large block. */
START_TEST(another_thread_frees_and_resizes_routed_blocks) {
    static const size_t sizes[] = {1024, 1024, 100 * KIB, MIB};
    char stack[1024];
    void *buffer = _i ? malloc(sizes[_i]) : stack;
    struct mmx_region *region =
        mmx_region_create(&(struct mmx_region_options){.buffer = buffer, .size = sizes[_i]});
    struct block blocks[201] = {0};
    mmx_region_route(region);
    for (size_t i = 0; i < 200; i++) blocks[i] = filled(malloc(i * i + 1), i * i + 1);
    size_t before = used(region);
    in_another_thread(move_to_the_heap, blocks);
    expect(used(region) == before);
    end(region);
    memset(buffer, 0, sizes[_i]);
    if (_i) free(buffer);
    for (size_t i = 0; i < 200; i += 2) {
        expect(is_intact(blocks[i]));
        free(blocks[i].start);
    }
}
END_TEST

START_TEST(a_region_inside_a_routed_one_does_not_disturb_it) {
    struct mmx_region *outer = mmx_region_create(&(struct mmx_region_options){.size = 64 * KIB});
    for (int round = 0; round < 2; round++) {
        mmx_region_route(outer);
        for (int i = 0; i < 100; i++) free(realloc(malloc(50), 100));
        mmx_region_reset(outer);
        void *buffer = malloc(32 * KIB);
        struct mmx_region *inner =
            mmx_region_create(&(struct mmx_region_options){.buffer = buffer, .size = 32 * KIB});
        mmx_region_route(inner);
        void *block = malloc(mmx_region_stats(inner).free_bytes - 16);
        mmx_region_route(outer);
        size_t before = used(outer);
        free(block); /* it ends where the outer region's newest block does */
        expect(used(outer) == before);
        mmx_region_destroy(inner);
        free(buffer);
        mmx_region_reset(outer);
        for (int i = 0; i < 500; i++) expect(malloc_usable_size(malloc(48)) == 48);
    }
    end(outer);
}
END_TEST

static void *route_before_having_a_cache(void *unused) {
    char buffer[KIB];
    struct mmx_region *region =
        mmx_region_create(&(struct mmx_region_options){.buffer = buffer, .size = sizeof buffer});
    mmx_region_route(region);
    for (size_t i = 1; i <= 1000; i++) expect(malloc(16) && used(region) >= 32 * i);
    end(region);
    return unused;
}

START_TEST(a_new_thread_stays_routed_as_its_region_grows) {
    in_another_thread(route_before_having_a_cache, NULL);
}
END_TEST

static void allocate_in_child(void *region) {
    size_t before = used(region);
    _exit(malloc(100) && used(region) > before ? 0 : 1);
}

START_TEST(routing_lasts_across_fork) {
    struct mmx_region *region = mmx_region_create(NULL);
    mmx_region_route(region);
    pid_t child = fork();
    if (!child) allocate_in_child(region);
    end(region);
    int status;
    expect(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

/* Blocks of the heap take the addresses of regions that have gone, and must not pass for theirs. */
static void *mix_both_kinds(void *number) {
    struct random random = random_start((uintptr_t)number);
    enum { SLOTS = 64 };
    struct block lasting[SLOTS] = {0};
    for (size_t round = steps(200); round--;) {
        struct mmx_region *region = mmx_region_create(NULL);
        struct block routed[SLOTS] = {0};
        for (int step = 0; step < 200; step++) {
            bool is_routed = random_next(&random) & 1;
            struct block *block = &(is_routed ? routed : lasting)[random_next(&random) % SLOTS];
            size_t size = random_size(&random, 20 * KIB);
            mmx_region_route(is_routed || (block->start && step % 2) ? region : NULL);
            if (step % 3 == 0) {
                free(block->start);
                *block = (struct block){0};
                continue;
            }
            block->start = realloc(block->start, size);
            block->size = size < block->size ? size : block->size;
            expect(is_intact(*block));
            *block = filled(block->start, malloc_usable_size(block->start));
            expect(block->size >= size);
        }
        end(region);
    }
    for (size_t i = 0; i < SLOTS; i++) free(lasting[i].start);
    return NULL;
}

START_TEST(threads_mix_both_kinds_of_block) {
    size_t live_bytes = heap_live_bytes();
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        expect(pthread_create(&threads[i], NULL, mix_both_kinds, (void *)i) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
    expect(!is_default_strategy() || heap_live_bytes() < live_bytes + 64 * KIB);
}
END_TEST

void add_routing_tests(TCase *tests) {
    tcase_add_test(tests, every_call_that_allocates_is_routed);
    tcase_add_test(tests, routing_is_suspended_and_resumed);
    tcase_add_test(tests, what_the_library_keeps_is_not_routed);
    if (!is_debug_strategy())
        tcase_add_test(tests, the_newest_block_is_given_back_and_grows_in_place);
    if (malloc_align() <= 16)
        tcase_add_test(tests, a_full_fixed_region_fails_malloc_and_keeps_the_block);
    tcase_add_loop_test(tests, another_thread_frees_and_resizes_routed_blocks, 0, 4);
    tcase_add_test(tests, a_region_inside_a_routed_one_does_not_disturb_it);
    tcase_add_test(tests, a_new_thread_stays_routed_as_its_region_grows);
    tcase_add_test(tests, routing_lasts_across_fork);
    tcase_add_test(tests, threads_mix_both_kinds_of_block);
}
