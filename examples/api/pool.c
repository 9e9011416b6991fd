/* A list whose nodes come from a pool. The report at exit shows them as "nodes". */
#include <mmx.h>
#include <stdio.h>

struct node {
    struct node *next;
    int value;
};

int main(void) {
    struct mmx_pool *pool = mmx_pool_create(&(struct mmx_pool_options){
        .name = "nodes", .size = sizeof(struct node), .report_live = true});
    if (!pool) return 1;

    struct node *list = NULL;
    for (int value = 0; value < 100000; value++) {
        struct node *node = mmx_pool_alloc(pool);
        if (!node) return 1;
        *node = (struct node){list, value};
        list = node;
    }
    while (list && list->value >= 10) {
        struct node *next = list->next;
        mmx_pool_free(pool, list);
        list = next;
    }

    size_t trimmed = mmx_pool_trim(pool);
    struct mmx_pool_stats stats = mmx_pool_stats(pool);
    printf("%zu live, %zu free, %zu bytes given back\n", stats.live_objects, stats.free_objects,
           trimmed);

    mmx_pool_clear(pool); /* frees the last ten without visiting them */
    mmx_pool_destroy(pool);
    return 0;
}
