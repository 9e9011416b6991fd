/* The allocator's thread variables and its deepest calls both come out of a thread's stack. One of
 * the minimum size, with 2 KiB in use, must start, take the slow paths, fork, and end the process,
 * which writes the exit report. */
#include "field/restart.h"
#include "field/workload.h"

static void *work(void *ends_process) {
    volatile char in_use[2 * KIB];
    in_use[0] = in_use[sizeof in_use - 1] = 1;
    use_every_size(96 * MIB);
    free(need(realloc(need(memalign(MIB, 3 * MIB)), 80 * MIB)));
    free(need(calloc(1, 5 * MIB)));
    malloc_trim(0);
    if (in_child(use_heap, MIB)) _exit(1);
    if (ends_process) exit(!in_use[0]);
    return NULL;
}

static int on_small_stack(void *ends_process) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    long size = sysconf(_SC_THREAD_STACK_MIN);
    if (size < 16 * KIB) size = 16 * KIB; /* glibc's; musl's 2 KiB would not hold `in_use` */
    require(pthread_attr_setstacksize(&attributes, size) == 0, "the minimum stack size");
    int error = pthread_create(&thread, &attributes, work, ends_process);
    if (error) FAIL("pthread_create failed with error %d", error);
    return pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    if (argc > 1) return on_small_stack(strcmp(argv[1], "exit") ? NULL : argv);
    check(restart("return", NULL, NULL) == 0, "the thread returns");
    check(restart("exit", NULL, NULL) == 0, "the thread calls exit");
    return checks_verdict();
}
