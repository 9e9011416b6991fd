/* The conservative collector beside libgc. runner.h gives the arguments. */
#include "runner.h"
#include <mmx.h>

#define NAME(name) tracing_##name
#define NEW_NODE() checked(mmx_gc_alloc(sizeof(struct node)))
#define NEW_STRING(bytes) checked(mmx_gc_alloc_leaf(bytes))
#define NEW_TABLE(length) checked(mmx_gc_alloc((length) * sizeof(void *)))
#define STORE(field, value) ((field) = (value))
#define ROOT(name, object) void *name = (object) // NOLINT(bugprone-macro-parentheses)
#define GET(name) (name)
#define SET(name, object) ((name) = (object))
#define DROP(name) dropped(&(name))
#include "workloads.h"

static uint64_t run_on_tracing(const struct workload *workload, size_t scale) {
    uint64_t checksum = workload->run(scale);
    note_pause((double)mmx_gc_stats().longest_pause_ns);
    return checksum;
}

int main(int argc, char **argv) {
    return compare_with_libgc(&(struct subject){"mmx_gc", tracing_workloads, run_on_tracing}, argc,
                              argv);
}
