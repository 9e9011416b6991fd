/* Builds and drops a thousand lists without freeing one, and gives a file a finalizer. */
#include <mmx.h>
#include <stdio.h>
#include <stdlib.h>

struct pair {
    struct pair *next;
    char *word;
};

struct log {
    FILE *file;
};

static void *required(void *result) {
    if (result) return result;
    perror("gc");
    exit(1);
}

static struct pair *push(struct pair *list, int number) {
    enum { WORD_BYTES = 24 };
    struct pair *pair = required(mmx_gc_alloc(sizeof *pair));
    pair->word = required(mmx_gc_alloc_leaf(WORD_BYTES)); /* holds no pointers */
    snprintf(pair->word, WORD_BYTES, "word %d", number);
    pair->next = list;
    return pair;
}

static void close_log(void *block, void *context) {
    (void)context;
    fclose(((struct log *)block)->file);
}

int main(void) {
    mmx_gc_configure(&(struct mmx_gc_options){.name = "words"});
    struct log *log = required(mmx_gc_alloc(sizeof *log));
    log->file = required(tmpfile());
    if (!mmx_gc_set_finalizer(log, close_log, NULL)) return 1;

    struct pair *list = NULL;
    for (int i = 0; i < 1000000; i++) list = push(i % 1000 ? list : NULL, i);

    struct mmx_gc_stats stats = mmx_gc_stats();
    printf("%s; %zu KiB allocated, %zu KiB held; %zu collections, the longest %.2f ms\n",
           list->word, stats.allocated_bytes >> 10, stats.held_bytes >> 10, stats.collections,
           (double)stats.longest_pause_ns / 1e6);
    return stats.held_bytes < stats.allocated_bytes / 2 ? 0 : 1;
}
