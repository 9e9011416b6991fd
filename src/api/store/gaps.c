#include "api/store/gaps.h"
#include "api/blocks.h"
#include <string.h>

/* How many gaps of about the right size are tried before a larger one is split. */
enum { TRIES = 8 };

static size_t bin_of(size_t count) {
    size_t shift = mmx_highest_bit(count | 16) - 4;
    return shift * 16 + (count >> shift);
}

static struct mmx_gap *record(const struct mmx_gaps *gaps, uint32_t number) {
    return &gaps->records[number - 1];
}

static void put_in_bin(struct mmx_gaps *gaps, uint32_t number, struct mmx_grains grains) {
    size_t bin = bin_of(grains.count);
    *record(gaps, number) = (struct mmx_gap){grains, gaps->bins[bin]};
    gaps->bins[bin] = number;
    gaps->filled[bin / 64] |= (uint64_t)1 << bin % 64;
}

static MMX_NOINLINE bool grow(struct mmx_gaps *gaps) {
    int saved_errno = errno;
    void *records = mmx_block_grow(gaps->records, &gaps->capacity, gaps->count + 16,
                                   sizeof(struct mmx_gap), MMX_FAMILY_STORE);
    errno = saved_errno;
    if (records) gaps->records = records;
    return records;
}

void mmx_gaps_add(struct mmx_gaps *gaps, struct mmx_grains grains) {
    uint32_t number = gaps->unused;
    if (number)
        gaps->unused = record(gaps, number)->next;
    else if (gaps->count < UINT32_MAX && (gaps->count < gaps->capacity || grow(gaps)))
        number = (uint32_t)++gaps->count;
    if (number) put_in_bin(gaps, number, grains);
}

static size_t take_from(struct mmx_gaps *gaps, size_t bin, uint32_t *link, size_t count) {
    uint32_t number = *link;
    struct mmx_gap gap = *record(gaps, number);
    *link = gap.next;
    gaps->filled[bin / 64] ^= (uint64_t)!gaps->bins[bin] << bin % 64;
    if (gap.grains.count > count) {
        put_in_bin(gaps, number,
                   (struct mmx_grains){gap.grains.first + count, gap.grains.count - count});
    } else {
        record(gaps, number)->next = gaps->unused;
        gaps->unused = number;
    }
    return gap.grains.first;
}

size_t mmx_gaps_take(struct mmx_gaps *gaps, size_t count) {
    if (!gaps->count) return 0;
    size_t bin = bin_of(count);
    uint32_t *link = &gaps->bins[bin];
    for (size_t tries = 0; *link && tries < TRIES; tries++) {
        if (record(gaps, *link)->grains.count >= count) return take_from(gaps, bin, link, count);
        link = &record(gaps, *link)->next;
    }
    for (bin++; bin < MMX_GAP_BINS; bin = mmx_round_up(bin + 1, 64)) {
        uint64_t larger = gaps->filled[bin / 64] >> bin % 64;
        if (!larger) continue;
        bin += mmx_lowest_bit(larger);
        return take_from(gaps, bin, &gaps->bins[bin], count);
    }
    return 0;
}

void mmx_gaps_clear(struct mmx_gaps *gaps) {
    if (gaps->records) mmx_block_free(gaps->records, MMX_FAMILY_STORE, "free");
    memset(gaps, 0, sizeof *gaps);
}
