#include "all.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t destroyed;

static struct mmx_ref_type *type_with(void (*destructor)(void *)) {
    return mmx_ref_type_create(&(struct mmx_ref_options){"things", destructor});
}

static void count_destruction(void *object) {
    (void)object;
    __atomic_fetch_add(&destroyed, 1, __ATOMIC_RELAXED);
}

static size_t objects_of(struct mmx_ref_type *type) {
    return mmx_ref_stats(type).objects;
}

START_TEST(the_last_release_destroys) {
    struct mmx_ref_type *type = type_with(count_destruction);
    static const size_t sizes[] = {0, 1, 16, 1000, 65520, 65521, 70000, 3 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *object = mmx_ref_alloc_zeroed(type, sizes[i]);
        REQUIRE((uintptr_t)object % 16 == 0 && mmx_ref_size(object) == sizes[i]);
        for (size_t at = 0; at < sizes[i]; at++) REQUIRE(!object[at]++);
        {
            MMX_SCOPED_REF char *second = mmx_ref_retain(object);
            REQUIRE(second == object && mmx_ref_count(object) == 2);
        }
        REQUIRE(mmx_ref_count(object) == 1 && destroyed == i);
        mmx_ref_release(object);
        REQUIRE(destroyed == i + 1);
    }
    REQUIRE(mmx_ref_type_destroy(type));
}

START_TEST(takes_null_and_refuses_impossible_sizes) {
    REQUIRE(!mmx_ref_retain(NULL) && !mmx_ref_count(NULL) && !mmx_ref_size(NULL));
    REQUIRE(!mmx_weak_create(NULL) && !mmx_weak_retain(NULL) && !mmx_weak_lock(NULL));
    mmx_ref_release(NULL);
    mmx_weak_release(NULL);
    REQUIRE(mmx_ref_type_destroy(NULL) && mmx_ref_type_destroy(mmx_ref_type_create(NULL)));
    struct mmx_buffer *buffer = mmx_buffer_create(NULL, "a", 1), *none = NULL;
    for (size_t below = 0; below < 40; below++) {
        FAILS_WITH(ENOMEM, mmx_ref_alloc(NULL, SIZE_MAX - below));
        FAILS_WITH(ENOMEM, mmx_ref_alloc_zeroed(NULL, SIZE_MAX - below));
        FAILS_WITH(ENOMEM, mmx_buffer_resize(&buffer, SIZE_MAX - below));
        FAILS_WITH(ENOMEM, mmx_buffer_append(&buffer, "b", SIZE_MAX - below));
    }
    FAILS_WITH(EINVAL, mmx_buffer_edit(&none));
    FAILS_WITH(EINVAL, mmx_buffer_create(type_with(count_destruction), "a", 1));
    REQUIRE(objects_of(NULL) == 1);
}

static struct mmx_weak *made_while_dying;

static void watch_self(void *object) {
    made_while_dying = mmx_weak_create(object);
    REQUIRE(!mmx_weak_lock(made_while_dying));
}

START_TEST(a_weak_reference_outlives_its_object) {
    struct mmx_ref_type *type = type_with(watch_self);
    for (int has_weak = 0; has_weak < 2; has_weak++) {
        void *object = mmx_ref_alloc(type, 8);
        struct mmx_weak *weak = has_weak ? mmx_weak_create(object) : NULL;
        mmx_ref_release(mmx_weak_lock(weak));
        mmx_ref_release(object);
        REQUIRE(!mmx_weak_lock(weak) && mmx_weak_retain(weak) == weak);
        mmx_weak_release(weak);
        mmx_weak_release(weak);
        REQUIRE(objects_of(type) == 1);
        mmx_weak_release(made_while_dying);
        REQUIRE(objects_of(type) == 0);
    }
}

struct node {
    struct mmx_weak *parent;
    void *children[];
};

static size_t children_of(const struct node *node) {
    return (mmx_ref_size(node) - sizeof *node) / sizeof(void *);
}

static void release_children(void *object) {
    struct node *node = object;
    destroyed++;
    REQUIRE(!mmx_weak_lock(node->parent));
    mmx_weak_release(node->parent);
    for (size_t i = 0; i < children_of(node); i++) mmx_ref_release(node->children[i]);
}

/* Each node's last child is the next node, and the others are leaves. */
static struct node *make_chain(struct mmx_ref_type *type, size_t length, size_t width) {
    struct node *next = NULL;
    for (size_t i = 0; i < length; i++) {
        struct node *node = mmx_ref_alloc_zeroed(type, sizeof *node + width * sizeof(void *));
        for (size_t leaf = 0; leaf + 1 < width; leaf++)
            node->children[leaf] = mmx_ref_alloc_zeroed(type, sizeof *node);
        node->children[width - 1] = next;
        if (next && i % 2) next->parent = mmx_weak_create(node);
        next = node;
    }
    return next;
}

static void *release(void *object) {
    mmx_ref_release(object);
    return NULL;
}

static void release_chain_on_small_stack(size_t length, size_t width) {
    struct mmx_ref_type *type = type_with(release_children);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB / 8);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &attributes, release, make_chain(type, length, width)) == 0);
    pthread_join(thread, NULL);
    ck_assert_uint_eq(destroyed, length * width);
    REQUIRE(mmx_ref_type_destroy(type));
}

START_TEST(a_chain_of_a_million_needs_little_stack) {
    release_chain_on_small_stack(1000000, 1);
}

START_TEST(so_does_a_chain_of_wide_nodes) {
    release_chain_on_small_stack(1000, 40);
}

START_TEST(releasing_needs_no_memory) {
    struct mmx_ref_type *type = type_with(release_children);
    struct node *chain = make_chain(type, 1000, 40);
    struct mmx_buffer *buffer = mmx_buffer_create(NULL, "abc", 3), *own = mmx_buffer_share(buffer);
    struct mmx_buffer *single = mmx_buffer_create(NULL, "abc", 3);
    void *hoard = exhaust_memory();
    FAILS_WITH(ENOMEM, mmx_ref_alloc(type, 8));
    FAILS_WITH(ENOMEM, mmx_buffer_edit(&own));
    FAILS_WITH(ENOMEM, mmx_buffer_append(&own, "d", 1));
    FAILS_WITH(ENOMEM, mmx_buffer_resize(&single, MIB));
    REQUIRE(own == buffer && mmx_ref_count(buffer) == 2 && mmx_buffer_size(single) == 3);
    REQUIRE(memcmp(mmx_buffer_bytes(single), "abc", 3) == 0 && objects_of(NULL) == 2);
    errno = EDOM;
    mmx_ref_release(chain);
    REQUIRE(errno == EDOM && destroyed == 40000 && mmx_ref_type_destroy(type));
    restore_memory(hoard);
}

/* Each slot is a value, of which buffers must be indistinguishable from copies. */
START_TEST(buffers_behave_as_copies) {
    enum { SLOTS = 8, MOST = 6000 };
    static char models[SLOTS][2 * MOST];
    struct mmx_ref_type *type = type_with(NULL);
    struct mmx_buffer *buffers[SLOTS];
    size_t sizes[SLOTS] = {0};
    for (size_t i = 0; i < SLOTS; i++) buffers[i] = mmx_buffer_create(type, NULL, 0);
    struct random random = random_start(1);
    for (size_t step = 0; step < rounds(5000); step++) {
        size_t one = random_next(&random) % SLOTS, other = random_next(&random) % SLOTS;
        struct mmx_buffer *was = buffers[one];
        size_t choice = random_next(&random) % 4;
        if (choice == 0) {
            buffers[one] = mmx_buffer_share(buffers[other]);
            mmx_ref_release(was);
            memmove(models[one], models[other], sizes[one] = sizes[other]);
        } else if (choice == 1 && sizes[one]) {
            bool was_shared = mmx_ref_count(was) > 1;
            size_t at = random_next(&random) % sizes[one];
            ((char *)mmx_buffer_edit(&buffers[one]))[at] = models[one][at] = (char)step;
            REQUIRE((buffers[one] != was) == was_shared);
        } else if (choice == 2 && sizes[one] + sizes[other] <= MOST) {
            REQUIRE(
                mmx_buffer_append(&buffers[one], mmx_buffer_bytes(buffers[other]), sizes[other]));
            memcpy(models[one] + sizes[one], models[other], sizes[other]);
            sizes[one] += sizes[other];
        } else {
            memset(models[one] + sizes[one], 0, MOST);
            sizes[one] = random_size(&random, MOST) - 1;
            REQUIRE(mmx_buffer_resize(&buffers[one], sizes[one]));
        }
        for (size_t i = 0; i < SLOTS; i++)
            REQUIRE(mmx_buffer_size(buffers[i]) == sizes[i] &&
                    memcmp(mmx_buffer_bytes(buffers[i]), models[i], sizes[i]) == 0);
    }
    for (size_t i = 0; i < SLOTS; i++) mmx_ref_release(buffers[i]);
    struct mmx_stats_account account = account_of("ref", "things");
    REQUIRE(!account.objects && !account.held_bytes && !account.used_bytes);
}

START_TEST(a_buffer_grows_by_small_steps_up_to_the_limit) {
    struct mmx_buffer *buffer = mmx_buffer_create(NULL, NULL, 0);
    size_t count = 0;
    for (size_t step[8] = {0}; mmx_buffer_append(&buffer, step, sizeof step);) step[0] = ++count;
    REQUIRE(errno == ENOMEM && mmx_buffer_size(buffer) == 64 * count);
    REQUIRE(mmx_ref_stats(NULL).used_bytes == 64 * count &&
            64 * count > mmx_stats_read().limit_bytes / 10 * 9);
    for (size_t i = 0; i < count; i++)
        REQUIRE(((const size_t *)mmx_buffer_bytes(buffer))[8 * i] == i);
}

START_TEST(a_buffer_is_copied_only_when_it_must_be) {
    struct mmx_buffer *buffer = mmx_buffer_create(NULL, "ab", 2), *own = mmx_buffer_share(buffer);
    REQUIRE(mmx_buffer_resize(&own, 2) && mmx_buffer_append(&own, "", 0) && own == buffer);
    struct mmx_weak *weak = mmx_weak_create(buffer);
    mmx_ref_release(buffer);
    REQUIRE(mmx_buffer_edit(&own) && own != buffer && !mmx_weak_lock(weak));
}

/* Threads pass objects and weak references through slots, and lock them as they die. */
enum { ALIVE = 0x600d, SHARED_SLOTS = 4 };
static struct {
    struct mmx_ref_type *type;
    void *objects[SHARED_SLOTS];
    struct mmx_weak *weaks[SHARED_SLOTS];
    size_t made, streams;
} shared;

static void mark_dead(void *object) {
    REQUIRE(*(int *)object == ALIVE);
    *(int *)object = 0;
    count_destruction(object);
}

static void *pass_around(void *unused) {
    struct random random = random_start(__atomic_fetch_add(&shared.streams, 1, __ATOMIC_RELAXED));
    for (size_t step = 0; step < rounds(10000); step++) {
        size_t slot = random_next(&random) % SHARED_SLOTS;
        struct mmx_weak *weak = __atomic_exchange_n(&shared.weaks[slot], NULL, __ATOMIC_ACQ_REL);
        int *object = random_next(&random) % 3 ? mmx_weak_lock(weak) : NULL;
        mmx_weak_release(weak);
        if (!object) {
            object = mmx_ref_alloc(shared.type, 3 + random_size(&random, 2000));
            *object = ALIVE;
            __atomic_fetch_add(&shared.made, 1, __ATOMIC_RELAXED);
        }
        REQUIRE(*object == ALIVE);
        mmx_weak_release(
            __atomic_exchange_n(&shared.weaks[slot], mmx_weak_create(object), __ATOMIC_ACQ_REL));
        slot = random_next(&random) % SHARED_SLOTS;
        mmx_ref_release(__atomic_exchange_n(&shared.objects[slot], object, __ATOMIC_ACQ_REL));
    }
    return unused;
}

static void *pass_around_on_threads(void *unused) {
    on_threads(3, pass_around, NULL);
    return unused;
}

START_TEST(threads_share_objects_while_the_process_forks) {
    shared.type = type_with(mark_dead);
    pthread_t thread;
    pthread_create(&thread, NULL, pass_around_on_threads, NULL);
    for (int forks = 0; forks < 10; forks++) {
        pid_t child = fork();
        if (child == 0) {
            struct mmx_ref_type *type = type_with(NULL);
            mmx_ref_release(mmx_ref_alloc(type, 10));
            _exit(!mmx_ref_type_destroy(type));
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    pthread_join(thread, NULL);
    for (size_t i = 0; i < SHARED_SLOTS; i++) {
        mmx_ref_release(shared.objects[i]);
        mmx_weak_release(shared.weaks[i]);
    }
    ck_assert_uint_eq(destroyed, shared.made);
    REQUIRE(mmx_ref_type_destroy(shared.type));
    struct mmx_stats_account account = account_of("ref", "things");
    REQUIRE(!account.objects && !account.held_bytes);
}

static void *make_unnamed(void *unused) {
    REQUIRE(mmx_ref_alloc(NULL, 10));
    return unused;
}

static void *make_unnamed_on_threads(void *unused) {
    on_threads(4, make_unnamed, NULL);
    return unused;
}

START_TEST(the_first_objects_may_race_with_each_other_and_a_fork) {
    pthread_t thread;
    pthread_create(&thread, NULL, make_unnamed_on_threads, NULL);
    pid_t child = fork();
    if (child == 0) _exit(!mmx_ref_alloc(NULL, 10));
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    pthread_join(thread, NULL);
    REQUIRE(objects_of(NULL) == 4 && account_of("ref", "").used_bytes == 40);
}

static void *retain_and_release(void *object) {
    for (int i = 0; i < 300000; i++) mmx_ref_release(mmx_ref_retain(object));
    return NULL;
}

START_TEST(no_count_is_lost) {
    void *object = mmx_ref_alloc(type_with(count_destruction), 1);
    on_threads(4, retain_and_release, object);
    REQUIRE(mmx_ref_count(object) == 1 && !destroyed);
}

static pthread_key_t late_key;

static void *leave_to_destructor(void *type) {
    pthread_setspecific(late_key, mmx_ref_alloc(type, 100));
    return NULL;
}

START_TEST(a_thread_may_release_as_it_exits) {
    struct mmx_ref_type *type = type_with(NULL);
    mmx_ref_release(mmx_ref_alloc(type, 1)); /* so that our key comes after the library's */
    pthread_key_create(&late_key, (void (*)(void *))mmx_ref_release);
    struct mmx_stats before, after;
    before = mmx_stats_read();
    for (int i = 0; i < 100; i++) on_threads(2, leave_to_destructor, type);
    after = mmx_stats_read();
    REQUIRE(objects_of(type) == 0 && after.held_bytes < before.held_bytes + MIB);
}

START_TEST(the_report_has_exact_figures) {
    static void *objects[5000];
    size_t count = _i ? COUNT(objects) : 10;
    struct mmx_ref_type *type = type_with(NULL);
    for (size_t i = 0; i < count; i++) objects[i] = mmx_ref_alloc(type, 24);
    for (size_t i = 3; i < count; i++) mmx_ref_release(objects[i]);
    struct mmx_stats_account account = account_of("ref", "things");
    REQUIRE(account.objects == 3 && account.used_bytes == 72 && account.held_bytes == 120);
    REQUIRE(account.peak_objects == count && account.peak_used_bytes == count * 24);
}

START_TEST(a_type_with_objects_stays) {
    struct mmx_ref_type *type = type_with(NULL);
    void *object = mmx_ref_alloc(type, 1);
    FAILS_WITH(EBUSY, mmx_ref_type_destroy(type));
    mmx_ref_release(object);
    for (int i = 1; i < 1023; i++) REQUIRE(type_with(NULL));
    FAILS_WITH(ENOSPC, type_with(NULL));
    REQUIRE(mmx_ref_type_destroy(type) && (type = mmx_ref_type_create(NULL)));
    mmx_ref_alloc(type, 1);
    REQUIRE(account_of("ref", "").objects == 1 && account_of("ref", "things").objects == 0);
}

static void *released(void) {
    void *object = mmx_ref_alloc(NULL, 10);
    mmx_ref_release(object);
    return object;
}

static void release_twice(void *unused) {
    (void)unused;
    mmx_ref_release(released());
}

static void retain_the_dead(void *unused) {
    (void)unused;
    void *object = mmx_ref_alloc(NULL, 10);
    mmx_weak_create(object);
    mmx_ref_release(object);
    mmx_ref_retain(object);
}

static void retain_too_often(void *unused) {
    (void)unused;
    void *object = mmx_ref_alloc(NULL, 10);
    mmx_ref_header_of_(object)->counts = INT32_MAX * MMX_REF_ONE_ + 1;
    mmx_ref_retain(object);
}

static void release_weak_twice(void *unused) {
    (void)unused;
    struct mmx_weak *weak = mmx_weak_create(mmx_ref_alloc(NULL, 10));
    mmx_weak_release(weak);
    mmx_weak_release(weak);
}

static const struct misuse always_caught[] = {
    {release_twice, "mmx_ref_release"},
    {retain_the_dead, "use after release"},
    {retain_too_often, "too many references"},
    {release_weak_twice, "use after release"},
};

START_TEST(cheap_checks_are_always_on) {
    expect_abort(always_caught[_i]);
}

static void retain_released(void *unused) {
    (void)unused;
    mmx_ref_retain(released());
}

static void lock_released(void *unused) {
    (void)unused;
    mmx_weak_lock((struct mmx_weak *)mmx_ref_header_of_(released()));
}

static void edit_released(void *unused) {
    (void)unused;
    mmx_buffer_edit(&(struct mmx_buffer *){released()});
}

static void free_object(void *unused) {
    (void)unused;
    free(mmx_ref_alloc(NULL, 10));
}

static void release_block(void *unused) {
    (void)unused;
    void *volatile block = malloc(10);
    mmx_ref_release(block);
}

static void destroy_type_in_use(void *unused) {
    (void)unused;
    struct mmx_ref_type *type = type_with(NULL);
    mmx_ref_alloc(type, 1);
    mmx_ref_type_destroy(type);
}

static void use_destroyed_type(void *unused) {
    (void)unused;
    struct mmx_ref_type *type = type_with(NULL);
    mmx_ref_type_destroy(type);
    mmx_ref_alloc(type, 1);
}

static const struct misuse caught_by_debug[] = {
    {release_twice, "use after free"},
    {retain_released, "use after free"},
    {lock_released, "use after free"},
    {edit_released, "use after free"},
    {free_object, "mismatched mmx_ref_alloc and free"},
    {release_block, "mismatched malloc and mmx_ref_release"},
    {destroy_type_in_use, "type 'things' still has 1 referenced object"},
    {use_destroyed_type, "the type was destroyed"},
};

START_TEST(debug_names_misuse_of_references) {
    expect_abort(caught_by_debug[_i]);
}

void add_ref_tests(struct cases cases) {
    tcase_add_test(cases.anywhere, the_last_release_destroys);
    tcase_add_test(cases.anywhere, takes_null_and_refuses_impossible_sizes);
    tcase_add_test(cases.anywhere, a_weak_reference_outlives_its_object);
    tcase_add_test(cases.anywhere, so_does_a_chain_of_wide_nodes);
    tcase_add_test(cases.anywhere, buffers_behave_as_copies);
    tcase_add_test(cases.anywhere, a_buffer_is_copied_only_when_it_must_be);
    tcase_add_test(cases.anywhere, threads_share_objects_while_the_process_forks);
    tcase_add_loop_test(cases.anywhere, the_report_has_exact_figures, 0, 2);
    tcase_add_test(cases.heavy, a_chain_of_a_million_needs_little_stack);
    tcase_add_test(cases.heavy, no_count_is_lost);
    tcase_add_loop_test(cases.heavy, the_first_objects_may_race_with_each_other_and_a_fork, 0, 10);
    tcase_add_test(cases.heavy, a_thread_may_release_as_it_exits);
    tcase_add_test(cases.heavy, a_type_with_objects_stays);
    tcase_add_loop_test(cases.heavy, cheap_checks_are_always_on, 0, COUNT(always_caught));
    tcase_add_test(cases.under_limit, a_buffer_grows_by_small_steps_up_to_the_limit);
    tcase_add_test(cases.under_limit, releasing_needs_no_memory);
    tcase_add_loop_test(cases.under_debug, debug_names_misuse_of_references, 0,
                        COUNT(caught_by_debug));
}
