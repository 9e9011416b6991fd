/* heap_helper STEP... - builds a heap whose report is known. Each step is a word and its numbers;
 * see `steps`. It prints through no stream, since that would allocate. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_MAX = 1 << 21, PAGE = 4096, THREADS_MAX = 8, SLOTS = 512 };

static size_t number[3]; /* of the current step */
static char **command;   /* what follows "--" */
static char *kept[KEPT_MAX];
static size_t kept_count;

static void require(bool condition) {
    if (!condition) abort();
}

static void say(const char *name, size_t value) {
    char line[64];
    int length = snprintf(line, sizeof line, "{\"%s\":%zu}\n", name, value);
    require(write(STDOUT_FILENO, line, (size_t)length) == length);
}

static void keep(char *block) {
    require(block && kept_count < KEPT_MAX);
    kept[kept_count++] = block;
}

static void *filled(size_t size) {
    char *block = malloc(size);
    require(block);
    return memset(block, 1, size);
}

static void add(void) {
    for (size_t i = 0; i < number[0]; i++) keep(filled(number[1]));
}

/* Each period has one block of the first size, and the rest are 15 bytes larger. */
static void add_periodic(void) {
    for (size_t i = 0; i < number[0]; i++) keep(filled(number[1] + (i % number[2] ? 15 : 0)));
}

static void add_spread(void) {
    for (size_t i = 0; i < number[0]; i++) keep(filled(number[1] + i * 7919 % number[2]));
}

static void add_amid_reuse(void) {
    for (size_t i = 0; i < number[0]; i++) {
        for (size_t round = 0; round < number[2]; round++) free(malloc(number[1]));
        keep(filled(number[1]));
    }
}

/* Frees all but one block in number[0]; with 0, all. */
static void thin(void) {
    size_t count = kept_count;
    kept_count = 0;
    for (size_t i = 0; i < count; i++)
        number[0] && i % number[0] == 0 ? keep(kept[i]) : free(kept[i]);
}

static void add_untouched(void) {
    for (size_t i = 0; i < number[0]; i++) keep(malloc(number[1]));
}

static void write_all(void) {
    for (size_t i = 0; i < kept_count; i++) memset(kept[i], 1, number[0]);
}

static void read_all(void) {
    for (size_t i = 0; i < kept_count; i++)
        for (size_t at = 0; at < number[0]; at += PAGE) (void)((volatile char *)kept[i])[at];
}

static void map_apart(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    memset(mmap(NULL, number[0], PROT_READ | PROT_WRITE, flags, -1, 0), 1, number[0]);
}

/* As if the program had reached its `ulimit -v`. */
static void map_all(void) {
    require(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}) == 0);
    for (size_t bytes = 1 << 29; bytes >= PAGE;)
        if (mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            bytes /= 2;
}

static void refuse(void) {
    void *block = filled(100);
    errno = 0;
    require(!malloc(number[0]) && errno == ENOMEM && !realloc(block, number[0]));
    keep(block);
}

static void exhaust(void) {
    for (char *block; (block = malloc(number[0]));) keep(block);
}

static void free_twice(void) {
    void *volatile block = filled(number[0]);
    free(block);
    free(block);
}

/* What the kernel says is resident, less our own list of blocks. */
static void say_anonymous(void) {
    char text[2048] = {0};
    require(madvise((void *)(((uintptr_t)kept + 65535) & -65536), sizeof kept - 65536,
                    MADV_DONTNEED) == 0);
    require(read(open("/proc/self/smaps_rollup", O_RDONLY), text, sizeof text - 1) > 0);
    say("anonymous", strtoul(strstr(text, "Anonymous:") + strlen("Anonymous:"), NULL, 10) * 1024);
}

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> 33;
}

/* Threads swap blocks through the slots, so most are freed by another. */
static struct slot {
    char *block;
    size_t size;
} slots[SLOTS];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t allocations, reallocations, frees;
static pthread_barrier_t all_started;

static void swap(struct slot *mine, size_t index) {
    pthread_mutex_lock(&slots_lock);
    struct slot theirs = slots[index];
    slots[index] = *mine;
    *mine = theirs;
    pthread_mutex_unlock(&slots_lock);
}

static void change(struct slot *slot, uint64_t *random) {
    size_t size = next_random(random) % ((size_t)2 << next_random(random) % 20);
    size_t way = next_random(random) % 4, align = (size_t)8 << next_random(random) % 14;
    size_t *count = !slot->block ? &allocations : way < 2 && size ? &reallocations : &frees;
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
    if (count == &frees) {
        way ? free(slot->block) : require(!realloc(slot->block, 0));
        *slot = (struct slot){0};
        return;
    }
    char *block = slot->block || way == 0 ? realloc(slot->block, size)
                  : way == 1              ? malloc(size)
                  : way == 2              ? calloc(size, 1)
                                          : aligned_alloc(align, size);
    require(block);
    *slot = (struct slot){block, size};
    if (size) block[size - 1] = 1;
}

static void *shuffle_blocks(void *seed) {
    uint64_t random = (uintptr_t)seed;
    pthread_barrier_wait(&all_started);
    for (size_t i = 0; i < number[0]; i++) {
        struct slot slot = {0};
        size_t index = next_random(&random) % SLOTS;
        swap(&slot, index);
        change(&slot, &random);
        swap(&slot, index);
        if (!slot.block) continue;
        free(slot.block);
        __atomic_fetch_add(&frees, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void shuffle(void) {
    pthread_t threads[THREADS_MAX] = {0};
    pthread_barrier_init(&all_started, NULL, (unsigned)number[1]);
    for (size_t i = 1; i < number[1]; i++)
        require(pthread_create(&threads[i], NULL, shuffle_blocks, (void *)i) == 0);
    shuffle_blocks(NULL);
    for (size_t i = 1; i < number[1]; i++) pthread_join(threads[i], NULL);
    size_t requested = 0;
    for (size_t i = 0; i < SLOTS; i++) requested += slots[i].size;
    say("requested", requested);
    say("allocations", allocations);
    say("reallocations", reallocations);
    say("frees", frees);
}

/* Where a slab's first slot lies depends on the heap's address unless its size is a power of two,
 * so this keeps to those, given MMX_STEP=100%. */
static void say_places(void) {
    uint64_t random = 1, hash = 0;
    char *first = malloc(1);
    for (size_t i = 0; i < number[0]; i++) {
        struct slot *slot = &slots[next_random(&random) % SLOTS];
        size_t size = 1 + next_random(&random) % 700, way = next_random(&random) % 6;
        if (way) free(slot->block);
        slot->block = way == 0   ? realloc(slot->block, size)
                      : way == 1 ? calloc(size, 1)
                      : way == 2 ? aligned_alloc(64, size)
                      : way == 3 ? malloc((size_t)2048 << size % 9)
                                 : malloc(size);
        hash = hash * 31 + (uint64_t)(slot->block - first);
    }
    say("places", hash >> 12);
}

static void *allocate_thrice(void *unused) {
    prctl(PR_SET_NAME, "w\"\n\xff");
    for (int i = 0; i < 3; i++) free(filled(100));
    return unused;
}

static void run_threads(void) {
    for (size_t i = 0; i < number[0]; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, allocate_thrice, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

/* The child takes the remaining steps. */
static void fork_and_wait(void) {
    if (fork() == 0) return;
    int status;
    while (wait(&status) < 0) require(errno == EINTR);
    exit(status != 0);
}

static void sleep_ms(void) {
    usleep((useconds_t)number[0] * 1000);
}

static void say_ready(void) {
    say("pid", (size_t)getpid());
}

static bool should_stop(void) {
    return access("stop", F_OK) == 0;
}

static void idle(void) {
    say_ready();
    while (!should_stop()) usleep(2000);
}

static void *churn(void *unused) {
    uint64_t random = (uintptr_t)&unused;
    struct slot own[SLOTS] = {0};
    while (!should_stop())
        for (size_t i = 0; i < SLOTS; i++) change(&own[i], &random);
    return unused;
}

static void start_churning(void) {
    pthread_t thread;
    for (size_t i = 0; i < number[0]; i++) require(pthread_create(&thread, NULL, churn, NULL) == 0);
}

static volatile sig_atomic_t handled;

static void note_signal(int signal_number) {
    handled = signal_number;
}

static void handle_own_signal(void) {
    signal(SIGUSR2, note_signal);
    raise(SIGUSR2);
    say("handled", handled == SIGUSR2);
}

static void set_user(void) {
    require(setuid(getuid()) == 0);
}

static void end_main_thread(void) {
    pthread_exit(NULL);
}

static void run_command(void) {
    execvp(*command, command);
    abort();
}

static bool install_filter(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmget, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmat, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void run_in_sandbox(void) {
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install_filter());
    run_command();
}

/* As root can: the command has neither no_new_privs nor the capability. */
static void run_in_jail(void) {
    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0);
    install_filter() ? run_command() : run_in_sandbox();
}

static void die(void) {
    raise(SIGKILL);
}

static const struct {
    const char *name;
    int numbers;
    void (*run)(void);
} steps[] = {
    {"add", 2, add},                 /* COUNT SIZE */
    {"periodic", 3, add_periodic},   /* COUNT SIZE PERIOD */
    {"spread", 3, add_spread},       /* COUNT LEAST_SIZE SIZES */
    {"untouched", 2, add_untouched}, /* COUNT SIZE */
    {"reuse", 3, add_amid_reuse},    /* COUNT SIZE FREES_BEFORE_EACH */
    {"thin", 1, thin},               /* PERIOD */
    {"write", 1, write_all},         /* BYTES */
    {"read", 1, read_all},           /* BYTES */
    {"mmap", 1, map_apart},          /* BYTES */
    {"refuse", 1, refuse},           /* SIZE */
    {"exhaust", 1, exhaust},         /* SIZE */
    {"free-twice", 1, free_twice},   /* SIZE */
    {"shuffle", 2, shuffle},         /* CALLS THREADS */
    {"places", 1, say_places},       /* CALLS */
    {"threads", 1, run_threads},     /* COUNT */
    {"churn", 1, start_churning},    /* THREADS */
    {"sleep", 1, sleep_ms},          /* MILLISECONDS */
    {"anonymous", 0, say_anonymous},
    {"mmap-all", 0, map_all},
    {"fork", 0, fork_and_wait},
    {"idle", 0, idle},
    {"handle", 0, handle_own_signal},
    {"setuid", 0, set_user},
    {"pthread_exit", 0, end_main_thread},
    {"exec", 0, run_command},       /* -- COMMAND... */
    {"sandbox", 0, run_in_sandbox}, /* the same */
    {"jail", 0, run_in_jail},       /* the same */
    {"die", 0, die},
};

int main(int argc, char **argv) {
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0;) {
        size_t step = 0;
        while (strcmp(argv[at], steps[step].name) != 0)
            require(++step < sizeof steps / sizeof *steps);
        require(++at + steps[step].numbers <= argc);
        for (int i = 0; i < steps[step].numbers; i++) number[i] = strtoul(argv[at++], NULL, 10);
        command = argv + at + 1;
        steps[step].run();
    }
    return 0;
}
