#include "base/stack/table.h"

/* Outgrown buckets are never freed, so growth is steep. */
enum { FIRST_BUCKETS = 256, GROWTH = 4, MAX_LOAD = 2 };

static struct mmx_entry **link_to(const struct mmx_table *table, uint64_t key) {
    struct mmx_entry **link = &table->buckets[mmx_scramble(key) & (table->bucket_count - 1)];
    while (*link && (*link)->key != key) link = &(*link)->next;
    return link;
}

void *mmx_table_find(const struct mmx_table *table, uint64_t key) {
    return table->count ? *link_to(table, key) : NULL;
}

void *mmx_table_remove(struct mmx_table *table, uint64_t key) {
    if (!table->count) return NULL;
    struct mmx_entry **link = link_to(table, key);
    struct mmx_entry *entry = *link;
    if (!entry) return NULL;
    *link = entry->next;
    table->count--;
    return entry;
}

static void link_entry(struct mmx_table *table, struct mmx_entry *entry) {
    struct mmx_entry **link = link_to(table, entry->key);
    entry->next = *link;
    *link = entry;
    table->count++;
}

static void grow(struct mmx_table *table, mmx_supplier *supply) {
    size_t count = table->bucket_count ? table->bucket_count * GROWTH : FIRST_BUCKETS;
    struct mmx_table larger = {supply(count * sizeof(void *)), count, 0};
    if (!larger.buckets) return;
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct mmx_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(&larger, entry);
        }
    }
    *table = larger;
}

bool mmx_table_insert(struct mmx_table *table, struct mmx_entry *entry, mmx_supplier *supply) {
    if (table->count >= table->bucket_count * MAX_LOAD) grow(table, supply);
    if (table->buckets) link_entry(table, entry);
    return table->buckets;
}

bool mmx_list_append(struct mmx_list *list, struct mmx_listed *record, uint64_t key,
                     mmx_supplier *supply) {
    record->entry.key = key;
    record->number = list->table.count;
    if (!mmx_table_insert(&list->table, &record->entry, supply)) return false;
    __atomic_store_n(list->last ? &list->last->later : &list->first, record, __ATOMIC_RELEASE);
    list->last = record;
    return true;
}

const void *mmx_list_after(const struct mmx_list *list, const void *previous) {
    const struct mmx_listed *record = previous;
    return __atomic_load_n(record ? &record->later : &list->first, __ATOMIC_ACQUIRE);
}
