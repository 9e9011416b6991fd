/* model.h - applies operations to the heap and to a table of what should be in it. Aborts if a call
 * breaks its contract or a block's contents change. One thread at a time. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H
#include <stddef.h>

#define MODEL_SLOTS 8192

enum operation_kind {
    /* These first free the slot's block, if it has one. */
    OPERATION_MALLOC,
    OPERATION_CALLOC,
    OPERATION_ALIGNED,

    OPERATION_REALLOC,
    OPERATION_GROW,   /* realloc to `size` more than before */
    OPERATION_SHRINK, /* or less, as far as 1 */
    OPERATION_FREE,
    OPERATION_TRIM,
    OPERATION_WAIT, /* `size` milliseconds pass */
    OPERATION_KINDS
};

struct operation {
    enum operation_kind kind;
    size_t slot, size, align;
};

/* Requests that got NULL, which takes MMX_LIMIT or a failed system call. */
extern size_t model_refusals;

void model_apply(struct operation operation);
/* Runs the invariant checker. */
void model_check(void);
/* Stops the workers, frees every block, trims, and checks that nothing is left. */
void model_clear(void);

#endif
