#include "api/supply.h"
#include "api/region/routed_map.h"
#include "base/bits.h"
#include "base/compiler.h"

typedef struct mmx_supply_chunk chunk;

#define MIN_CHUNK_BYTES (4 * MMX_KIB)
/* What is held doubles up to the first, and then grows by a quarter at a time. */
#define DOUBLING_BYTES (2 * MMX_MIB)
#define MAX_CHUNK_BYTES (32 * MMX_MIB)

void mmx_supply_drop(struct mmx_supply *supply, chunk **link) {
    chunk *dropped = *link;
    *link = dropped->next;
    mmx_bump(supply->held_bytes, -dropped->size);
    if (supply->was_routed) mmx_routed_map_remove(dropped + 1, mmx_supply_chunk_end(dropped));
    mmx_memory_give(&supply->backing, dropped, dropped->size, supply->residency);
}

static void drop_first_spare(struct mmx_supply *supply) {
    mmx_bump(supply->spare_bytes, -supply->spare->size);
    mmx_supply_drop(supply, &supply->spare);
}

static chunk *put_in_use(struct mmx_supply *supply, chunk *taken) {
    taken->next = supply->newest;
    return supply->newest = taken;
}

/* Spare chunks that are too small go, so that they cannot pile up or be searched twice. */
static chunk *take_spare(struct mmx_supply *supply, size_t size) {
    while (supply->spare && supply->spare->size < size) drop_first_spare(supply);
    chunk *spare = supply->spare;
    if (!spare) return NULL;
    supply->spare = spare->next;
    mmx_bump(supply->spare_bytes, -spare->size);
    return put_in_use(supply, spare);
}

static chunk *take_new(struct mmx_supply *supply, size_t size) {
    chunk *taken = mmx_memory_take(&supply->backing, size, supply->residency);
    if (!taken) return NULL;
    taken->size = size;
    mmx_bump(supply->held_bytes, size);
    return put_in_use(supply, taken);
}

static size_t usual_size(const struct mmx_supply *supply) {
    size_t held = supply->held_bytes;
    size_t size = mmx_max(mmx_min(held + MIN_CHUNK_BYTES, DOUBLING_BYTES), held / 4);
    return (size_t)1 << mmx_highest_bit(mmx_min(size, MAX_CHUNK_BYTES));
}

/* When memory is short, ever smaller chunks are tried. */
static chunk *take(struct mmx_supply *supply, size_t least, size_t wanted) {
    int saved_errno = errno;
    chunk *taken = take_spare(supply, least);
    for (size_t size = wanted; !taken && size > least; size /= 4) taken = take_new(supply, size);
    errno = saved_errno;
    return taken ? taken : take_new(supply, least);
}

chunk *mmx_supply_take(struct mmx_supply *supply, size_t room) {
    size_t least = sizeof(chunk) + room, wanted = usual_size(supply);
    /* Room for several such blocks keeps the unused end of each chunk a small share. */
    if (least <= DOUBLING_BYTES / 8) wanted = mmx_max(wanted, sizeof(chunk) + 4 * room);
    return take(supply, least, wanted);
}

chunk *mmx_supply_take_exactly(struct mmx_supply *supply, size_t room) {
    return take(supply, sizeof(chunk) + room, 0);
}

bool mmx_supply_rewind(struct mmx_supply *supply, const chunk *kept) {
    while (supply->newest != kept) {
        chunk *newest = supply->newest;
        if (!newest) return false;
        supply->newest = newest->next;
        newest->next = supply->spare;
        supply->spare = newest;
        mmx_bump(supply->spare_bytes, newest->size);
    }
    return true;
}

size_t mmx_supply_trim(struct mmx_supply *supply) {
    size_t bytes = supply->spare_bytes;
    while (supply->spare) drop_first_spare(supply);
    return bytes;
}
