/* A thread whose first malloc comes in the last round of key destructors is too late for the
 * allocator's own destructor. 2000 such threads may add at most 8 MiB; and once their stacks and
 * thread variables are gone, their blocks must be freeable and fork, trim and exit must work. */
#include "field/workload.h"
#include <limits.h>
#include <sys/mman.h>

enum { THREADS = 2000, STACK = 256 * KIB };
static pthread_key_t key;
static __thread int rounds;
static void *left_behind[THREADS];

static void destructor(void *place) {
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(key, place);
        return;
    }
    free_chain(make_chain(16 * KIB, 16, 2 * KIB));
    *(void **)place = grab(100);
}

static void *arm(void *place) {
    pthread_setspecific(key, place);
    return NULL;
}

/* Thread variables live in the stack's mapping; libc would keep its own stacks for reuse. */
static void run_thread(void **place) {
    pthread_t thread;
    pthread_attr_t attributes;
    void *stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(stack != MAP_FAILED, "mmap");
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK);
    require(pthread_create(&thread, &attributes, arm, place) == 0, "pthread_create");
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    munmap(stack, STACK);
}

int main(void) {
    free(grab(100)); /* any key of the allocator's now precedes ours */
    require(pthread_key_create(&key, destructor) == 0, "pthread_key_create");
    long base = rss_bytes();
    for (long i = 0; i < THREADS; i++) run_thread(&left_behind[i]);
    long grown = rss_bytes() - base;
    for (long i = 0; i < THREADS; i++) free(need(left_behind[i]));
    if (in_child(use_heap, MIB)) FAIL("a forked child hung or crashed");
    malloc_trim(0);
    return verdict(grown <= 8 * MIB, "%d threads added %ld KiB (limit 8192)", THREADS, grown / KIB);
}
