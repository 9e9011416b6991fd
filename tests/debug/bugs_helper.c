/* bugs_helper BUG [SIZE [OFFSET]] - commits one bug on a block of SIZE bytes, after printing the
 * block's address. Findings must name make_block and drop_block. */
#include "base/compiler.h"
#include "support/extensions.h"
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-redundant-declaration): a new libc has it
PRELOADED void free_aligned_sized(void *block, size_t align, size_t size);

static size_t size;
static ptrdiff_t offset;
static char *volatile block;
static volatile char sink;

/* The stores to `sink` keep these frames from being left by a jump. */
static MMX_NOINLINE char *make_block(void) {
    char *made = malloc(size);
    sink = 0;
    return made;
}

static MMX_NOINLINE void drop_block(void) {
    free(block);
    sink = 0;
}

static MMX_NOINLINE void write_only(void) {
    block[offset] = 'x';
}

static MMX_NOINLINE void read_only(void) {
    sink = block[offset];
}

static void churn(void) {
    for (int i = 0; i < 20000; i++) free(malloc(4000));
}

static void write_free(void) {
    write_only();
    drop_block();
}

static void write_realloc(void) {
    write_only();
    block = realloc(block, size + 1);
}

static void write_close_stderr(void) {
    write_only();
    close(STDERR_FILENO);
}

static void closing_at_exit(void) {
    atexit(write_close_stderr);
}

static void shrink_write(void) {
    block = realloc(block, (size_t)offset);
    write_free();
}

static void flood_neighbour(void) {
    char *neighbour = malloc(size);
    memset(block, 0, (size_t)(neighbour - block));
    free(neighbour);
}

static void free_write(void) {
    drop_block();
    write_only();
}

static void free_write_churn(void) {
    free_write();
    churn();
    _exit(0);
}

static void free_read(void) {
    drop_block();
    read_only();
}

static void realloc_write(void) {
    char *moved = realloc(block, size + 1);
    write_only();
    free(moved);
}

static void free_free(void) {
    drop_block();
    for (int i = 0; i < 100; i++) make_block();
    drop_block();
}

/* A second block keeps the slab alive. */
static void free_churn_free(void) {
    make_block();
    drop_block();
    churn();
    drop_block();
}

static void free_realloc(void) {
    drop_block();
    block = realloc(block, 1);
}

static void free_inside(void) {
    block += offset;
    drop_block();
}

static void realloc_inside(void) {
    block = realloc(block + offset, 1);
}

static void free_free_inside(void) {
    drop_block();
    free_inside();
}

static void free_foreign(void) {
    block = (char *)&size;
    drop_block();
}

static void realloc_foreign(void) {
    block = (char *)&size;
    realloc_inside();
}

static void sized(void) {
    free_sized(block, (size_t)offset);
}

static void aligned_sized(void) {
    free_aligned_sized(aligned_alloc(64, size), (size_t)offset, size);
}

static void *drop_in_thread(void *unused) {
    drop_block();
    return unused;
}

static void thread_free_free(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, drop_in_thread, NULL);
    pthread_join(thread, NULL);
    drop_block();
}

static void fork_write_free(void) {
    int status = 0;
    if (fork() == 0) write_free();
    wait(&status);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : 0);
}

static void null_read(void) {
    block = (char *)size;
    read_only();
}

static void sent_segv(void) {
    raise(SIGSEGV);
}

/* The rest are no bugs. */

static void show_byte(void) {
    printf("%02x\n", (unsigned char)block[offset]);
}

static void free_show_byte(void) {
    drop_block();
    show_byte();
}

static void grow_show_byte(void) {
    block = realloc(block, (size_t)offset + 1);
    show_byte();
}

static void use_usable(void) {
    for (size_t i = 0; i < size; i += 1 + i / 16) {
        char *used = i % 2 ? memalign((size_t)1 << i % 19, i) : malloc(i);
        for (size_t wanted = i + 1; wanted <= i + 3; wanted++) {
            memset(used, 0, malloc_usable_size(used));
            used = realloc(used, wanted);
        }
        free_sized(used, i + 3);
    }
}

static size_t count_mappings(void) {
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) count += c == '\n';
    fclose(maps);
    return count;
}

/* Prints how many mappings OFFSET blocks add. */
static void hoard(void) {
    size_t before = count_mappings();
    for (ptrdiff_t i = 0; i < offset; i++)
        if (!make_block()) exit(1);
    printf("%zu\n", count_mappings() - before);
}

/* Keeps every other one of OFFSET blocks. */
static void halve(void) {
    for (ptrdiff_t i = 0; i < offset; i++) {
        block = memset(make_block(), 1, size);
        if (i % 2) drop_block();
    }
}

#define ROW(function)                                                                              \
    { #function, function }
static const struct {
    const char *name;
    void (*commit)(void);
} bugs[] = {ROW(write_only),
            ROW(read_only),
            ROW(write_free),
            ROW(write_realloc),
            ROW(closing_at_exit),
            ROW(shrink_write),
            ROW(flood_neighbour),
            ROW(free_write),
            ROW(free_write_churn),
            ROW(free_read),
            ROW(realloc_write),
            ROW(free_free),
            ROW(free_churn_free),
            ROW(free_realloc),
            ROW(free_inside),
            ROW(realloc_inside),
            ROW(free_free_inside),
            ROW(free_foreign),
            ROW(realloc_foreign),
            ROW(sized),
            ROW(aligned_sized),
            ROW(thread_free_free),
            ROW(fork_write_free),
            ROW(null_read),
            ROW(sent_segv),
            ROW(show_byte),
            ROW(free_show_byte),
            ROW(grow_show_byte),
            ROW(use_usable),
            ROW(hoard),
            ROW(halve)};

int main(int argc, char **argv) {
    size = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    offset = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < MMX_COUNT(bugs); i++) {
        if (strcmp(argv[1], bugs[i].name) != 0) continue;
        block = make_block();
        printf("%p\n", (void *)block);
        fflush(stdout);
        bugs[i].commit();
        return 0;
    }
    return 2;
}
