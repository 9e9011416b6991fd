/* invariants.h - holds the walk, the page books, the totals and the kernel's view together. */
#ifndef TEST_INVARIANTS_H
#define TEST_INVARIANTS_H
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct live_block {
    char *start; /* NULL if this entry is vacant */
    size_t requested, usable;
    bool may_be_unshrunk; /* realloc may have had nowhere smaller to put it */
};

/* Aborts unless the heap is sound and exactly these blocks are live. */
void invariants_check(const struct live_block *blocks, size_t count);

static inline bool is_all(char byte, const char *start, size_t size) {
    return !size || (*start == byte && memcmp(start, start + 1, size - 1) == 0);
}

#endif
