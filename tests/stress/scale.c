/* scale threads|blocks|mebibytes COUNT
 *
 * Builds a heap of that size, works on it and frees it. Prints, for each thread, block or MiB, the
 * nanoseconds of each of the three phases and the resident bytes at the top; then the MiB that stay
 * resident. It uses only malloc and free, so any allocator can run it. */
#include "base/compiler.h"
#include "stress/gauges.h"
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { BLOCKS_PER_THREAD = 200, THREAD_ROUNDS = 50, STACK_BYTES = 128 * 1024, PAGE_BYTES = 4096 };

/* Each block holds the link to the next, so the test needs no memory of its own. */
struct link {
    struct link *next;
};

struct sizes {
    size_t least, most;
};

static MMX_THREAD_LOCAL uint64_t random_state;

static size_t pick_size(struct sizes sizes) {
    random_state = random_state * 6364136223846793005U + 1;
    return sizes.least + ((random_state >> 32) * (sizes.most - sizes.least + 1) >> 32);
}

static struct link *make_link(size_t size, struct link *next) {
    char *bytes = malloc(size);
    if (!bytes) {
        perror("scale: malloc");
        exit(1);
    }
    for (size_t at = PAGE_BYTES; at < size; at += PAGE_BYTES) bytes[at] = 1;
    bytes[size - 1] = 1;
    struct link *link = (struct link *)bytes;
    link->next = next;
    return link;
}

static struct link *make_chain(size_t count, struct sizes sizes) {
    struct link *head = NULL;
    while (count--) head = make_link(pick_size(sizes), head);
    return head;
}

/* Replaces every fourth block, which leaves a hole and fills one all over the heap. */
static void renew_chain(struct link *link, struct sizes sizes) {
    for (size_t i = 0; link && link->next; link = link->next) {
        if (i++ % 4) continue;
        struct link *rest = link->next->next;
        free(link->next);
        link->next = make_link(pick_size(sizes), rest);
    }
}

static void free_chain(struct link *link) {
    for (struct link *next; link; link = next) {
        next = link->next;
        free(link);
    }
}

static size_t unit_count;
static double phase_start;

static void end_phase(void) {
    double now = seconds_now();
    dprintf(STDOUT_FILENO, "%.1f ", (now - phase_start) * 1e9 / (double)unit_count);
    phase_start = now;
}

/* These return the resident bytes at the top. */

static double run_chain(size_t count, struct sizes sizes) {
    struct link *chain = make_chain(count, sizes);
    end_phase();
    renew_chain(chain, sizes);
    end_phase();
    double top = rss_bytes();
    free_chain(chain);
    end_phase();
    return top;
}

static pthread_barrier_t barrier;
static double top_of_threads;

static void end_phase_together(void) {
    // NOLINTNEXTLINE(bugprone-posix-return): that value is negative
    if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) {
        end_phase();
        top_of_threads = rss_bytes();
    }
    pthread_barrier_wait(&barrier);
}

static void *work(void *unused) {
    const struct sizes sizes = {16, 1024};
    struct link *chain = make_chain(BLOCKS_PER_THREAD, sizes);
    end_phase_together();
    for (int round = 0; round < THREAD_ROUNDS; round++) renew_chain(chain, sizes);
    end_phase_together();
    free_chain(chain);
    return unused;
}

static double run_threads(size_t count) {
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_barrier_init(&barrier, NULL, count);
    for (size_t i = 0; i < count; i++) {
        if (threads && pthread_create(&threads[i], &attributes, work, NULL) == 0) continue;
        fprintf(stderr, "scale: cannot start thread %zu\n", i + 1);
        exit(1);
    }
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
    end_phase();
    free(threads);
    return top_of_threads;
}

int main(int argc, char **argv) {
    const char *unit = argc == 3 ? argv[1] : "";
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    double before = rss_bytes(), top;
    unit_count = count;
    phase_start = seconds_now();
    if (count > 0 && strcmp(unit, "threads") == 0) {
        top = run_threads(count);
    } else if (count > 0 && strcmp(unit, "blocks") == 0) {
        top = run_chain(count, (struct sizes){16, 64});
    } else if (count > 0 && strcmp(unit, "mebibytes") == 0) {
        top = run_chain(count * 8, (struct sizes){MMX_KIB, 255 * MMX_KIB});
    } else {
        fputs("usage: scale threads|blocks|mebibytes COUNT\n", stderr);
        return 2;
    }
    printf("%.1f %.1f\n", (top - before) / (double)count, (rss_bytes() - before) / MMX_MIB);
    return 0;
}
