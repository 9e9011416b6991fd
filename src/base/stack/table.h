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

/* Gives zeroed memory that is never freed, or NULL. */
typedef void *mmx_supplier(size_t size);

/* False if there is no memory even for the first buckets. */
bool mmx_table_insert(struct mmx_table *table, struct mmx_entry *entry, mmx_supplier *supply);

/* A table that only grows, and can be read in order with no lock. Records are numbered from 0. */
struct mmx_listed {
    struct mmx_entry entry;
    size_t number;
    struct mmx_listed *later; /* release on linking, acquire on traversal */
};

struct mmx_list {
    struct mmx_table table;
    struct mmx_listed *first, *last;
};

bool mmx_list_append(struct mmx_list *list, struct mmx_listed *record, uint64_t key,
                     mmx_supplier *supply);
/* The first if `previous` is NULL, and NULL after the last. */
const void *mmx_list_after(const struct mmx_list *list, const void *previous);

#endif
