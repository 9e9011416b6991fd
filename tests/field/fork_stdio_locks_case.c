/* One thread allocates while it holds a stream's lock; a second waits for that stream in
 * fflush(NULL), holding the list of streams; a third forks, which needs the list. If fork took the
 * allocator's locks first, all three wait for ever. The child must find the list unlocked. */
#include "field/workload.h"

enum { ROUNDS = 3, PAUSE_US = 50000 };
static pthread_barrier_t gate;

static void *hold_and_allocate(void *stream) {
    flockfile(stream);
    pthread_barrier_wait(&gate);
    usleep(2 * PAUSE_US); /* by now the other two are waiting */
    use_every_size(24 * MIB);
    funlockfile(stream);
    return NULL;
}

static void *flush_all(void *arg) {
    fflush(NULL);
    return arg;
}

static int child(long total) {
    return use_heap(total) || pthread_join(start_thread(flush_all, 0), NULL);
}

int main(void) {
    FILE *stream = fopen("/dev/null", "w");
    require(stream != NULL, "/dev/null");
    pthread_barrier_init(&gate, NULL, 2);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t holder = start_thread(hold_and_allocate, (long)stream);
        pthread_barrier_wait(&gate);
        pthread_t flusher = start_thread(flush_all, 0);
        usleep(PAUSE_US);
        if (in_child(child, MIB)) FAIL("the child hung or crashed");
        pthread_join(holder, NULL);
        pthread_join(flusher, NULL);
    }
    fclose(stream);
    return verdict(true, "%d forks among held stream locks", ROUNDS);
}
