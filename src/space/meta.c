#include "space/meta.h"
#include "base/bits.h"
#include "base/os.h"

#define MAPPING_BYTES MMX_MIB

/* Enough for a small process, which so starts with no system call of ours. */
static _Alignas(MMX_CACHE_LINE) char first_supply[256 * MMX_KIB];

static struct mmx_lock lock;
static char *supply;
static size_t supply_bytes;
static size_t allocated_bytes;

static bool resupply(size_t size) {
    char *start = first_supply;
    size_t bytes = sizeof first_supply;
    if (supply || size > bytes) {
        bytes = mmx_round_up(size, MAPPING_BYTES);
        start = mmx_os_map(NULL, bytes, 1);
        if (!start) return false;
        mmx_os_allow_huge_pages(start, bytes, false);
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

void mmx_meta_each_lock(mmx_lock_action *action) {
    action(&lock);
}
