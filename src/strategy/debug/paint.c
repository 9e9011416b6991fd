#include "strategy/debug/paint.h"
#include "strategy/debug/finding.h"
#include <string.h>

/* Eight of any of these make a pointer that faults. */
enum { JUNK = 0xcd, POISON = 0xdd, GUARD = 0xfd };
enum { SHORT_BYTES = 128 };
#define MAX_JUNK_BYTES (256 * MMX_KIB)

static char *block_end(struct mmx_slot slot) {
    return mmx_slot_block(slot) + slot.record->size;
}

static void fill(char *start, const char *end, int paint) {
    memset(start, paint, (size_t)(end - start));
}

void mmx_paint_junk(char *start, size_t size) {
    memset(start, JUNK, mmx_min(size, MAX_JUNK_BYTES));
}

void mmx_paint_freed(char *start, size_t size) {
    memset(start, POISON, size);
}

void mmx_paint_guards(struct mmx_slot slot) {
    fill(mmx_slot_start(slot), mmx_slot_block(slot), GUARD);
    fill(block_end(slot), mmx_slot_end(slot), GUARD);
}

void mmx_paint_poison(struct mmx_slot slot) {
    fill(mmx_slot_start(slot), mmx_slot_end(slot), POISON);
}

/* Most ranges are a few words long, and memcmp is slow to start. */
MMX_INLINE bool is_all(const char *start, const char *end, int paint) {
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t size = (size_t)(end - start);
    if (size < sizeof(word) || size > SHORT_BYTES)
        return !size || (*start == (char)paint && memcmp(start, start + 1, size - 1) == 0);
    const char *last = end - sizeof(word);
    uint64_t wanted = UINT64_MAX / UINT8_MAX * (unsigned)paint;
    uint64_t changed = *(const word *)last ^ wanted;
    for (; start < last; start += sizeof(word)) changed |= *(const word *)start ^ wanted;
    return !changed;
}

static const char *first_changed(const char *at, ptrdiff_t step, const char *last, int paint) {
    while (at != last && *at == (char)paint) at += step;
    return at;
}

/* A long overflow damages the slots above it, and one of those may be checked first. */
static struct mmx_slot source_of_damage(struct mmx_slot slot, int paint) {
    for (; slot.record != slot.slab->records && *mmx_slot_start(slot) != (char)paint;
         paint = GUARD) {
        struct mmx_slot below = {slot.slab, slot.record - 1};
        if (below.record->state != MMX_SLOT_LIVE || *block_end(below) == (char)GUARD ||
            mmx_slot_start(slot)[-1] == (char)GUARD)
            break;
        slot = below;
    }
    return slot;
}

static MMX_COLD _Noreturn void report_damage(struct mmx_slot slot, const char *call, int paint) {
    slot = source_of_damage(slot, paint);
    const char *end = mmx_slot_end(slot);
    if (slot.record->state != MMX_SLOT_LIVE)
        mmx_finding_at(slot, call, "write after free",
                       first_changed(mmx_slot_start(slot), 1, end - 1, POISON));
    if (!is_all(block_end(slot), end, GUARD))
        mmx_finding_at(slot, call, "overflow", first_changed(block_end(slot), 1, end - 1, GUARD));
    mmx_finding_at(slot, call, "underflow",
                   first_changed(mmx_slot_block(slot) - 1, -1, mmx_slot_start(slot), GUARD));
}

void mmx_paint_check(struct mmx_slot slot, const char *call) {
    char *end = mmx_slot_end(slot);
    if (slot.record->state == MMX_SLOT_LIVE) {
        if (!is_all(mmx_slot_start(slot), mmx_slot_block(slot), GUARD) ||
            !is_all(block_end(slot), end, GUARD))
            report_damage(slot, call, GUARD);
    } else if (slot.record->state == MMX_SLOT_QUARANTINED && !slot.slab->is_sealed) {
        if (!is_all(mmx_slot_start(slot), end, POISON)) report_damage(slot, call, POISON);
    }
}
