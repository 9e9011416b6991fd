#include "report/storage.h"
#include "base/bits.h"
#include "base/private_memory.h"
#include "space/meta.h"

/* Starts each reserved mapping. */
struct reservation {
    _Alignas(MMX_CACHE_LINE) struct reservation *next;
    size_t size;
};

static struct reservation *reservations; /* release on linking, acquire on traversal */
static size_t allocated_bytes;           /* atomic */

void *mmx_storage_allocate(size_t size) {
    size = mmx_round_up(size, MMX_CACHE_LINE);
    mmx_enter_allocator();
    void *record = mmx_meta_allocate(size);
    mmx_leave_allocator();
    if (record) __atomic_fetch_add(&allocated_bytes, size, __ATOMIC_RELAXED);
    return record;
}

size_t mmx_storage_allocated_bytes(void) {
    return mmx_peek(allocated_bytes);
}

void *mmx_storage_reserve(size_t size) {
    size = mmx_round_up(sizeof(struct reservation) + size, mmx_page_bytes());
    struct reservation *reservation = mmx_private_memory(size);
    if (!reservation) return NULL;
    mmx_os_allow_huge_pages(reservation, size, false);
    *reservation = (struct reservation){mmx_peek(reservations), size};
    while (!__atomic_compare_exchange_n(&reservations, &reservation->next, reservation, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return reservation + 1;
}

static void add_if_resident(char *start, char *end, bool resident, void *bytes) {
    if (resident) *(size_t *)bytes += (size_t)(end - start);
}

size_t mmx_storage_reserved_resident_bytes(struct mmx_residency *residency) {
    size_t bytes = 0;
    for (struct reservation *at = __atomic_load_n(&reservations, __ATOMIC_ACQUIRE); at;
         at = at->next)
        mmx_residency_scan(residency, (char *)at, (char *)at + at->size, add_if_resident, &bytes);
    return bytes;
}
