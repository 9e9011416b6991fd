/* block.h - blocks that know what they should hold. Any other contents end the program. */
#ifndef STRESS_BLOCK_H
#define STRESS_BLOCK_H
#include "support/random.h"

/* All zeros when there is none. */
struct block {
    unsigned char *start;
    size_t size;
    size_t filled; /* the size, or all that is usable */
    uint64_t key;  /* decides the contents */
};

/* Each of these is one operation. They may be refused only where MMX_LIMIT is set. */
struct block block_make(struct random *random, size_t size);
void block_resize(struct random *random, struct block *block, size_t size);
void block_free(struct random *random, struct block *block);

void block_check(const struct block *block);

__attribute__((noreturn, format(printf, 1, 2))) void stress_fail(const char *format, ...);

#endif
