#include "space/map.h"
#include "space/meta.h"

struct mmx_leaf *mmx_leaves[1 << 16];
static struct mmx_sheet *highest_sheet;

struct mmx_sheet *mmx_highest_sheet(void) {
    return __atomic_load_n(&highest_sheet, __ATOMIC_ACQUIRE);
}

static void link_sheet(struct mmx_sheet *sheet) {
    struct mmx_sheet **link = &highest_sheet;
    while (*link && (uintptr_t)(*link)->start > (uintptr_t)sheet->start) link = &(*link)->lower;
    sheet->lower = *link;
    __atomic_store_n(link, sheet, __ATOMIC_RELEASE);
}

static bool cover_sheet(char *start) {
    struct mmx_leaf *leaf = mmx_leaf_of(start);
    if (!leaf) {
        leaf = mmx_meta_reserve(sizeof *leaf);
        if (!leaf) return false;
        mmx_poke(mmx_leaves[(uintptr_t)start >> 32], leaf);
    }
    struct mmx_sheet **sheet = &leaf->sheets[mmx_index_in_leaf(start) / MMX_SHEET_UNITS];
    if (!*sheet) {
        *sheet = mmx_meta_reserve(sizeof **sheet);
        if (!*sheet) return false;
        (*sheet)->start = start;
        link_sheet(*sheet);
    }
    return true;
}

bool mmx_map_cover(char *start, size_t size) {
    for (char *at = mmx_align_down(start, MMX_SHEET_BYTES); at < start + size;
         at += MMX_SHEET_BYTES)
        if (!cover_sheet(at)) return false;
    return true;
}

bool mmx_map_is_ours(const void *address) {
    return mmx_leaf_of(address) && mmx_sheet_of(address) && mmx_peek(mmx_unit_of(address)->keeper);
}
