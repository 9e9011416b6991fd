#include "report/profile/table.h"
#include "report/storage.h"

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

static void grow(struct mmx_table *table) {
    size_t count = table->bucket_count ? table->bucket_count * GROWTH : FIRST_BUCKETS;
    struct mmx_table larger = {mmx_storage_allocate(count * sizeof(void *)), count, 0};
    if (!larger.buckets) return;
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct mmx_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(&larger, entry);
        }
    }
    *table = larger;
}

bool mmx_table_insert(struct mmx_table *table, struct mmx_entry *entry) {
    if (table->count >= table->bucket_count * MAX_LOAD) grow(table);
    if (table->buckets) link_entry(table, entry);
    return table->buckets;
}
