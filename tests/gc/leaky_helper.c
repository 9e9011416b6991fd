/* leaky_helper CASE [ARGUMENT] - an ordinary program that loses memory, or only seems to.
 * leak_cases says what each case loses. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static const char *argument;
static void *volatile kept;
static __thread void *volatile kept_by_thread;
static sem_t is_ready;

static void require(int truth) {
    if (!truth) abort();
}

static void *block(size_t size) {
    void *start = calloc(1, size);
    require(start != NULL);
    return start;
}

/* So that no checker's verdict hangs on what is left in dead frames. */
static NOINLINE void wipe_stack(void) {
    char below[16384];
    explicit_bzero(below, sizeof below);
}

static NOINLINE void nothing(void) {
    free(block(100));
    kept = block(0);
}

static NOINLINE void plain(void) {
    for (int i = 0; i < 3; i++) kept = block(48);
    kept = block(4000);
    kept = block(1 << 20);
    kept = block(100 << 20);
    kept = NULL;
}

static void **chain(size_t length, void *end) {
    for (; length; length--) {
        void **link = block(32);
        *link = end;
        end = link;
    }
    return end;
}

static NOINLINE void list(void) {
    chain(1000, NULL);
    kept = chain(argument ? strtoul(argument, NULL, 10) : 1000, NULL);
}

static NOINLINE void cycle(void) {
    for (int i = 0; i < 2; i++) {
        void **last = block(32);
        kept = *last = chain(2, last);
    }
    void **alone = block(64);
    *alone = alone;
}

static NOINLINE void interior(void) {
    char **table = kept = block(32);
    table[0] = (char *)block(80) + 79;
    table[1] = (char *)block(1 << 20) + 500001;
    table[2] = (char *)((size_t)block(96) ^ (size_t)1 << 62);
}

static NOINLINE void freed(void) {
    void **holder = kept = block(256);
    holder[10] = block(112);
    free(holder);
}

static pthread_t start(void *(*body)(void *)) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, body, NULL) == 0);
    return thread;
}

static NOINLINE void *lose_one(void *unused) {
    void *volatile lost[64] = {block(128)};
    return lost[0] ? unused : NULL;
}

static void *hold(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    void *volatile on_stack = block(144);
    kept_by_thread = block(160);
    lose_one(NULL);
    wipe_stack();
    sem_post(&is_ready);
    while (on_stack) pause();
    return unused;
}

static NOINLINE void threads(void) {
    for (int i = 0; i < 3; i++) {
        start(hold);
        sem_wait(&is_ready);
    }
}

static void *keep_until_the_end(void *unused) {
    kept_by_thread = block(176);
    return lose_one(unused);
}

static NOINLINE void ended(void) {
    pthread_join(start(keep_until_the_end), NULL);
}

static NOINLINE void tls(void) {
    pthread_key_t key;
    kept_by_thread = block(192);
    kept_by_thread = block(208);
    for (int i = 0; i < 40; i++)
        require(pthread_key_create(&key, NULL) == 0 && pthread_setspecific(key, block(16)) == 0);
}

static NOINLINE void plugin(void) {
    void *library = dlopen(argument, RTLD_NOW);
    require(library != NULL);
    void *volatile *data = dlsym(library, "plugin_data");
    *data = block(224);
    *data = block(240);
    *(void **)dlsym(library, "plugin_local") = block(256);
}

static NOINLINE void arena(void) {
    void **own = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(own != MAP_FAILED);
    own[1000] = block(272);
}

static void *churn(void *unused) {
    for (sem_post(&is_ready); !kept;) free(malloc(24));
    return unused;
}

static NOINLINE void busy(void) {
    start(churn);
    sem_wait(&is_ready);
}

static NOINLINE void signalled(void) {
    list();
    wipe_stack();
    raise(SIGUSR2);
    for (const char *report = getenv("MMX_OUTPUT"); report && access(report, F_OK);) usleep(1000);
}

static NOINLINE void failing(void) {
    plain();
    exit(7);
}

/* The rest are for MMX_STRATEGY=gc. */

static NOINLINE void *lose_much(void *unused) {
    char *end = memset(block(48), 1, 48);
    char *volatile just_past = end + 48;
    for (size_t i = 0, bytes = 0; bytes < 100 << 20; i++) {
        size_t size = i % 1000 ? 48 + i % 7 * 100 : 200000;
        char *lost = malloc(size);
        require(lost != NULL);
        memset(lost, 2, size);
        if (i % 10 == 0) free(lost);
        bytes += size;
    }
    require(just_past[-1] == 1 && just_past[-48] == 1);
    return unused;
}

static NOINLINE void never_frees(void) {
    pthread_t thread = start(lose_much);
    lose_much(NULL);
    pthread_join(thread, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss >> 10);
}

static ucontext_t outer, inner;

static void run_inner(void) {
    lose_much(NULL);
}

static NOINLINE void suspend_a_frame(void) {
    char *volatile held[512] = {memset(block(48), 3, 48)};
    wipe_stack();
    require(swapcontext(&outer, &inner) == 0 && held[0][47] == 3);
}

/* The live frame lies below the stack pointer. */
static NOINLINE void coroutine(void) {
    char stack[65536];
    require(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, run_inner, 0);
    suspend_a_frame();
}

enum { WATCHED_BYTES = 300000 }; /* more than any block of lose_much's */
static volatile uintptr_t watched;

/* It is the second, since the heap's first address is apt to be lying about. */
static void *watched_block(void) {
    kept = block(WATCHED_BYTES);
    void *start = block(WATCHED_BYTES);
    watched = ~(uintptr_t)start;
    return start;
}

static NOINLINE void require_survival(void) {
    wipe_stack();
    lose_much(NULL);
    require(malloc_usable_size((void *)~watched) >= WATCHED_BYTES);
}

static void run_on_own_block(void) {
    memset(&inner, 0, sizeof inner);
    require_survival();
    _exit(0);
}

static NOINLINE void make_context(void) {
    require(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = watched_block(), .ss_size = WATCHED_BYTES};
    makecontext(&inner, run_on_own_block, 0);
}

/* Only the stack pointer leads to this stack. */
static NOINLINE void own_stack(void) {
    make_context();
    wipe_stack();
    setcontext(&inner);
}

static NOINLINE void set_signal_stack(void) {
    stack_t stack = {.ss_sp = watched_block(), .ss_size = WATCHED_BYTES};
    require(sigaltstack(&stack, NULL) == 0);
}

/* Only the kernel knows this one. */
static NOINLINE void signal_stack(void) {
    set_signal_stack();
    require_survival();
}

static NOINLINE void seal(char *volatile *page) {
    *page = watched_block();
    require(mprotect((void *)page, (size_t)getpagesize(), PROT_READ) == 0);
}

/* As in a service that has dropped its privileges, the pagemap cannot be opened. */
static NOINLINE void unprivileged(void) {
    enum { LARGEST_PAGE = 65536, NOBODY = 65534 };
    static char data[2 * LARGEST_PAGE] = {1};
    char *volatile *page = (char **)(data + -(uintptr_t)data % LARGEST_PAGE);
    require(setuid(NOBODY) == 0 || prctl(PR_SET_DUMPABLE, 0) == 0);
    seal(page);
    require_survival();
}

/* As systemd's @system-service on a kernel before 6.7. Page tables do not show the pointer. */
static NOINLINE void filtered(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOTTY),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    char **shared = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED);
    *shared = watched_block();
    require(madvise(shared, 1 << 20, MADV_DONTNEED) == 0);
    require_survival();
}

static NOINLINE void fills_up(void) {
    size_t count = 0;
    void **last = NULL;
    lose_much(NULL);
    for (void **next; (next = malloc(1000)); last = next, count++) *next = last;
    size_t megabytes = count / 1000;
    for (void **next; last; last = next, count--) {
        next = *last;
        *last = NULL;
    }
    require(!count);
    lose_much(NULL);
    printf("%zu\n", megabytes);
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                 \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(nothing),   CASE(plain),        CASE(list),         CASE(cycle),
                 CASE(interior),  CASE(freed),        CASE(threads),      CASE(ended),
                 CASE(tls),       CASE(plugin),       CASE(arena),        CASE(busy),
                 CASE(signalled), CASE(failing),      CASE(never_frees),  CASE(coroutine),
                 CASE(own_stack), CASE(signal_stack), CASE(unprivileged), CASE(filtered),
                 CASE(fills_up)};
    argument = argc > 2 ? argv[2] : NULL;
    sem_init(&is_ready, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        wipe_stack();
        return 0;
    }
    return 2;
}
