#include "space/meta.h"
#include "base/bits.h"
#include "base/os.h"

#define MAPPING_BYTES MMX_MIB

/* Enough for a small process, which so starts with no system call of ours. */
static _Alignas(MMX_CACHE_LINE) char first_supply[256 * MMX_KIB];

/* Starts each later supply. */
struct mapping {
    _Alignas(MMX_CACHE_LINE) struct mapping *older;
    size_t bytes;
};

static struct mmx_lock lock;
static struct mapping *mappings;
static char *supply;
static size_t supply_bytes;
static size_t allocated_bytes;

static bool resupply(size_t size) {
    char *start = first_supply;
    size_t bytes = sizeof first_supply;
    if (supply || size > bytes) {
        bytes = mmx_round_up(sizeof(struct mapping) + size, MAPPING_BYTES);
        struct mapping *mapping = (struct mapping *)mmx_os_map(NULL, bytes, 1);
        if (!mapping) return false;
        mmx_os_allow_huge_pages(mapping, bytes, false);
        *mapping = (struct mapping){mappings, bytes};
        mappings = mapping;
        start = (char *)(mapping + 1);
        bytes -= sizeof *mapping;
    }
    supply = start;
    supply_bytes = bytes;
    return true;
}

void *mmx_meta_reserve(size_t size) {
    void *record = NULL;
    size = mmx_round_up(size, MMX_CACHE_LINE);
    mmx_lock(&lock);
    if (size <= supply_bytes || resupply(size)) {
        record = supply;
        supply += size;
        supply_bytes -= size;
    }
    mmx_unlock(&lock);
    return record;
}

void *mmx_meta_allocate(size_t size) {
    void *record = mmx_meta_reserve(size);
    if (record) __atomic_fetch_add(&allocated_bytes, size, __ATOMIC_RELAXED);
    return record;
}

size_t mmx_meta_bytes(void) {
    return mmx_peek(allocated_bytes);
}

void mmx_meta_each_supply(mmx_extent_visitor *visit, void *context) {
    visit((struct mmx_extent){first_supply, first_supply + sizeof first_supply}, context);
    for (struct mapping *mapping = mappings; mapping; mapping = mapping->older)
        visit((struct mmx_extent){(char *)mapping, (char *)mapping + mapping->bytes}, context);
}

void mmx_meta_each_lock(mmx_lock_action *action) {
    action(&lock);
}
