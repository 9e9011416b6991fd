/* Collections beside other threads, signals and forks, none of which may notice. */
#include "base/compiler.h"
#include "support/child.h"
#include "support/suite.h"
#include <errno.h>
#include <fcntl.h>
#include <mmx.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TIMEOUT_MS = 40, NS_PER_MS = 1000000, COLLECTIONS = 20 };
#define TRANSFER_BYTES (2 * MMX_MIB)

static bool is_done, is_waiting;
static int ends[2];

static void require(bool truth) {
    if (!truth) abort(); /* Check's assertions are slow, and allocate */
}

static pthread_t start(void *(*body)(void *), void *argument) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static void *finish(pthread_t thread) {
    void *result;
    require(pthread_join(thread, &result) == 0);
    return result;
}

static void collect_often(void) {
    for (int i = 0; i < COLLECTIONS; i++) {
        require(mmx_gc_collect());
        usleep(200);
    }
}

static void block_signals(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static sigset_t only(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static int epoll_for_input(void) {
    int epoll = epoll_create1(0);
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN}) ==
            0);
    return epoll;
}

enum call { NANOSLEEP, POLL, SELECT, EPOLL, SIGWAIT, RECEIVE, CALLS };

/* As each call would end, if nothing happened for so long. errno is left for the caller. */
static bool times_out(enum call call, int ms) {
    struct timespec time = {ms / 1000, ms % 1000 * NS_PER_MS};
    struct timeval coarse = {time.tv_sec, time.tv_nsec / 1000};
    struct epoll_event event;
    sigset_t signals = only(SIGUSR2);
    switch (call) {
    case NANOSLEEP:
        return nanosleep(&time, NULL) == 0;
    case POLL:
        return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, ms) == 0;
    case SELECT:
        return select(0, NULL, NULL, NULL, &coarse) == 0;
    case EPOLL:
        return epoll_wait(epoll_for_input(), &event, 1, ms) == 0;
    case SIGWAIT:
        return sigtimedwait(&signals, NULL, &time) < 0 && errno == EAGAIN;
    default:
        require(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &coarse, sizeof coarse) == 0);
        return recv(ends[0], &event, 1, 0) < 0 && errno == EAGAIN;
    }
}

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

static void *wait_out_the_time(void *call) {
    block_signals();
    long start_ms = now_ms();
    bool is_good = times_out((enum call)(size_t)call, TIMEOUT_MS);
    is_good &= now_ms() - start_ms >= TIMEOUT_MS - 10; /* a socket counts in the kernel's ticks */
    mmx_poke(is_done, true);
    return (void *)is_good;
}

static void open_ends(void) {
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
}

/* If each stop began the wait anew, this would never end. */
START_TEST(a_timed_wait_ends_neither_early_nor_never) {
    pthread_t thread = start(wait_out_the_time, (void *)(size_t)_i);
    while (!mmx_peek(is_done)) {
        require(mmx_gc_collect());
        if (mmx_gc_stats().collections % 2) usleep(500);
    }
    ck_assert(finish(thread));
}
END_TEST

static void *wait_for_input(void *how) {
    char byte;
    struct epoll_event event;
    sigset_t signals = only(SIGUSR2);
    block_signals();
    mmx_poke(is_waiting, true);
    switch ((size_t)how) {
    case 0:
        return (void *)(size_t)(read(ends[0], &byte, 1) == 1);
    case 1:
        return (void *)(size_t)(epoll_wait(epoll_for_input(), &event, 1, -1) == 1);
    case 2:
        return (void *)(size_t)(epoll_wait(epoll_for_input(), &event, 1, 1000000) == 1);
    default:
        return (void *)(size_t)(sigwaitinfo(&signals, NULL) == SIGUSR2);
    }
}

START_TEST(a_wait_ends_with_what_it_waited_for) {
    pthread_t thread = start(wait_for_input, (void *)(size_t)_i);
    while (!mmx_peek(is_waiting)) usleep(100);
    collect_often();
    require(_i < 3 ? write(ends[1], "", 1) == 1 : pthread_kill(thread, SIGUSR2) == 0);
    ck_assert(finish(thread));
}
END_TEST

static unsigned char sent[TRANSFER_BYTES], received[TRANSFER_BYTES];

static void *write_all(void *unused) {
    (void)unused;
    return (void *)write(ends[1], sent, sizeof sent);
}

static void *receive_all(void *unused) {
    (void)unused;
    return (void *)recv(ends[0], received, sizeof received, MSG_WAITALL);
}

START_TEST(a_long_transfer_is_not_cut_short) {
    for (size_t i = 0; i < sizeof sent; i++) sent[i] = (unsigned char)(i % 251);
    pthread_t thread = start(_i ? receive_all : write_all, NULL);
    for (size_t at = 0, step = 64 * MMX_KIB; at < sizeof sent; at += step) {
        for (int i = 0; i < 2; i++) require(mmx_gc_collect());
        require((_i ? write(ends[1], sent + at, step)
                    : recv(ends[0], received + at, step, MSG_WAITALL)) == (ssize_t)step);
    }
    ck_assert_uint_eq((size_t)finish(thread), sizeof sent);
    ck_assert_int_eq(memcmp(sent, received, sizeof sent), 0);
}
END_TEST

static size_t handled;

static void on_signal(int number) {
    (void)number;
    __atomic_fetch_add(&handled, 1, __ATOMIC_RELAXED);
}

static void *wait_for_long(void *call) {
    bool is_interrupted = !times_out((enum call)(size_t)call, 1000000) && errno == EINTR;
    mmx_poke(is_done, true);
    return (void *)is_interrupted;
}

START_TEST(the_programs_own_signal_still_ends_a_wait) {
    require(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    pthread_t thread = start(wait_for_long, (void *)(size_t)_i);
    collect_often();
    ck_assert(!mmx_peek(is_done));
    for (; !mmx_peek(is_done); usleep(1000)) pthread_kill(thread, SIGUSR1);
    ck_assert(finish(thread));
}
END_TEST

START_TEST(a_waiting_thread_can_still_be_cancelled) {
    pthread_t thread = start(wait_for_long, (void *)EPOLL);
    collect_often();
    require(pthread_cancel(thread) == 0);
    ck_assert_ptr_eq(finish(thread), PTHREAD_CANCELED);
}
END_TEST

static void *signal_self(void *raised) {
    for (; !mmx_peek(is_done); ++*(size_t *)raised) require(raise(SIGRTMIN) == 0);
    return NULL;
}

START_TEST(no_signal_is_lost_or_added) {
    size_t raised = 0;
    require(sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    require(sigaction(SIGCHLD, &(struct sigaction){.sa_handler = _i ? SIG_IGN : on_signal}, NULL) ==
            0);
    pthread_t thread = start(signal_self, &raised);
    for (int i = 0; i < 5; i++) collect_often();
    mmx_poke(is_done, true);
    finish(thread);
    ck_assert_uint_eq(handled, raised);
    ck_assert(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}
END_TEST

struct node {
    struct node *next;
    size_t value;
};

/* The list is known only to this thread's registers and stack. */
static void *build_and_check(void *rounds) {
    block_signals();
    for (size_t round = 0; round < (size_t)rounds; round++) {
        struct node *list = NULL;
        size_t length = 2000, salt = (size_t)&list + round;
        for (size_t i = 0; i < length; i++) {
            struct node *node = mmx_gc_alloc(sizeof *node + (i % 500 ? i % 3 * 16 : 40000));
            require(node && !node->next && !node->value);
            *node = (struct node){list, i ^ salt};
            list = node;
        }
        for (; list; list = list->next) require(list->value == (--length ^ salt));
        require(!length);
    }
    return NULL;
}

static void *come_and_go(void *unused) {
    for (int i = 0; i < 50; i++) finish(start(build_and_check, (void *)1));
    return unused;
}

static void collect_in_child(void *unused) {
    (void)unused;
    size_t before = mmx_gc_stats().collections;
    build_and_check((void *)3);
    require(mmx_gc_stats().collections > before);
}

START_TEST(threads_allocate_end_and_fork_while_others_collect) {
    mmx_gc_configure(&(struct mmx_gc_options){.growth_percent = 1, .min_growth_bytes = 300000});
    pthread_t threads[] = {start(build_and_check, (void *)100), start(build_and_check, (void *)100),
                           start(come_and_go, NULL), start(come_and_go, NULL)};
    for (int i = 0; i < 5; i++) {
        struct child child = child_run(collect_in_child, NULL);
        ck_assert_msg(child_exited_with(&child, 0) && !*child.stderr_text, "%s", child.stderr_text);
    }
    for (size_t i = 0; i < MMX_COUNT(threads); i++) finish(threads[i]);
    ck_assert_uint_gt(mmx_gc_stats().collections, 50);
    ck_assert_uint_eq(mmx_gc_stats().skipped_collections, 0);
}
END_TEST

static void *outlive_main(void *unused) {
    (void)unused;
    collect_often();
    _exit(0);
}

static void end_main_thread(void *unused) {
    start(outlive_main, unused);
    pthread_exit(NULL);
}

START_TEST(the_main_thread_may_have_ended) {
    struct child child = child_run(end_main_thread, NULL);
    ck_assert_msg(child_exited_with(&child, 0), "%s", child.stderr_text);
}
END_TEST

static MMX_NOINLINE void collect_after_vfork(void *unused) {
    (void)unused;
    int status;
    if (!vfork()) _exit(mmx_gc_collect()); /* NOLINT: shells do allocate there */
    require(wait(&status) > 0 && status == 0 && mmx_gc_collect());
}

START_TEST(a_forked_child_is_not_mistaken_for_its_own_child_of_vfork) {
    mmx_gc_configure(NULL);
    struct child child = child_run(collect_after_vfork, NULL);
    ck_assert_msg(child_exited_with(&child, 0), "%s", child.stderr_text);
}
END_TEST

static void *collect_only(void *unused) {
    require(mmx_gc_collect());
    return unused;
}

static void *collect_repeatedly(void *unused) {
    for (int i = 0; i < COLLECTIONS; i++) collect_only(NULL);
    return unused;
}

START_TEST(waiting_for_anothers_collection_is_not_a_second_pause) {
    pthread_t threads[4];
    long start_ms = now_ms();
    for (size_t i = 0; i < MMX_COUNT(threads); i++) threads[i] = start(collect_repeatedly, NULL);
    for (size_t i = 0; i < MMX_COUNT(threads); i++) finish(threads[i]);
    ck_assert_int_le((long)(mmx_gc_stats().pause_ns / NS_PER_MS), now_ms() - start_ms);
}
END_TEST

static MMX_NOINLINE void wait_below(const pthread_attr_t *attributes) {
    void *volatile blocks[1024]; /* only the lowest are used, well below the other's stack */
    pthread_t thread;
    for (size_t i = 0; i < 100; i++) blocks[i] = mmx_gc_alloc(MMX_MIB);
    require(pthread_create(&thread, attributes, collect_only, NULL) == 0);
    require(!finish(thread) && blocks[0]);
}

START_TEST(a_thread_may_run_on_an_array_in_anothers_frame) {
    _Alignas(64) char stack[256 * MMX_KIB];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    require(pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    wait_below(&attributes);
    ck_assert_uint_ge(mmx_gc_stats().live_bytes, 100 * MMX_MIB);
}
END_TEST

static void *be_traced(void *unused) {
    require(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    mmx_poke(is_waiting, true);
    while (!mmx_peek(is_done)) usleep(1000);
    return unused;
}

static void collect_in_vain(void) {
    for (int i = 0; i < 100; i++) require(mmx_gc_alloc(1000));
    require(!mmx_gc_collect() && errno == EAGAIN && !mmx_gc_collect());
    struct mmx_gc_stats stats = mmx_gc_stats();
    require(stats.skipped_collections == 2 && !stats.collections && !stats.collected_bytes);
}

static void collect_without_descriptors(void *unused) {
    (void)unused;
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    collect_in_vain();
}

START_TEST(a_collection_without_roots_is_skipped_aloud) {
    struct child child = child_run(collect_without_descriptors, NULL);
    ck_assert_str_eq(child.stderr_text, "mmx: skipped a collection: /proc cannot be read\n");
    ck_assert(child_exited_with(&child, 0));
}
END_TEST

static void collect_beside_a_vast_file(void *unused) {
    (void)unused;
    require(mmap(NULL, 64 * 1024 * MMX_MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(tmpfile()),
                 0) != MAP_FAILED);
    collect_in_vain();
}

START_TEST(a_collection_that_would_read_a_vast_file_is_skipped_aloud) {
    struct child child = child_run(collect_beside_a_vast_file, NULL);
    ck_assert_str_eq(child.stderr_text, "mmx: skipped a collection: more than 1 GiB of mappings "
                                        "would have to be read whole\n");
    ck_assert(child_exited_with(&child, 0));
}
END_TEST

/* The test stands in for a debugger, and so must reap the thread as well as its process. */
START_TEST(a_collection_beside_a_debugger_is_skipped_aloud) {
    int log = memfd_create("log", 0);
    require(fcntl(log, F_SETFL, O_APPEND) == 0);
    if (!fork()) {
        require(dup2(log, STDERR_FILENO) >= 0);
        start(be_traced, NULL);
        while (!mmx_peek(is_waiting)) usleep(100);
        collect_in_vain();
        _exit(0);
    }
    for (int status; waitpid(-1, &status, __WALL) > 0;) ck_assert_int_eq(status, 0);
    char text[200] = "";
    ck_assert_int_gt(pread(log, text, sizeof text - 1, 0), 0);
    ck_assert_str_eq(text,
                     "mmx: skipped a collection: ptrace is forbidden, or a debugger is using it\n");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("world");
    tcase_add_checked_fixture(tests, open_ends, NULL);
    tcase_add_loop_test(tests, a_timed_wait_ends_neither_early_nor_never, 0, CALLS);
    tcase_add_loop_test(tests, a_wait_ends_with_what_it_waited_for, 0, 4);
    tcase_add_loop_test(tests, a_long_transfer_is_not_cut_short, 0, 2);
    tcase_add_loop_test(tests, the_programs_own_signal_still_ends_a_wait, 0, CALLS);
    tcase_add_test(tests, a_waiting_thread_can_still_be_cancelled);
    tcase_add_loop_test(tests, no_signal_is_lost_or_added, 0, 2);
    tcase_add_test(tests, threads_allocate_end_and_fork_while_others_collect);
    tcase_add_test(tests, the_main_thread_may_have_ended);
    tcase_add_test(tests, a_forked_child_is_not_mistaken_for_its_own_child_of_vfork);
    tcase_add_test(tests, waiting_for_anothers_collection_is_not_a_second_pause);
    tcase_add_test(tests, a_thread_may_run_on_an_array_in_anothers_frame);
    tcase_add_test(tests, a_collection_that_would_read_a_vast_file_is_skipped_aloud);
    tcase_add_test(tests, a_collection_without_roots_is_skipped_aloud);
    tcase_add_test(tests, a_collection_beside_a_debugger_is_skipped_aloud);
    Suite *suite = suite_create("world");
    suite_add_tcase(suite, tests);
    return suite;
}
