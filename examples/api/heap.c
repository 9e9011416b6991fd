/* Builds a list of a million words in a moving heap, drops most of it, and compacts the rest. */
#include <mmx.h>
#include <stdio.h>
#include <stdlib.h>

struct cell {
    struct cell *next;
    char *word;
};

enum { COUNT = 1000000, WORD_BYTES = 16 };

static struct mmx_heap *heap;
static const struct mmx_heap_type *cell_type, *string_type;

static void require(bool succeeded) {
    if (succeeded) return;
    perror("heap");
    exit(1);
}

static void push(struct mmx_heap_handle *list, int number) {
    char *word = mmx_heap_alloc_array(heap, string_type, WORD_BYTES);
    require(word);
    snprintf(word, WORD_BYTES, "word %d", number);

    /* The next allocation may move the word, so a handle carries it across. */
    struct mmx_heap_handle *held = mmx_heap_hold(heap, word);
    require(held);
    struct cell *cell = mmx_heap_alloc(heap, cell_type);
    require(cell);

    /* The newest object needs no barrier. */
    cell->word = mmx_heap_release(heap, held);
    cell->next = list->object;
    list->object = cell;
}

static void keep_one_in(struct cell *cell, int stride) {
    for (; cell; cell = cell->next)
        for (int i = 1; i < stride && cell->next; i++)
            mmx_heap_store(heap, &cell->next, cell->next->next);
}

static void collect_and_show(void) {
    mmx_heap_collect(heap);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    printf("%zu objects of %zu KiB, in %zu KiB\n", stats.live_objects, stats.live_bytes / 1024,
           stats.held_bytes / 1024);
}

int main(void) {
    heap = mmx_heap_create(&(struct mmx_heap_options){.name = "words"});
    require(heap);
    const size_t pointers[] = {offsetof(struct cell, next), offsetof(struct cell, word)};
    cell_type = mmx_heap_define(heap, &(struct mmx_heap_layout){.size = sizeof(struct cell),
                                                                .pointers = pointers,
                                                                .pointer_count = 2});
    string_type = mmx_heap_define(heap, &(struct mmx_heap_layout){.elements = MMX_HEAP_BYTES});
    struct mmx_heap_handle *list = mmx_heap_hold(heap, NULL);
    require(cell_type && string_type && list);

    for (int i = 1; i <= COUNT; i++) push(list, i);
    collect_and_show();
    keep_one_in(list->object, 100);
    collect_and_show();

    const struct cell *first = list->object;
    printf("%s, %s, ...\n", first->word, first->next->word);
    mmx_heap_destroy(heap);
    return 0;
}
