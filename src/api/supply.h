/* supply.h - the chunks of one pool or region: those in use, and spare ones that it keeps. */
#ifndef MMX_SUPPLY_H
#define MMX_SUPPLY_H
#include "api/memory.h"

/* Its room follows it. */
struct mmx_supply_chunk {
    _Alignas(16) struct mmx_supply_chunk *next;
    size_t size; /* header included */
};

struct mmx_supply {
    struct mmx_backing backing;
    struct mmx_supply_chunk *newest; /* of those in use */
    struct mmx_supply_chunk *spare;  /* the one that was in use earliest comes first */
    size_t held_bytes, spare_bytes;  /* a report peeks at these */
    enum mmx_residency residency;
    bool was_routed; /* its chunks may be on the map of routed blocks */
};

static inline char *mmx_supply_chunk_end(struct mmx_supply_chunk *chunk) {
    return (char *)chunk + chunk->size;
}

/* Puts in use a chunk with at least this much room; chunks grow with what is held. */
struct mmx_supply_chunk *mmx_supply_take(struct mmx_supply *supply, size_t room);
/* The same with no more room than that, unless there is a spare one. */
struct mmx_supply_chunk *mmx_supply_take_exactly(struct mmx_supply *supply, size_t room);

/* Makes spare the chunks that are newer than `kept`, which may be NULL. False if that is not in
 * use. */
bool mmx_supply_rewind(struct mmx_supply *supply, const struct mmx_supply_chunk *kept);

/* Gives back the chunk in use at `*link`, and unlinks it. */
void mmx_supply_drop(struct mmx_supply *supply, struct mmx_supply_chunk **link);
/* Gives back the spare chunks, and returns their bytes. */
size_t mmx_supply_trim(struct mmx_supply *supply);

#endif
