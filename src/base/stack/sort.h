/* sort.h - orders records by a key, since qsort may allocate. */
#ifndef MMX_SORT_H
#define MMX_SORT_H
#include <stddef.h>
#include <stdint.h>

struct mmx_keyed {
    uint64_t key;
    size_t index; /* of the record */
};

void mmx_sort(struct mmx_keyed *items, size_t count);

/* The first of the sorted items whose key is `key` or more; `count` if there is none. */
size_t mmx_search(const struct mmx_keyed *items, size_t count, uint64_t key);

#endif
