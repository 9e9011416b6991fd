/* workload.h - ways of using the heap that several cases share. */
#ifndef FIELD_WORKLOAD_H
#define FIELD_WORKLOAD_H
#include "field/case.h"

/* Allocates about `total` bytes, a third each in small, medium and large blocks, and frees them. */
static inline void use_every_size(long total) {
    void *small = make_chain(total / 3, 16, KIB), *medium = make_chain(total / 3, KIB, 64 * KIB);
    free_chain(make_chain(total / 3, total / 24, total / 6));
    free_chain(small);
    free_chain(medium);
}

/* Allocates touched blocks of `low` to `high` bytes until it has `most` bytes or is refused, which
 * must be with ENOMEM. Leaves their chain in *head, and returns how many bytes they hold. */
static inline long fill(void **head, long most, long low, long high) {
    long total = 0;
    for (*head = NULL; total < most;) {
        long size = pick(low, high);
        errno = 0;
        char *block = (char *)malloc(size);
        if (!block && errno != ENOMEM) FAIL("malloc failed with errno %d", errno);
        if (!block) break;
        *(void **)touch(block, size) = *head;
        *head = block;
        total += size;
    }
    return total;
}

/* Frees a chain but for about one block in `one_in`; returns the chain of the survivors. */
static inline void *thin_out(void *head, long one_in) {
    void *survivors = NULL;
    for (void *next; head; head = next) {
        next = *(void **)head;
        if (pick(1, one_in) == 1) {
            *(void **)head = survivors;
            survivors = head;
        } else {
            free(head);
        }
    }
    return survivors;
}

/* Threads that each run a job, one after the other, and then sleep until they are dismissed. */
struct sleepers {
    void (*job)(void);
    long count;
    pthread_barrier_t job_done, dismissal;
    pthread_t threads[64];
};

static inline void *work_and_sleep(void *argument) {
    struct sleepers *sleepers = (struct sleepers *)argument;
    sleepers->job();
    pthread_barrier_wait(&sleepers->job_done);
    pthread_barrier_wait(&sleepers->dismissal);
    use_every_size(MIB); /* what was taken from a sleeper must not be missed */
    return NULL;
}

static inline void start_sleepers(struct sleepers *sleepers, long count, void (*job)(void)) {
    sleepers->job = job;
    sleepers->count = count;
    pthread_barrier_init(&sleepers->job_done, NULL, 2);
    pthread_barrier_init(&sleepers->dismissal, NULL, count + 1);
    for (long i = 0; i < count; i++) {
        sleepers->threads[i] = start_thread(work_and_sleep, (long)sleepers);
        pthread_barrier_wait(&sleepers->job_done);
    }
}

static inline void dismiss_sleepers(struct sleepers *sleepers) {
    pthread_barrier_wait(&sleepers->dismissal);
    for (long i = 0; i < sleepers->count; i++) pthread_join(sleepers->threads[i], NULL);
}

/* A child's work, for in_child(). */
static inline int use_heap(long total) {
    use_every_size(total);
    return 0;
}

#endif
