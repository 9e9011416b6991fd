/* Counts the system calls, locks and page faults of real-time allocators, from their first call.
 *
 * A second thread calls fork, which takes every lock of the library, and is stopped just before the
 * kernel would copy the process. So a call that wants any lock has to wait, and a filter that traps
 * every system call sees that as a futex. */
#include "api/allocators/common.h"
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { SLOTS = 1000, STEPS = 20000 };

static struct counts {
    long system_calls, locks, faults;
    bool has_finished;
} * counts; /* shared with the child that is watched */

static struct mmx_pool *pool;
static struct mmx_region *region;
static struct mmx_realtime *heap;
static void *blocks[SLOTS];
static struct random dice;

static size_t up_to(size_t most) {
    return random_size(&dice, most);
}

static void *written(void *block, size_t size) {
    return block ? memset(block, 1, size) : NULL;
}

static void use_pool(void) {
    for (int step = 0; step < STEPS / 100; step++) {
        size_t count = up_to(SLOTS);
        for (size_t i = 0; i < count; i++) blocks[i] = written(mmx_pool_alloc(pool), 600);
        for (size_t i = step % 3; i < count; i++) mmx_pool_free(pool, blocks[i]);
        if (step % 40 == 0) mmx_pool_clear(pool);
        mmx_pool_set_reuse(pool, step % 9);
        mmx_pool_trim(pool);
        mmx_pool_stats(pool);
    }
}

static void use_region(void) {
    for (int round = 0; round < 3; round++) {
        struct mmx_region_mark mark = mmx_region_mark(region);
        while (mmx_region_zeroed(region, up_to(100), 10)) mmx_region_strdup(region, "text");
        round ? mmx_region_release(region, mark) : mmx_region_reset(region);
        mmx_region_trim(region);
        mmx_region_stats(region);
    }
}

static void use_malloc(void) {
    for (int step = 0; step < STEPS; step++) {
        void **slot = &blocks[up_to(SLOTS) - 1];
        size_t size = up_to(4 * KIB);
        void *block = step % 2 ? realloc(*slot, size) : (free(*slot), *slot = calloc(1, size));
        if (written(block, size)) *slot = block;
    }
}

static void use_heap(void) {
    for (int step = 0; step < STEPS; step++) {
        void **slot = &blocks[random_between(&dice, 0, SLOTS - 1)];
        size_t size = up_to(16 * KIB);
        if (step % 2) mmx_realtime_free(heap, *slot);
        void *block = step % 2 ? *slot = mmx_realtime_alloc_aligned(heap, size, 1 << step % 10)
                               : mmx_realtime_realloc(heap, *slot, size);
        if (written(block, size)) *slot = block;
    }
    mmx_realtime_stats(heap);
    mmx_realtime_clear(heap);
}

static void make_pool(void) {
    pool = mmx_pool_create(
        &(struct mmx_pool_options){.size = 600, .capacity = SLOTS - 10, .realtime = true});
}

static void make_shared_pool(void) {
    pool = mmx_pool_create(&(struct mmx_pool_options){
        .size = 600, .capacity = SLOTS - 10, .shared = true, .locked = true});
}

static void make_region(void) {
    region = mmx_region_create(&(struct mmx_region_options){.size = 3 * MIB, .realtime = true});
}

static void make_region_in_buffer(void) {
    static char buffer[MIB];
    region = mmx_region_create(
        &(struct mmx_region_options){.buffer = buffer + 1, .size = MIB - 1, .realtime = true});
}

static void make_routed_region(void) {
    make_region();
    mmx_region_route(region);
}

static void make_routed_buffer(void) {
    make_region_in_buffer();
    mmx_region_route(region);
}

static void make_heap(void) {
    heap = mmx_realtime_create(&(struct mmx_realtime_options){.size = MIB});
}

static void make_ordinary_region(void) {
    region = mmx_region_create(&(struct mmx_region_options){.size = 3 * MIB, .fixed = true});
}

static void make_nothing(void) {}

static void call_the_kernel(void) {
    getppid();
}

struct subject {
    void (*make)(void), (*use)(void);
};

static _Thread_local bool is_forking;
static bool holds_every_lock;

static void on_trap(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    if (is_forking) __atomic_store_n(&holds_every_lock, true, __ATOMIC_RELEASE);
    while (is_forking) syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 60}, NULL);
    info->si_syscall == SYS_futex ? counts->locks++ : counts->system_calls++;
    syscall(SYS_exit_group, 0);
}

#define RETURN_IF(call, action)                                                                    \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

/* For this thread alone. */
static void filter(unsigned one, unsigned another, unsigned for_those, unsigned for_the_rest) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        RETURN_IF(one, for_those), RETURN_IF(another, for_those),
        BPF_STMT(BPF_RET | BPF_K, for_the_rest)};
    struct sock_fprog program = {COUNT(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        _exit(2);
}

#ifdef SYS_fork
#define FORK_CALL SYS_fork /* which musl prefers */
#else
#define FORK_CALL SYS_clone
#endif

static void *stop_inside_fork(void *unused) {
    (void)unused;
    is_forking = true;
    filter(SYS_clone, FORK_CALL, SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW);
    _exit(fork() ? 3 : 4);
}

/* The program's and libc's own pages are the program's concern. */
static int touch_unless_libmmx(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum && !strstr(object->dlpi_name, "libmmx.so"); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const volatile char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; segment->p_type == PT_LOAD && at < segment->p_filesz; at += KIB)
            (void)start[at];
    }
    return 0;
}

static __attribute__((noinline)) void touch_stack(void) {
    volatile char stack[32 * KIB];
    for (size_t at = 0; at < sizeof stack; at += KIB) stack[at] = 0;
}

static long faults_so_far(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void watch(void *argument) {
    const struct subject *subject = argument;
    dice = random_start(0);
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    subject->make();
    struct mmx_region *routed = mmx_region_route(NULL);
    pthread_t forker;
    pthread_create(&forker, NULL, stop_inside_fork, NULL);
    mmx_region_route(routed);
    while (!__atomic_load_n(&holds_every_lock, __ATOMIC_ACQUIRE)) usleep(100);

    dl_iterate_phdr(touch_unless_libmmx, NULL);
    touch_stack();
    memset(blocks, 0, sizeof blocks);
    filter(SYS_getrusage, SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP);
    long faults = faults_so_far();
    subject->use();
    counts->faults = faults_so_far() - faults;
    counts->has_finished = true;
    syscall(SYS_exit_group, 0);
}

/* The kernel may move or drop a page at any time, but hardly in every one of a few runs. */
static struct counts count_for(struct subject subject) {
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int run = 0; run < 5 && (!run || counts->faults); run++) {
        *counts = (struct counts){0};
        struct child child = child_run(watch, &subject);
        ck_assert_msg(child_exited_with(&child, 0), "status %d", child.status);
    }
    return *counts;
}

static const struct subject realtime_subjects[] = {{make_pool, use_pool},
                                                   {make_shared_pool, use_pool},
                                                   {make_heap, use_heap},
                                                   {make_region, use_region},
                                                   {make_region_in_buffer, use_region},
                                                   {make_routed_region, use_malloc},
                                                   {make_routed_buffer, use_malloc}};

START_TEST(real_time_calls_make_no_system_call_take_no_lock_and_never_fault) {
    struct counts found = count_for(realtime_subjects[_i]);
    ck_assert_int_eq(found.system_calls, 0);
    ck_assert_int_eq(found.locks, 0);
    ck_assert_int_eq(found.faults, 0);
    ck_assert(found.has_finished);
}
END_TEST

START_TEST(the_counts_would_notice_each) {
    ck_assert_int_gt(count_for((struct subject){make_nothing, call_the_kernel}).system_calls, 0);
    ck_assert_int_gt(count_for((struct subject){make_nothing, use_malloc}).locks, 0);
    ck_assert_int_gt(count_for((struct subject){make_ordinary_region, use_region}).faults, 0);
}
END_TEST

static size_t locked_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (fgets(line, sizeof line, status) && strncmp(line, "VmLck:", 6) != 0) continue;
    fclose(status);
    return strtoul(line + 6, NULL, 10) * KIB;
}

START_TEST(locked_memory_is_locked_until_it_is_destroyed) {
    pool = mmx_pool_create(&(struct mmx_pool_options){.size = 64, .capacity = 64, .locked = true});
    size_t for_pool = locked_bytes();
    region = mmx_region_create(&(struct mmx_region_options){.size = 8 * KIB, .locked = true});
    heap = mmx_realtime_create(&(struct mmx_realtime_options){.size = 8 * KIB, .locked = true});
    expect(for_pool >= 4 * KIB && locked_bytes() >= for_pool + 16 * KIB);
    mmx_region_destroy(region);
    mmx_realtime_destroy(heap);
    expect(locked_bytes() == for_pool);
    mmx_pool_destroy(pool);
    expect(locked_bytes() == 0);
}
END_TEST

START_TEST(a_refused_lock_fails_creation_and_loses_nothing) {
    filter(SYS_mlock, SYS_mlock, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
    struct lender lender = {.budget_bytes = SIZE_MAX};
    struct mmx_backing backing = backing_of(&lender);
    char buffer[KIB];
    struct mmx_pool_options for_pool = {.size = 8, .capacity = 8, .locked = true};
    struct mmx_region_options for_region = {.locked = true, .backing = backing};
    struct mmx_region_options in_buffer = {.buffer = buffer, .size = KIB, .locked = true};
    struct mmx_realtime_options for_heap = {.locked = true, .backing = backing};
    expect_error(mmx_pool_create(&for_pool), EPERM);
    expect_error(mmx_region_create(&for_region), EPERM);
    expect_error(mmx_region_create(&in_buffer), EPERM);
    expect_error(mmx_realtime_create(&for_heap), EPERM);
    expect(lender.calls == 2 && lender.out_bytes == 0);
}
END_TEST

void add_guarantee_tests(TCase *tests) {
    tcase_add_loop_test(tests, real_time_calls_make_no_system_call_take_no_lock_and_never_fault, 0,
                        COUNT(realtime_subjects));
    if (is_default_strategy()) tcase_add_test(tests, the_counts_would_notice_each);
    tcase_add_test(tests, locked_memory_is_locked_until_it_is_destroyed);
    tcase_add_test(tests, a_refused_lock_fails_creation_and_loses_nothing);
}
