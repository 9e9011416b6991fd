/* A program that misuses the heap dies at once, with one line that names the call and the address.
 */
#include "base/compiler.h"
#include "support/child.h"
#include "support/suite.h"
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int malloc_trim(size_t); // NOLINT(*-redundant-declaration): musl's header lacks it

/* Slots, medium blocks that are cached and that are not, runs, and a mapping of its own. */
static const size_t sizes[] = {16, 40, 1000, 3000, 60 * MMX_KIB, 4 * MMX_MIB, 200 * MMX_MIB};

static void call_realloc(void *block) {
    if (!realloc(block, 24)) exit(1);
}

static void call_usable_size(void *block) {
    if (!malloc_usable_size(block)) exit(1);
}

static const struct call {
    const char *name;
    void (*make)(void *block);
} calls[] = {{"free", free}, {"realloc", call_realloc}, {"malloc_usable_size", call_usable_size}};

/* What one child does: `prepare`, if there is one, and then `call` on `address`. */
struct misuse {
    const struct call *call;
    char *address;
    void (*prepare)(const struct misuse *);
    size_t size;
    char *other; /* a live block of that size */
};

static void commit(void *argument) {
    const struct misuse *misuse = argument;
    if (misuse->prepare) misuse->prepare(misuse);
    misuse->call->make(misuse->address);
}

static void expect_abort(struct misuse misuse) {
    struct child child = child_run(commit, &misuse);
    const char *text = child.stderr_text;
    char start[80];
    size_t length = (size_t)snprintf(start, sizeof start, "mmx: %s(%p): ", misuse.call->name,
                                     (void *)misuse.address);
    ck_assert_msg(child_killed_by(&child, SIGABRT) && strncmp(text, start, length) == 0,
                  "size %zu: wanted \"%s\", got status %#x and \"%s\"", misuse.size, start,
                  (unsigned)child.status, text);
    size_t line_length = strcspn(text, "\n");
    ck_assert_uint_gt(line_length, length);
    /* An emulator adds a line of its own. */
    ck_assert_msg(text[line_length] && !strstr(text + line_length, "mmx"), "%s", text);
}

static void expect_every_call_to_abort(struct misuse misuse) {
    for (misuse.call = calls; misuse.call < calls + MMX_COUNT(calls); misuse.call++)
        expect_abort(misuse);
}

/* A victim and another block, each between live neighbours. */
static struct misuse among_neighbours(size_t size) {
    static char *blocks[5];
    for (size_t i = 0; i < MMX_COUNT(blocks); i++) {
        blocks[i] = calloc(1, size);
        if (!blocks[i]) ck_abort_msg("no block of %zu bytes", size);
    }
    return (struct misuse){.address = blocks[1], .size = size, .other = blocks[3]};
}

static void *free_on_thread(void *block) {
    free(block);
    return NULL;
}

static void free_elsewhere(void *block) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, free_on_thread, block) || pthread_join(thread, NULL)) exit(1);
}

static void freed(const struct misuse *misuse) {
    free(misuse->address);
}

static void freed_before_another(const struct misuse *misuse) {
    free(misuse->address);
    free(misuse->other);
}

static void freed_before_thousands(const struct misuse *misuse) {
    static void *others[20000];
    size_t count = misuse->size < 4 * MMX_KIB ? MMX_COUNT(others) : 2 * MMX_GIB / misuse->size / 8;
    for (size_t i = 0; i < count; i++) others[i] = malloc(misuse->size);
    free(misuse->address);
    for (size_t i = 0; i < count; i++) free(others[i]);
}

static void freed_and_trimmed(const struct misuse *misuse) {
    free(misuse->address);
    malloc_trim(0);
}

static void freed_by_realloc(const struct misuse *misuse) {
    if (realloc(misuse->address, 0)) exit(1);
}

static void freed_by_another_thread(const struct misuse *misuse) {
    free_elsewhere(misuse->address);
}

static void (*const histories[])(const struct misuse *) = {freed,
                                                           freed_before_another,
                                                           freed_before_thousands,
                                                           freed_and_trimmed,
                                                           freed_by_realloc,
                                                           freed_by_another_thread};

START_TEST(a_freed_block_is_refused) {
    struct misuse misuse = among_neighbours(sizes[_i % MMX_COUNT(sizes)]);
    misuse.prepare = histories[_i / MMX_COUNT(sizes)];
    expect_every_call_to_abort(misuse);
}
END_TEST

/* The thread is made before the first free, since making it allocates and could reuse the block. */
static void (*history)(const struct misuse *);
static sem_t second_free_is_due;
static pthread_t second_freer;

static void *free_when_due(void *block) {
    sem_wait(&second_free_is_due);
    return free_on_thread(block);
}

static void start_second_freer(const struct misuse *misuse) {
    sem_init(&second_free_is_due, 0, 0);
    if (pthread_create(&second_freer, NULL, free_when_due, misuse->address)) exit(1);
    history(misuse);
}

static void wake_second_freer(void *block) {
    (void)block;
    sem_post(&second_free_is_due);
    pthread_join(second_freer, NULL);
}

START_TEST(a_second_free_on_another_thread_is_refused) {
    struct misuse misuse = among_neighbours(sizes[_i % MMX_COUNT(sizes)]);
    history = histories[_i / MMX_COUNT(sizes)];
    misuse.prepare = start_second_freer;
    misuse.call = &(struct call){"free", wake_second_freer};
    expect_abort(misuse);
}
END_TEST

/* With no live block left around it, the victim's page goes back to the kernel and reads as zero.
 */
static char *crowd[4096];

static void freed_in_a_crowd_and_trimmed(const struct misuse *misuse) {
    (void)misuse;
    for (size_t i = 0; i < MMX_COUNT(crowd); i++)
        if (i % 512) free(crowd[i]);
    malloc_trim(0);
}

START_TEST(a_block_on_a_released_page_is_refused) {
    for (size_t i = 0; i < MMX_COUNT(crowd); i++) crowd[i] = malloc(sizes[_i]);
    expect_every_call_to_abort((struct misuse){
        .address = crowd[2048 + 256], .prepare = freed_in_a_crowd_and_trimmed, .size = sizes[_i]});
}
END_TEST

START_TEST(a_pointer_into_a_block_is_refused) {
    struct misuse misuse = among_neighbours(sizes[_i]);
    char *block = misuse.address;
    size_t offsets[] = {1, 8, 16, 32, 4096, 64 * MMX_KIB, 2 * MMX_MIB, misuse.size - 1};
    for (size_t i = 0; i < MMX_COUNT(offsets); i++) {
        misuse.address = block + offsets[i];
        if (offsets[i] < misuse.size) expect_every_call_to_abort(misuse);
    }
}
END_TEST

START_TEST(a_foreign_pointer_is_refused) {
    static _Alignas(16) char in_data[64];
    _Alignas(16) char on_stack[64] = "";
    char *mapped = mmap(NULL, MMX_MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *unreadable = mmap(NULL, MMX_MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mapped != MAP_FAILED && unreadable != MAP_FAILED);
    char *addresses[] = {in_data + 16,
                         on_stack + 16,
                         mapped,
                         mapped + 16,
                         unreadable + 4096,
                         (char *)16,
                         (char *)-16,
                         (char *)0xdeadbeefdeadbee0,
                         (char *)((uintptr_t)among_neighbours(40).address | (uintptr_t)1 << 52)};
    for (size_t i = 0; i < MMX_COUNT(addresses); i++)
        expect_every_call_to_abort((struct misuse){.address = addresses[i]});
}
END_TEST

/* Gets back a block that it freed, and gives it the contents that it had while it was free. */
static char *disguise_as_freed(size_t size) {
    static char contents[60 * MMX_KIB];
    /* A size's first blocks may lie where its later ones never go, and bump reuses only the
     * newest. */
    for (size_t victims = 0; victims < 10; victims++) {
        char *volatile victim = victims % 2 ? malloc(size) : among_neighbours(size).address;
        free(victim);
        memcpy(contents, victim, size); /* live neighbours keep it mapped */
        for (size_t tries = 0; tries < 1000; tries++)
            if (malloc(size) == victim) return memcpy(victim, contents, size);
    }
    exit(1);
}

static void use_disguised_blocks(void *argument) {
    size_t size = *(size_t *)argument;
    for (size_t i = 0; i < MMX_COUNT(calls); i++) calls[i].make(disguise_as_freed(size));
    free_elsewhere(disguise_as_freed(size));
}

START_TEST(a_live_block_that_looks_freed_is_accepted) {
    size_t size = sizes[_i];
    struct child child = child_run(use_disguised_blocks, &size);
    ck_assert_str_eq(child.stderr_text, "");
    ck_assert_int_eq(child.status, 0);
}
END_TEST

static int count_sizes_up_to(size_t most) {
    int count = 0;
    while (sizes[count] <= most) count++;
    return count;
}

Suite *test_suite(void) {
    int pairs = MMX_COUNT(histories) * MMX_COUNT(sizes);
    TCase *tests = tcase_create("misuse");
    tcase_add_loop_test(tests, a_freed_block_is_refused, 0, pairs);
    tcase_add_loop_test(tests, a_second_free_on_another_thread_is_refused, 0, pairs);
    tcase_add_loop_test(tests, a_block_on_a_released_page_is_refused, 0,
                        count_sizes_up_to(60 * MMX_KIB));
    tcase_add_loop_test(tests, a_pointer_into_a_block_is_refused, 0, MMX_COUNT(sizes));
    tcase_add_test(tests, a_foreign_pointer_is_refused);
    tcase_add_loop_test(tests, a_live_block_that_looks_freed_is_accepted, 0,
                        count_sizes_up_to(60 * MMX_KIB));
    Suite *suite = suite_create("misuse");
    suite_add_tcase(suite, tests);
    return suite;
}
