/* Users saw a forked child hang in malloc because another thread held an allocator lock.
 * With three threads allocating, each child (up to 150, or 3 s) must be able to allocate,
 * free those threads' blocks and start a thread of its own. */
#include "field/case.h"
#include <stdatomic.h>
#include <time.h>

enum { THREADS = 3, FORKS = 150 };
static void *inherited[THREADS];
static pthread_barrier_t gate;
static atomic_int stop;

static void *work(void *arg) {
    void *small = make_chain(128 * KIB, 16, KIB);
    void *medium = make_chain(256 * KIB, 4 * KIB, 64 * KIB);
    free(need(malloc(pick(256 * KIB, 4 * MIB))));
    free_chain(small);
    free_chain(medium);
    return arg;
}

static void *churn(void *arg) {
    inherited[(long)arg] = make_chain(256 * KIB, 16, 8 * KIB);
    pthread_barrier_wait(&gate);
    while (!stop) work(NULL);
    return NULL;
}

static int child(long unused) {
    (void)unused;
    for (int i = 0; i < THREADS; i++) free_chain(inherited[i]);
    work(NULL);
    return pthread_join(start_thread(work, 0), NULL);
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(churn, i);
    pthread_barrier_wait(&gate);
    int done = 0;
    for (time_t end = time(NULL) + 3; done < FORKS && time(NULL) < end; done++) {
        int status = in_child(child, 0);
        if (status) FAIL("child %d %s", done + 1, killed_by(status, SIGALRM) ? "hung" : "crashed");
    }
    stop = 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return verdict(true, "%d children allocated and exited", done);
}
