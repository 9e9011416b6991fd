#include "base/elf.h"
#include "support/suite.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

/* The subject is libc, and functions of it that neither Check nor a sanitizer touches. */
static const char *const functions[] = {"a64l", "l64a", "insque", "remque", "ffsll", "getsubopt"};

static void *look_up(const char *name) {
    return dlsym(RTLD_NEXT, name);
}

static const void *libc(void) {
    Dl_info info;
    ck_assert(dladdr(look_up("a64l"), &info));
    return info.dli_fbase;
}

static bool is_writable(const void *address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    ck_assert_ptr_nonnull(maps);
    void *start, *end;
    char mode[5];
    do ck_assert_int_eq(fscanf(maps, "%p-%p %4s%*[^\n]", &start, &end, mode), 3);
    while (address >= end);
    fclose(maps);
    return mode[1] == 'w';
}

START_TEST(finds_what_the_loader_finds) {
    ck_assert_ptr_eq(mmx_elf_find(libc(), functions[_i]), look_up(functions[_i]));
}
END_TEST

START_TEST(finds_only_functions_by_their_whole_name) {
    ck_assert_ptr_null(mmx_elf_find(libc(), "a64"));
    ck_assert_ptr_null(mmx_elf_find(libc(), "a64ll"));
    ck_assert_ptr_null(mmx_elf_find(libc(), "optind"));
    ck_assert_ptr_null(mmx_elf_find(libc(), ""));
}
END_TEST

START_TEST(redirects_only_the_names_that_have_a_target) {
    void *target = look_up("insque"), *untouched = look_up("remque");
    const char *names[] = {"no_such_function", "l64a", "remque"};
    void *targets[] = {target, target, NULL};
    const void *image = libc();
    errno = EDOM;
    ck_assert(mmx_elf_redirect(image, names, targets, 3));
    ck_assert_int_eq(errno, EDOM);
    ck_assert_ptr_eq(look_up("l64a"), target);
    ck_assert_ptr_eq(look_up("remque"), untouched);
}
END_TEST

START_TEST(leaves_the_table_read_only) {
    Dl_info info; /* its name lies beside the symbols */
    ck_assert(dladdr(look_up("a64l"), &info));
    ck_assert(mmx_elf_redirect(info.dli_fbase, functions, &info.dli_saddr, 1));
    for (const char *at = info.dli_fbase; at < info.dli_sname; at += 4096)
        ck_assert(!is_writable(at));
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("elf");
    tcase_add_loop_test(tests, finds_what_the_loader_finds, 0,
                        sizeof functions / sizeof *functions);
    tcase_add_test(tests, finds_only_functions_by_their_whole_name);
    tcase_add_test(tests, redirects_only_the_names_that_have_a_target);
    tcase_add_test(tests, leaves_the_table_read_only);
    Suite *suite = suite_create("elf");
    suite_add_tcase(suite, tests);
    return suite;
}
