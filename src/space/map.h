/* map.h - from any address to what we keep there. Arenas are cut into 64 KiB units, and each has a
 * tag and a record. Ownership is decided here, never by reading near a pointer. */
#ifndef MMX_MAP_H
#define MMX_MAP_H
#include "base/bits.h"
#include "base/compiler.h"

#define MMX_UNIT_SHIFT 16
#define MMX_UNIT_BYTES ((size_t)1 << MMX_UNIT_SHIFT)
/* A tract is one huge page, where base pages are 4 KiB. */
#define MMX_TRACT_UNITS 32
#define MMX_TRACT_BYTES (MMX_TRACT_UNITS * MMX_UNIT_BYTES)
#define MMX_SHEET_TRACTS 32
#define MMX_SHEET_UNITS ((size_t)MMX_SHEET_TRACTS * MMX_TRACT_UNITS)
#define MMX_SHEET_BYTES (MMX_SHEET_UNITS * MMX_UNIT_BYTES)
#define MMX_LEAF_UNITS ((size_t)1 << 16)

enum mmx_tag {
    MMX_TAG_NONE,   /* not ours, free, or a later unit of a large block */
    MMX_TAG_MEDIUM, /* part of a chunk of blocks with headers */
    MMX_TAG_BOOKS,  /* the same, but the blocks are the allocator's own */
    MMX_TAG_LARGE,  /* a large block starts here */
    MMX_TAG_CHOSEN, /* belongs to the strategy that MMX_STRATEGY chose in place of the default */
    MMX_TAG_SLAB,   /* a slab that has lost pages, and with them the marks in its free blocks */
    MMX_TAG_FIRST_CLASS, /* from here up: an intact slab, and the tag names its size class */
};

/* The keeper's lock guards a unit; purging peeks at it first without. */
struct mmx_unit {
    struct mmx_keeper *keeper; /* NULL while unmapped; changes under both keepers' locks */
    struct mmx_range *run;     /* on the first unit of a run that is taken */
    void *slab;                /* or whatever else its keeper records about it */
    uint16_t held;             /* a bit per page that may be resident; all others read as zero */
    uint16_t idle;             /* the held pages whose contents nobody needs */
    uint32_t idle_since;       /* a stamp from pages.h */
};

/* The records of 64 MiB of units. Sheets, like leaves, are never freed. */
struct mmx_sheet {
    char *start;
    struct mmx_sheet *lower; /* all sheets, from the highest address down */
    /* A bit per tract, changed atomically. */
    uint32_t idle_tracts;   /* may have idle pages */
    uint32_t spared_tracts; /* has too few to break its huge page for */
    uint32_t huge_tracts;
    _Alignas(64) struct mmx_unit units[MMX_SHEET_UNITS];
};

/* 4 GiB. The tags lie apart from the records, so that `free` finds them in the cache. */
struct mmx_leaf {
    uint16_t tags[MMX_LEAF_UNITS];
    struct mmx_sheet *sheets[MMX_LEAF_UNITS / MMX_SHEET_UNITS];
};

/* Covers 48 bits: the kernel maps nothing higher unless asked to. */
extern MMX_HIDDEN struct mmx_leaf *mmx_leaves[1 << 16];

MMX_INLINE struct mmx_leaf *mmx_leaf_of(const void *address) {
    size_t index = (uintptr_t)address >> 32;
    return mmx_likely(index < MMX_COUNT(mmx_leaves)) ? mmx_peek(mmx_leaves[index]) : NULL;
}

MMX_INLINE size_t mmx_index_in_leaf(const void *address) {
    return (uint32_t)(uintptr_t)address >> MMX_UNIT_SHIFT;
}

/* Takes any address. */
MMX_INLINE size_t mmx_tag_of(const void *address) {
    struct mmx_leaf *leaf = mmx_leaf_of(address);
    return mmx_likely(leaf) ? mmx_peek(leaf->tags[mmx_index_in_leaf(address)]) : MMX_TAG_NONE;
}

/* The rest take only addresses that mmx_map_cover has seen. */
static inline void mmx_set_tag(const void *address, size_t tag) {
    mmx_poke(mmx_leaf_of(address)->tags[mmx_index_in_leaf(address)], (uint16_t)tag);
}

static inline struct mmx_sheet *mmx_sheet_of(const void *address) {
    return mmx_leaf_of(address)->sheets[mmx_index_in_leaf(address) / MMX_SHEET_UNITS];
}

static inline struct mmx_unit *mmx_unit_of(const void *address) {
    return &mmx_sheet_of(address)->units[mmx_index_in_leaf(address) % MMX_SHEET_UNITS];
}

static inline uint32_t mmx_tract_bit(const void *address) {
    return (uint32_t)1 << ((uintptr_t)address / MMX_TRACT_BYTES % MMX_SHEET_TRACTS);
}

static inline bool mmx_tract_is_huge(const void *address) {
    return mmx_peek(mmx_sheet_of(address)->huge_tracts) & mmx_tract_bit(address);
}

/* Makes records for a new arena. Space lock held. False if there is no memory for them. */
bool mmx_map_cover(char *start, size_t size);
/* Whether any address lies in an arena. */
bool mmx_map_is_ours(const void *address);
struct mmx_sheet *mmx_highest_sheet(void);

static inline struct mmx_sheet *mmx_sheet_below(struct mmx_sheet *sheet) {
    return __atomic_load_n(&sheet->lower, __ATOMIC_ACQUIRE);
}

#endif
