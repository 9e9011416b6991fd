/* The moving heap beside libgc. runner.h gives the arguments. */
#include "runner.h"
#include <mmx.h>

static struct mmx_heap *heap;
static const struct mmx_heap_type *node_type, *string_type, *table_type;

#define NAME(name) moving_##name
#define NEW_NODE() checked(mmx_heap_alloc(heap, node_type))
#define NEW_STRING(bytes) checked(mmx_heap_alloc_array(heap, string_type, bytes))
#define NEW_TABLE(length) checked(mmx_heap_alloc_array(heap, table_type, length))
#define STORE(field, value) mmx_heap_store(heap, &(field), value)
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ROOT(name, object) struct mmx_heap_handle *name = checked(mmx_heap_hold(heap, object))
#define GET(name) ((name)->object)
#define SET(name, value) ((name)->object = (value))
#define DROP(name) mmx_heap_release(heap, name)
#include "workloads.h"

static const struct mmx_heap_type *define(struct mmx_heap_layout layout) {
    return checked((void *)mmx_heap_define(heap, &layout));
}

static uint64_t run_on_moving(const struct workload *workload, size_t scale) {
    static const size_t pointers[] = {offsetof(struct node, left), offsetof(struct node, right)};
    heap = checked(mmx_heap_create(NULL));
    node_type = define((struct mmx_heap_layout){
        .size = sizeof(struct node), .pointers = pointers, .pointer_count = 2});
    string_type = define((struct mmx_heap_layout){.elements = MMX_HEAP_BYTES});
    table_type = define((struct mmx_heap_layout){.elements = MMX_HEAP_POINTERS});
    uint64_t checksum = workload->run(scale);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    note_pause((double)stats.young.longest_ns);
    note_pause((double)stats.full.longest_ns);
    return checksum;
}

int main(int argc, char **argv) {
    return compare_with_libgc(&(struct subject){"moving heap", moving_workloads, run_on_moving},
                              argc, argv);
}
