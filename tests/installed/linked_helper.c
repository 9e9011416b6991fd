/* linked_helper [overflow] - uses every function of malloc's family, threads and fork, from its
 * first constructor to its last destructor. Exits with 7 if all went well. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS = 7, KEPT_BYTES = 100000, BYTES = 512, ALIGN = 256 };

static void *volatile kept[2];

static void require(int condition) {
    if (!condition) abort();
}

/* A block of libc's own malloc would not pass our free. */
static void use(void *block, size_t align) {
    require(block && (uintptr_t)block % align == 0 && malloc_usable_size(block) >= BYTES);
    memset(block, 1, BYTES);
    free(block);
}

static void *use_family(void *unused) {
    void *block = NULL;
    char *text = NULL;
    use(malloc(BYTES), 1);
    use(calloc(1, BYTES), 1);
    use(realloc(strdup("from libc"), BYTES), 1);
    use(reallocarray(NULL, 1, BYTES), 1);
    use(memalign(ALIGN, BYTES), ALIGN);
    use(aligned_alloc(ALIGN, BYTES), ALIGN);
    use(posix_memalign(&block, ALIGN, BYTES) == 0 ? block : NULL, ALIGN);
    use(valloc(BYTES), (size_t)getpagesize());
    use(pvalloc(BYTES), (size_t)getpagesize());
    use(asprintf(&text, "%*s", BYTES, "") == BYTES ? text : NULL, 1);
    require(mallopt(M_ARENA_MAX, 1) && mallinfo2().uordblks >= KEPT_BYTES);
    malloc_trim(0);
    return unused;
}

__attribute__((constructor)) static void at_start(void) {
    kept[0] = malloc(KEPT_BYTES);
}

static void at_exit(void) {
    puts("handler");
}

__attribute__((destructor)) static void at_end(void) {
    use_family(NULL);
    puts("destructor");
}

int main(int argc, char **argv) {
    kept[1] = malloc(KEPT_BYTES);
    if (argc > 1 && strcmp(argv[1], "overflow") == 0) memset(kept[1], 0, KEPT_BYTES + BYTES);

    pthread_t thread;
    require(pthread_create(&thread, NULL, use_family, NULL) == 0);
    pid_t child = fork();
    use_family(NULL);
    if (child == 0) _exit(0);
    int status;
    require(waitpid(child, &status, 0) == child && status == 0 && pthread_join(thread, NULL) == 0);

    puts("main");
    require(atexit(at_exit) == 0);
    return STATUS;
}
