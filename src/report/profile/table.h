/* table.h - a hash table of records that start with an entry. The caller does the locking. */
#ifndef MMX_TABLE_H
#define MMX_TABLE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mmx_entry {
    uint64_t key;
    struct mmx_entry *next;
};

/* All zeros when empty. */
struct mmx_table {
    struct mmx_entry **buckets;
    size_t bucket_count, count;
};

static inline uint64_t mmx_scramble(uint64_t word) {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    word = (word ^ word >> 29) * 0xbf58476d1ce4e5b9;
    return word ^ word >> 32;
}

/* Both give NULL if there is no such record. */
void *mmx_table_find(const struct mmx_table *table, uint64_t key);
void *mmx_table_remove(struct mmx_table *table, uint64_t key);

/* False if there is no memory even for the first buckets. */
bool mmx_table_insert(struct mmx_table *table, struct mmx_entry *entry);

#endif
