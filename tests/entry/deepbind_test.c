/* Plugins opened with RTLD_DEEPBIND share the process's heap, and dlopen is otherwise glibc's. */
#include "base/compiler.h"
#include "entry/deepbind_plugins.h"
#include "support/suite.h"
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __GLIBC__
Suite *test_suite(void) {
    exit(77); /* skipped: only glibc has the flag */
}
#else

enum { DEEP = RTLD_NOW | RTLD_DEEPBIND, THREADS = 8 };
static const int modes[] = {DEEP, RTLD_LAZY | RTLD_DEEPBIND, RTLD_NOW};

/* A program's own version of a function stands in front of libmmx's. */
void *pvalloc(size_t size) {
    return valloc(size);
}

static const char *path_of(const char *plugin) {
    static __thread char path[4096];
    snprintf(path, sizeof path, "%s/entry/.libs/deepbind_%s_plugin.so",
             getenv("TEST_BUILD") ?: "..", plugin);
    return path;
}

static void *loaded(void *handle) {
    ck_assert_msg(handle, "%s", dlerror());
    return handle;
}

static void trade_with(void *plugin) {
    trade_function *trade = (trade_function *)dlsym(loaded(plugin), "plugin_trade");
    char *text = trade(strdup("one heap"));
    ck_assert_str_eq(text, "one heap");
    free(text);
}

START_TEST(blocks_cross_to_a_c_plugin) {
    trade_with(dlopen(path_of("c"), modes[_i]));
}
END_TEST

START_TEST(blocks_cross_to_a_cxx_plugin) {
    trade_with(dlopen(path_of("cxx"), modes[_i]));
}
END_TEST

START_TEST(a_plugin_finds_what_everybody_finds) {
    char names[] = "malloc free calloc realloc reallocarray memalign aligned_alloc posix_memalign "
                   "valloc pvalloc malloc_usable_size free_sized free_aligned_sized mallopt "
                   "malloc_trim mallinfo mallinfo2 malloc_info malloc_stats __libc_malloc "
                   "__libc_free __libc_calloc __libc_realloc __libc_memalign __libc_valloc "
                   "__libc_pvalloc __libc_mallinfo __libc_mallopt";
    void *plugin = loaded(dlopen(path_of("c"), DEEP));
    for (char *rest = names, *name; (name = strsep(&rest, " "));) {
        void *found = dlsym(plugin, name); /* NULL if this glibc is too old to have it */
        ck_assert_msg(!found || found == dlsym(RTLD_DEFAULT, name), "%s is glibc's", name);
    }
    ck_assert_ptr_eq(dlsym(plugin, "pvalloc"), (void *)pvalloc);
}
END_TEST

START_TEST(libc_is_left_alone_without_the_flag) {
    void *plugin = loaded(dlopen(path_of("c"), RTLD_NOW));
    ck_assert_ptr_ne(dlsym(plugin, "malloc"), dlsym(RTLD_DEFAULT, "malloc"));
}
END_TEST

static void *open_from(void *opener, const char *name, int flags) {
    return ((open_function *)dlsym(loaded(opener), "plugin_open"))(dlopen, name, flags);
}

START_TEST(the_callers_runpath_is_searched) {
    void *opener = dlopen(path_of("opener"), RTLD_NOW);
    ck_assert_ptr_null(dlopen("deepbind_c_plugin.so", RTLD_NOW));
    trade_with(open_from(opener, "deepbind_c_plugin.so", modes[_i]));
}
END_TEST

START_TEST(origin_is_the_callers_folder) {
    void *opener = dlopen(path_of("opener"), RTLD_NOW);
    ck_assert_ptr_null(dlopen("$ORIGIN/deepbind_c_plugin.so", RTLD_NOW));
    trade_with(open_from(opener, "$ORIGIN/deepbind_c_plugin.so", modes[_i]));
}
END_TEST

START_TEST(the_callers_namespace_is_kept) {
    void *opener = dlmopen(LM_ID_NEWLM, path_of("opener"), RTLD_NOW);
    Lmid_t namespace = LM_ID_BASE;
    dlinfo(loaded(open_from(opener, "deepbind_c_plugin.so", modes[_i])), RTLD_DI_LMID, &namespace);
    ck_assert_int_ne(namespace, LM_ID_BASE);
}
END_TEST

START_TEST(dlerror_tells_of_this_call_only) {
    ck_assert_ptr_null(dlopen("/no/such/plugin.so", modes[_i]));
    ck_assert_ptr_nonnull(strstr(dlerror(), "/no/such/plugin.so"));
    ck_assert_ptr_null(dlerror());
    ck_assert_ptr_null(dlsym(RTLD_DEFAULT, "no_such_symbol"));
    ck_assert_ptr_nonnull(dlopen(path_of("c"), modes[_i]));
    ck_assert_ptr_null(dlerror());
}
END_TEST

START_TEST(errno_is_kept) {
    errno = EDOM;
    void *program = dlopen(NULL, modes[_i]);
    ck_assert(errno == EDOM && program);
}
END_TEST

static void *open_and_trade(void *gate) {
    pthread_barrier_wait(gate);
    trade_with(dlopen(path_of("c"), DEEP));
    return NULL;
}

START_TEST(threads_may_race_to_be_first) {
    pthread_t threads[THREADS];
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, open_and_trade, &gate), 0);
    for (size_t i = 0; i < THREADS; i++) ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("deepbind");
    tcase_add_loop_test(tests, blocks_cross_to_a_c_plugin, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, blocks_cross_to_a_cxx_plugin, 0, MMX_COUNT(modes));
    tcase_add_test(tests, a_plugin_finds_what_everybody_finds);
    tcase_add_test(tests, libc_is_left_alone_without_the_flag);
    tcase_add_loop_test(tests, the_callers_runpath_is_searched, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, origin_is_the_callers_folder, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, the_callers_namespace_is_kept, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, dlerror_tells_of_this_call_only, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, errno_is_kept, 0, MMX_COUNT(modes));
    tcase_add_loop_test(tests, threads_may_race_to_be_first, 0, 20);
    Suite *suite = suite_create("deepbind");
    suite_add_tcase(suite, tests);
    return suite;
}
#endif
