/* Fork handlers that were registered first run last before the fork, and first after it. Those of a
 * program that starts early must be able to allocate, and to wait for a mutex whose holder does. */
#include "field/workload.h"
#include <semaphore.h>

enum { ROUNDS = 10 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, forking;
static bool registered;

static void before_fork(void) {
    use_every_size(6 * MIB);
    sem_post(&forking);
    pthread_mutex_lock(&mutex);
}

static void after_fork(void) {
    pthread_mutex_unlock(&mutex);
    use_every_size(6 * MIB);
}

static void register_handlers(void) {
    registered = pthread_atfork(before_fork, after_fork, after_fork) == 0;
}
__attribute__((used,
               section(".preinit_array"))) static void (*const early)(void) = register_handlers;

static void *hold_and_allocate(void *arg) {
    pthread_mutex_lock(&mutex);
    sem_post(&held);
    sem_wait(&forking);
    use_every_size(12 * MIB);
    pthread_mutex_unlock(&mutex);
    return arg;
}

int main(void) {
    require(registered, ".preinit_array");
    sem_init(&held, 0, 0);
    sem_init(&forking, 0, 0);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t holder = start_thread(hold_and_allocate, 0);
        sem_wait(&held);
        if (in_child(use_heap, MIB)) FAIL("the child hung or crashed");
        pthread_join(holder, NULL);
    }
    return verdict(true, "%d forks through handlers that allocate and wait", ROUNDS);
}
