/* depot.h - a pool's chunks, and those of its free objects that are not ready in an array. They
 * keep their own list, so it costs no memory. One thread at a time. */
#ifndef MMX_DEPOT_H
#define MMX_DEPOT_H
#include "api/supply.h"

#define MMX_DEPOT_BATCH 128

struct mmx_depot {
    size_t object_bytes; /* a multiple of `align`, and of a pointer's size */
    size_t align;
    size_t trade_count; /* how many come and go at a time: a batch, or fewer */
    size_t out_count;   /* live or ready; a report peeks at it */
    size_t most_out_count;
    void *batches;
    void *loose;             /* each one's first word leads to the next */
    char *fresh, *fresh_end; /* never handed out since the latest rewind */
    size_t capacity;         /* 0 if it grows */
    bool reuses, serves_threads;
    struct mmx_supply supply;
};

/* Takes the one chunk of a depot that has a capacity. False, with errno set, if it cannot. */
bool mmx_depot_open(struct mmx_depot *depot);
void mmx_depot_close(struct mmx_depot *depot);

/* Both use `objects` up to and including the entry after `trade_count`. The first returns how many
 * it gives, the best last; none, with errno set, if out of memory. */
size_t mmx_depot_take(struct mmx_depot *depot, void **objects);
void mmx_depot_give_many(struct mmx_depot *depot, void **objects);
void mmx_depot_give(struct mmx_depot *depot, void *object);

/* Takes every object back. They are then handed out in the order of their addresses again. */
void mmx_depot_rewind(struct mmx_depot *depot);

/* Returns the bytes given back. */
size_t mmx_depot_trim(struct mmx_depot *depot);
/* Stores the lowest objects that are out, and returns how many. */
size_t mmx_depot_list_out(struct mmx_depot *depot, void **objects, size_t most);
/* How many objects its chunks have room for. */
size_t mmx_depot_room(const struct mmx_depot *depot);

#endif
