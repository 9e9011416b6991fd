/* subject_helper ACTION... - a program for mmx to run, which does each in turn:
 *     hold MIB    allocates and writes that much, in blocks of 1000 bytes, which it loses
 *     keep MIB    allocates and writes one block of that size, and keeps its address
 *     sites BITS  allocates such a block from each of 2^BITS different stacks
 *     raise N     sends itself that signal
 *     await       prints "ready", then exits with the number of the first signal to come
 *     exit N */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1000, DECIMAL = 10 };

static void *volatile kept;

static __attribute__((noinline)) void hold(long mib) {
    for (long held = 0; held < mib << 20; held += BLOCK_BYTES)
        memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
}

static __attribute__((noinline)) void branch(long bits) { // NOLINT(misc-no-recursion)
    if (!bits) {
        memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
        return;
    }
    branch(bits - 1);
    branch(bits - 1);
    __asm__ volatile(""); /* so that the second is a call too */
}

static int await_signal(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    puts("ready");
    fflush(stdout);
    return sigwaitinfo(&all, NULL);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i += 2) {
        long number = argv[i + 1] ? strtol(argv[i + 1], NULL, DECIMAL) : 0;
        if (strcmp(argv[i], "hold") == 0) hold(number);
        if (strcmp(argv[i], "keep") == 0) kept = memset(malloc(number << 20), 1, number << 20);
        if (strcmp(argv[i], "sites") == 0) branch(number);
        if (strcmp(argv[i], "raise") == 0) raise((int)number);
        if (strcmp(argv[i], "await") == 0) return await_signal();
        if (strcmp(argv[i], "exit") == 0) return (int)number;
    }
    return 0;
}
