/* `sharing PATTERN THREADS POOL_OFFSET POOL_BYTES`, under a libmmx built with count_atomics.h,
 * prints the atomic read-modify-writes and then the lock acquisitions per 1000 calls, each for the
 * three scopes. Every thread does the same work however many there are, and all keep in step. */
#include "../common.h"
#include "count_atomics.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 256, SLOTS = 2048, WARM_UP_ROUNDS = 4, ROUNDS = 24, MAX_WORDS = 1 << 16 };

/* A static variable of the library is the process's. Any other word belongs to its first user. */
enum scope { OWN, FOREIGN, PROCESS, SCOPES };

struct counts {
    long calls, atomics[SCOPES], locks[SCOPES];
};

static struct worker {
    _Alignas(64) struct counts counts;
    uint64_t seed;
    void *slots[SLOTS];
} workers[MAX_THREADS];
static long thread_count;
static __thread struct worker *self;
static pthread_barrier_t barrier;

static struct word {
    const volatile void *address;
    struct worker *owner; /* NULL if the process's */
} words[MAX_WORDS];
static pthread_mutex_t words_lock = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void fail(const char *why) {
    fprintf(stderr, "sharing: %s\n", why);
    _Exit(1);
}

/* The pool is static data too, but the first threads' caches are cut from it. */
static size_t pool_offset, pool_bytes;

static bool is_static_variable(const volatile void *address) {
    Dl_info image;
    return dladdr((const void *)address, &image) &&
           (uintptr_t)address - (uintptr_t)image.dli_fbase - pool_offset >= pool_bytes;
}

/* Entries never change once their address is set, so only adding one takes the lock. */
static struct worker *owner_of(const volatile void *address) {
    size_t first = (uintptr_t)address * 0x9e3779b97f4a7c15U >> 32;
    for (size_t i = 0; i < MAX_WORDS; i++) {
        struct word *word = &words[(first + i) % MAX_WORDS];
        if (!__atomic_load_n(&word->address, __ATOMIC_ACQUIRE)) {
            pthread_mutex_lock(&words_lock);
            if (!word->address) {
                word->owner = is_static_variable(address) ? NULL : self;
                __atomic_store_n(&word->address, address, __ATOMIC_RELEASE);
            }
            pthread_mutex_unlock(&words_lock);
        }
        if (word->address == address) return word->owner;
    }
    fail("too many atomic words");
}

void count_atomic(const volatile void *word, int takes_lock) {
    if (!self) return;
    struct worker *owner = owner_of(word);
    enum scope scope = !owner ? PROCESS : owner == self ? OWN : FOREIGN;
    self->counts.atomics[scope]++;
    self->counts.locks[scope] += takes_lock;
}

static void *make(unsigned low, unsigned high) {
    char *block = malloc(any_size(&self->seed, low, high));
    if (!block) fail("out of memory");
    *block = 1;
    self->counts.calls++;
    return block;
}

static void drop(void *block) {
    free(block);
    self->counts.calls++;
}

/* Sizes are in [2^low, 2^high). */
static const struct pattern {
    const char *name;
    void (*round)(const struct pattern *);
    unsigned blocks, low, high;
} * pattern;

static void churn(const struct pattern *with) {
    for (unsigned i = 0; i < 4 * with->blocks; i++) {
        void **slot = &self->slots[next_random(&self->seed) % with->blocks];
        drop(*slot);
        *slot = make(with->low, with->high);
    }
}

static void make_then_drop(const struct pattern *with, struct worker *maker) {
    for (unsigned i = 0; i < with->blocks; i++) self->slots[i] = make(with->low, with->high);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < with->blocks; i++) drop(maker->slots[i]);
}

static void burst(const struct pattern *with) {
    make_then_drop(with, self);
}

/* Each frees its neighbour's blocks, and so can reuse them. */
static void ring(const struct pattern *with) {
    make_then_drop(with, &workers[(self - workers + 1) % thread_count]);
}

/* Half of the threads only allocate and half only free, so every block must travel back. */
static void handoff(const struct pattern *with) {
    bool produces = (self - workers) % 2 == 0;
    for (unsigned i = 0; produces && i < with->blocks; i++)
        self->slots[i] = make(with->low, with->high);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; !produces && i < with->blocks; i++) drop(self[-1].slots[i]);
}

static const struct pattern patterns[] = {
    {"churn", churn, 1024, 4, 10},  {"burst", burst, SLOTS, 4, 10},
    {"ring", ring, SLOTS, 4, 10},   {"handoff", handoff, SLOTS, 4, 10},
    {"medium", churn, 128, 10, 16}, {"medium-handoff", handoff, 128, 10, 16},
    {"large", churn, 8, 17, 22},
};

static void *work(void *worker) {
    self = worker;
    self->seed = self - workers;
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        if (round == WARM_UP_ROUNDS) self->counts = (struct counts){0};
        pattern->round(pattern);
        pthread_barrier_wait(&barrier);
    }
    self = NULL;
    return NULL;
}

static void print_rates(void) {
    struct counts total = {0};
    for (struct worker *worker = workers; worker < workers + thread_count; worker++) {
        total.calls += worker->counts.calls;
        for (int scope = 0; scope < SCOPES; scope++) {
            total.atomics[scope] += worker->counts.atomics[scope];
            total.locks[scope] += worker->counts.locks[scope];
        }
    }
    double thousands = (double)total.calls / 1000;
    for (int i = 0; i < SCOPES; i++) printf("%f\n", (double)total.atomics[i] / thousands);
    for (int i = 0; i < SCOPES; i++) printf("%f\n", (double)total.locks[i] / thousands);
}

static bool saw_any_atomic(void) {
    for (size_t i = 0; i < MAX_WORDS; i++)
        if (words[i].address) return true;
    return false;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 5 && i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(argv[1], patterns[i].name) == 0) pattern = &patterns[i];
    thread_count = pattern ? strtol(argv[2], NULL, 10) : 0;
    if (thread_count < 2 || thread_count > MAX_THREADS) {
        fputs("usage: sharing PATTERN THREADS POOL_OFFSET POOL_BYTES\n", stderr);
        return 2;
    }
    pool_offset = strtoul(argv[3], NULL, 16);
    pool_bytes = strtoul(argv[4], NULL, 16);
    pthread_t ids[MAX_THREADS];
    long count = thread_count;
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&ids[i], NULL, work, &workers[i])) fail("cannot start a thread");
    for (long i = 0; i < count; i++) pthread_join(ids[i], NULL);
    if (!saw_any_atomic()) fail("the allocator was not built with count_atomics.h");
    print_rates();
    return 0;
}
