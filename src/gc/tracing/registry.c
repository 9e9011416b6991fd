#include "gc/tracing/registry.h"
#include "base/stack/table.h"
#include "space/meta.h"

/* In memory that the marker passes over. */
struct record {
    struct mmx_entry entry; /* its key is the address */
    size_t amount;          /* how often a root was added, or a range's bytes */
    mmx_gc_finalizer *finalizer;
    void *context;
    bool is_due;
    struct record *next_due;
};

static struct mmx_table roots, ranges, finalizers;
static struct record *first_due; /* these are still among the finalizers, unless cancelled */
static struct mmx_entry *unused;

static void discard(struct record *record) {
    record->entry.next = unused;
    unused = &record->entry;
}

static struct record *record_for(struct mmx_table *table, const void *address) {
    struct record *record = mmx_table_find(table, (uintptr_t)address);
    if (record) return record;
    record = unused ? (struct record *)unused : mmx_meta_allocate(sizeof *record);
    if (!record) return NULL;
    unused = record->entry.next;
    *record = (struct record){.entry.key = (uintptr_t)address};
    if (mmx_table_insert(table, &record->entry, mmx_meta_allocate)) return record;
    discard(record);
    return NULL;
}

bool mmx_registry_add_root(const void *pointer) {
    struct record *root = record_for(&roots, pointer);
    if (root) root->amount++;
    return root;
}

bool mmx_registry_remove_root(const void *pointer) {
    struct record *root = mmx_table_find(&roots, (uintptr_t)pointer);
    if (root && !--root->amount) discard(mmx_table_remove(&roots, root->entry.key));
    return root;
}

bool mmx_registry_add_range(const void *start, size_t size) {
    struct record *range = record_for(&ranges, start);
    if (range) range->amount = size;
    return range;
}

bool mmx_registry_remove_range(const void *start) {
    struct record *range = mmx_table_remove(&ranges, (uintptr_t)start);
    if (range) discard(range);
    return range;
}

bool mmx_registry_set_finalizer(struct mmx_finalization finalization) {
    if (!finalization.finalizer) {
        mmx_registry_pass_finalizer(finalization.block, NULL);
        return true;
    }
    struct record *record = record_for(&finalizers, finalization.block);
    if (!record) return false;
    record->finalizer = finalization.finalizer;
    record->context = finalization.context;
    return true;
}

void mmx_registry_pass_finalizer(const void *block, void *successor) {
    struct record *record = mmx_table_remove(&finalizers, (uintptr_t)block);
    if (!record) return;
    record->entry.key = (uintptr_t)successor;
    if (successor)
        mmx_table_insert(&finalizers, &record->entry, mmx_meta_allocate);
    else if (!record->is_due)
        discard(record);
}

bool mmx_registry_has_due(void) {
    return mmx_peek(first_due);
}

struct mmx_finalization mmx_registry_take_due(void) {
    while (first_due) {
        struct record *record = first_due;
        mmx_poke(first_due, record->next_due);
        void *block = (void *)record->entry.key;
        if (block) mmx_table_remove(&finalizers, record->entry.key);
        discard(record);
        if (block) return (struct mmx_finalization){block, record->finalizer, record->context};
    }
    return (struct mmx_finalization){0};
}

/* The first if `record` is NULL. */
static struct record *record_after(const struct mmx_table *table, const struct record *record,
                                   size_t *bucket) {
    struct mmx_entry *next = record ? record->entry.next : NULL;
    while (!next && table->count && *bucket < table->bucket_count)
        next = table->buckets[(*bucket)++];
    return (struct record *)next;
}

static void mark_due(struct mmx_marker *marker) {
    for (const struct record *record = first_due; record; record = record->next_due)
        mmx_marker_word(marker, (void *)record->entry.key);
}

void mmx_registry_mark(struct mmx_marker *marker) {
    const struct record *record = NULL;
    for (size_t bucket = 0; (record = record_after(&roots, record, &bucket));)
        mmx_marker_word(marker, (void *)record->entry.key);
    for (size_t bucket = 0; (record = record_after(&ranges, record, &bucket));) {
        char *start = (char *)record->entry.key;
        struct mmx_extent range = {start, start + record->amount};
        mmx_marker_defer(marker, range, MMX_MAPPED_OPAQUE);
        marker->root_bytes += record->amount;
    }
    for (size_t bucket = 0; (record = record_after(&finalizers, record, &bucket));)
        if (record->context) mmx_marker_word(marker, record->context);
    mark_due(marker);
}

/* All are chosen before any is marked, so a cycle is finalized too. */
void mmx_registry_mark_finalizable(struct mmx_marker *marker,
                                   bool (*is_marked)(const void *block)) {
    struct record *record = NULL;
    for (size_t bucket = 0; (record = record_after(&finalizers, record, &bucket));) {
        if (is_marked((void *)record->entry.key)) continue;
        record->is_due = true;
        record->next_due = first_due;
        mmx_poke(first_due, record);
    }
    mark_due(marker);
    mmx_marker_finish(marker);
}
