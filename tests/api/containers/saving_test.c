/* Stands between the library and the kernel, to kill a writer or fill its disk at each call. */
#include "api/store/crc32c.h"
#include "base/compiler.h"
#include "support/random.h"
#include "support/suite.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <mmx/store.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PATH "a.store"
#define DRAFT PATH ".mmx-draft"
enum { SIZE = 100000, WRITE_MAX = 16384 };

static struct {
    bool hides_owner; /* every name is a stranger's */
    void (*before_call)(long number);
    bool is_on;
    bool kills;      /* or else the disk is full... */
    long calls_left; /* ...from this call on */
    char trace[64];  /* a letter for each write, sync and rename, without repeated writes */
} kernel;

static char letter_for(long number) {
    return (char)(number == SYS_write      ? 'w'
                  : number == SYS_fsync    ? 's'
                  : number == SYS_renameat ? 'r'
                                           : 0);
}

long syscall(long number, ...) {
    static long (*real)(long, ...);
    if (!real) real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < MMX_COUNT(words); i++) words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (kernel.before_call) kernel.before_call(number);
    if (kernel.is_on) {
        char letter = letter_for(number);
        bool is_due = kernel.calls_left-- <= 0;
        if (is_due && kernel.kills) raise(SIGKILL);
        if (is_due && (letter || (number == SYS_openat && words[2] & O_CREAT))) {
            errno = ENOSPC;
            return -1;
        }
        if (letter == 'w' && words[2] > WRITE_MAX) words[2] = WRITE_MAX;
        if (letter != 'w' || !strchr(kernel.trace, 'w'))
            kernel.trace[strlen(kernel.trace)] = letter;
    }
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (kernel.hides_owner && number == SYS_newfstatat) ((struct stat *)words[2])->st_uid++;
    return result;
}

/* Each edition has its own size and filling. */
static bool save_edition(int edition, const char *path) {
    struct mmx_store *store = mmx_store_create(NULL);
    size_t size = SIZE + 16 * (size_t)edition;
    uint64_t link = mmx_store_alloc(store, size);
    memset(mmx_store_at(store, link, size), edition, size);
    mmx_store_set_root(store, link);
    bool saved = mmx_store_save(store, path);
    kernel.is_on = false;
    mmx_store_destroy(store);
    return saved;
}

static int edition_in(const char *path) {
    enum mmx_store_refusal refusal;
    struct mmx_store *store = mmx_store_open(path, NULL, &refusal);
    ck_assert_msg(store, "%s", mmx_store_explain(refusal));
    size_t size = mmx_store_size(store, mmx_store_root(store));
    const unsigned char *bytes = mmx_store_at(store, mmx_store_root(store), size);
    int edition = bytes[0];
    ck_assert(size == SIZE + 16 * (size_t)edition && memcmp(bytes, bytes + 1, size - 1) == 0);
    mmx_store_destroy(store);
    return edition;
}

static void strike_at(long call, bool kills) {
    kernel = (__typeof__(kernel)){.is_on = true, .kills = kills, .calls_left = call};
}

static int status_of(pid_t child) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

START_TEST(the_data_is_on_the_disk_before_the_name) {
    strike_at(LONG_MAX, false);
    ck_assert(save_edition(1, PATH));
    ck_assert_str_eq(kernel.trace, "wsrs");
}

START_TEST(a_writer_killed_at_any_call_leaves_a_whole_file) {
    ck_assert(save_edition(0, PATH));
    int olds = 0, news = 0;
    for (int edition = 1, status = 1; status; edition++) {
        int old = edition_in(PATH);
        pid_t child = fork();
        if (child == 0) {
            strike_at(edition - 1, true);
            _exit(!save_edition(edition, PATH));
        }
        status = status_of(child);
        ck_assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        int found = edition_in(PATH);
        ck_assert(found == edition || (found == old && status));
        found == old ? olds++ : news++;
    }
    ck_assert(olds > SIZE / WRITE_MAX && news > 1 && access(DRAFT, F_OK) != 0);
}

START_TEST(a_disk_that_fills_at_any_call_leaves_a_whole_file) {
    ck_assert(save_edition(0, PATH));
    int next_descriptor = dup(0), failures = 0;
    close(next_descriptor);
    for (int edition = 1;; edition++, failures++) {
        strike_at(edition - 1, false);
        if (save_edition(edition, PATH)) break;
        ck_assert_int_eq(errno, ENOSPC);
        ck_assert_int_eq(edition_in(PATH), strchr(kernel.trace, 'r') ? edition : 0);
        ck_assert(access(DRAFT, F_OK) != 0);
    }
    ck_assert(failures > SIZE / WRITE_MAX && dup(0) == next_descriptor);
}

START_TEST(a_limit_on_files_raises_no_signal) {
    ck_assert(save_edition(1, PATH));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SIZE / 2, SIZE / 2});
    ck_assert(!save_edition(2, PATH) && errno == EFBIG);
    ck_assert(edition_in(PATH) == 1 && access(DRAFT, F_OK) != 0);
}

START_TEST(writers_take_turns_while_some_are_killed) {
    ck_assert(save_edition(0, PATH));
    struct random random = random_start(1);
    for (int round = 0; round < 5; round++) {
        pid_t writers[3];
        for (int i = 0; i < 3; i++) {
            if ((writers[i] = fork())) continue;
            for (int saves = 0; saves < 5; saves++)
                if (!save_edition(i + 1, PATH)) _exit(1);
            _exit(0);
        }
        for (size_t reads = random_between(&random, 0, 100); reads; reads--) edition_in(PATH);
        kill(writers[0], SIGKILL);
        ck_assert_int_eq(WEXITSTATUS(status_of(writers[0])), 0);
        ck_assert(status_of(writers[1]) == 0 && status_of(writers[2]) == 0);
        ck_assert_int_gt(edition_in(PATH), 0);
    }
}

START_TEST(keeps_links_and_rights) {
    ck_assert(mkdir("folder", 0700) == 0 && symlink("../" PATH, "folder/link") == 0);
    umask(022);
    struct stat status;
    ck_assert(save_edition(1, "folder/link") && stat(PATH, &status) == 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0644);
    ck_assert(chmod(PATH, 0660) == 0 && save_edition(2, "folder/link"));
    ck_assert(edition_in(PATH) == 2 && stat(PATH, &status) == 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0660);
}

static void expect_refusal(const char *path, int error) {
    ck_assert(!save_edition(1, path));
    ck_assert_int_eq(errno, error);
}

START_TEST(replaces_nothing_but_a_file) {
    ck_assert(mkfifo("pipe", 0600) == 0 && symlink("loop", "loop") == 0);
    expect_refusal("pipe", EINVAL);
    expect_refusal("loop", ELOOP);
    expect_refusal(".", EISDIR);
    expect_refusal("./", EISDIR);
    expect_refusal("", ENOENT);
    expect_refusal("absent/" PATH, ENOENT);
    ck_assert(save_edition(3, "other") && link("other", DRAFT) == 0 && save_edition(4, PATH));
    ck_assert(symlink("other", DRAFT) == 0);
    expect_refusal(PATH, ELOOP);
    ck_assert(edition_in("other") == 3 && edition_in(PATH) == 4);
    char name[PATH_MAX + 10] = "";
    ck_assert(save_edition(5, memset(name, 'n', NAME_MAX)) && edition_in(name) == 5);
    expect_refusal(memset(name, 'n', NAME_MAX + 1), ENAMETOOLONG);
    expect_refusal(memset(name, 'n', PATH_MAX + 1), ENAMETOOLONG);
}

START_TEST(refuses_a_name_that_would_not_keep_the_store) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "/proc/self/fd/%d", open("gone", O_WRONLY | O_CREAT, 0600));
    ck_assert(unlink("gone") == 0);
    expect_refusal(name, EINVAL);
    expect_refusal(DRAFT, EINVAL);
    snprintf(name, sizeof name, "%0244d.mmx-draft", 0); /* which is its own draft's */
    expect_refusal(name, EINVAL);
}

/* So that permissions bind root too. */
static void drop_capabilities(void) {
    uint32_t header[2] = {0x20080522}, none[6] = {0};
    ck_assert(syscall(SYS_capset, header, none) == 0);
}

START_TEST(leaves_a_read_only_file_alone) {
    drop_capabilities();
    ck_assert(save_edition(2, PATH) && chmod(PATH, 0444) == 0);
    expect_refusal(PATH, EACCES);
    ck_assert(edition_in(PATH) == 2 && access(DRAFT, F_OK) != 0);
}

START_TEST(follows_a_link_in_a_folder_that_it_cannot_list) {
    drop_capabilities();
    ck_assert(mkdir("folder", 0700) == 0 && symlink("../" PATH, "folder/link") == 0);
    bool saved = chmod("folder", 0100) == 0 && save_edition(1, "folder/link");
    ck_assert(chmod("folder", 0700) == 0 && saved && edition_in(PATH) == 1);
}

static void share_draft_during_sleep(long number) {
    if (number == SYS_clock_nanosleep) chmod(DRAFT, 0600);
}

START_TEST(waits_for_a_draft_that_is_still_private) {
    drop_capabilities();
    ck_assert(close(creat(DRAFT, 0)) == 0);
    kernel.before_call = share_draft_during_sleep;
    ck_assert(save_edition(1, PATH) && access(DRAFT, F_OK) != 0);
}

START_TEST(keeps_an_access_control_list_and_gains_none) {
    static const char attribute[] = "system.posix_acl_access";
    /* user::rw-, user:ME:rw-, group::---, mask::rw-, other::--- */
    uint32_t acl[] = {2, 0x60001, -1U, 0x60002, geteuid(), 0x4, -1U, 0x60010, -1U, 0x20, -1U};
    uint32_t found[MMX_COUNT(acl)];
    ck_assert(save_edition(1, PATH) && save_edition(1, "plain"));
    if (setxattr(PATH, attribute, acl, sizeof acl, 0) != 0 && errno == EOPNOTSUPP) return;
    ck_assert(save_edition(2, PATH));
    ck_assert_int_eq(getxattr(PATH, attribute, found, sizeof found), sizeof acl);
    ck_assert(memcmp(found, acl, sizeof acl) == 0);
    ck_assert(setxattr(".", "system.posix_acl_default", acl, sizeof acl, 0) == 0);
    ck_assert(save_edition(2, "plain"));
    ck_assert(getxattr("plain", attribute, found, sizeof found) < 0 && errno == ENODATA);
}

static char *busy_block;

static void change_busy_block(long number) {
    if (number == SYS_write) memset(busy_block, busy_block[0] + 1, SIZE);
}

START_TEST(a_block_that_changes_meanwhile_does_not_spoil_the_file) {
    struct mmx_store *store = mmx_store_create(NULL);
    busy_block = mmx_store_at(store, mmx_store_alloc(store, SIZE), SIZE);
    kernel.before_call = change_busy_block;
    ck_assert(mmx_store_save(store, PATH) && mmx_store_open(PATH, NULL, NULL));
}

START_TEST(freed_blocks_of_any_size_leave_no_trace) {
    struct mmx_store *store = mmx_store_create(NULL);
    struct random random = random_start(3);
    uint64_t links[101];
    for (size_t i = 0; i < MMX_COUNT(links); i++) {
        links[i] = mmx_store_alloc(store, random_size(&random, SIZE));
        size_t size = mmx_store_size(store, links[i]);
        memset(mmx_store_at(store, links[i], size), 1, size);
    }
    for (size_t i = 1; i < MMX_COUNT(links); i += 2) mmx_store_free(store, links[i]);
    ck_assert(mmx_store_save(store, PATH) && (store = mmx_store_open(PATH, NULL, NULL)));
    for (size_t i = 0; i + 1 < MMX_COUNT(links); i++) {
        size_t size = links[i + 1] - links[i];
        const char *bytes = mmx_store_at(store, links[i], size);
        ck_assert(bytes[0] == (i % 2 == 0) && memcmp(bytes, bytes + 1, size - 1) == 0);
    }
}

START_TEST(refuses_what_another_user_left_in_a_public_folder) {
    ck_assert(save_edition(1, PATH) && symlink(PATH, "link") == 0 && chmod(".", 01777) == 0);
    ck_assert(save_edition(2, "link"));
    kernel.hides_owner = true;
    expect_refusal("link", EACCES);
    expect_refusal(PATH, EACCES);
    ck_assert(flock(creat("new.mmx-draft", 0666), LOCK_EX) == 0);
    expect_refusal("new", EACCES);
    ck_assert(chmod(".", 0777) == 0 && edition_in(PATH) == 2 && save_edition(3, "link"));
}

START_TEST(the_checksum_is_crc32c_at_any_size_and_address) {
    static unsigned char bytes[300000];
    ck_assert_uint_eq(mmx_crc32c_portably(0, "123456789", 9), 0xe3069283);
    struct random random = random_start(2);
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)random_next(&random);
    for (uint32_t round = 0; round < 500; round++) {
        size_t size = random_size(&random, sizeof bytes - 8) - 1;
        ck_assert_uint_eq(mmx_crc32c(round, bytes + round % 8, size),
                          mmx_crc32c_portably(round, bytes + round % 8, size));
    }
}

static char folder[] = "saving-XXXXXX";

static void make_folder(void) {
    ck_assert_ptr_nonnull(mkdtemp(folder));
}

static void enter_own_folder(void) {
    char own[] = "XXXXXX";
    ck_assert(chdir(folder) == 0 && mkdtemp(own) && chdir(own) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

Suite *test_suite(void) {
    TCase *tests = tcase_create("saving");
    tcase_add_unchecked_fixture(tests, make_folder, remove_folder);
    tcase_add_checked_fixture(tests, enter_own_folder, NULL);
    tcase_add_test(tests, the_data_is_on_the_disk_before_the_name);
    tcase_add_test(tests, a_writer_killed_at_any_call_leaves_a_whole_file);
    tcase_add_test(tests, a_disk_that_fills_at_any_call_leaves_a_whole_file);
    tcase_add_test(tests, a_limit_on_files_raises_no_signal);
    tcase_add_test(tests, writers_take_turns_while_some_are_killed);
    tcase_add_test(tests, keeps_links_and_rights);
    tcase_add_test(tests, replaces_nothing_but_a_file);
    tcase_add_test(tests, refuses_a_name_that_would_not_keep_the_store);
    tcase_add_test(tests, leaves_a_read_only_file_alone);
    tcase_add_test(tests, follows_a_link_in_a_folder_that_it_cannot_list);
    tcase_add_test(tests, waits_for_a_draft_that_is_still_private);
    tcase_add_test(tests, keeps_an_access_control_list_and_gains_none);
    tcase_add_test(tests, a_block_that_changes_meanwhile_does_not_spoil_the_file);
    tcase_add_test(tests, freed_blocks_of_any_size_leave_no_trace);
    tcase_add_test(tests, refuses_what_another_user_left_in_a_public_folder);
    tcase_add_test(tests, the_checksum_is_crc32c_at_any_size_and_address);
    Suite *suite = suite_create("saving");
    suite_add_tcase(suite, tests);
    return suite;
}
