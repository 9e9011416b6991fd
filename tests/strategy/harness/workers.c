#include "strategy/harness/workers.h"
#include "strategy/harness/require.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

static struct worker {
    bool started;
    pthread_t thread;
    sem_t due, done;
    void (*job)(void *); /* NULL to exit */
    void *argument;
} workers[WORKERS];

static void *work(void *argument) {
    struct worker *worker = argument;
    for (;;) {
        require(sem_wait(&worker->due) == 0);
        if (!worker->job) return NULL;
        worker->job(worker->argument);
        sem_post(&worker->done);
    }
}

void worker_run(size_t index, void (*job)(void *), void *argument) {
    struct worker *worker = &workers[index];
    if (!worker->started) {
        sem_init(&worker->due, 0, 0);
        sem_init(&worker->done, 0, 0);
        require(pthread_create(&worker->thread, NULL, work, worker) == 0);
        worker->started = true;
    }
    worker->job = job;
    worker->argument = argument;
    sem_post(&worker->due);
    require(sem_wait(&worker->done) == 0);
}

void worker_stop(size_t index) {
    struct worker *worker = &workers[index];
    if (!worker->started) return;
    worker->job = NULL;
    sem_post(&worker->due);
    require(pthread_join(worker->thread, NULL) == 0);
    worker->started = false;
}
