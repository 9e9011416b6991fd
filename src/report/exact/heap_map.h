/* heap_map.h - a picture of the heap's addresses, in a bounded space. A cell is a page, or in a
 * larger heap a power of two of them; equal neighbours make one run. */
#ifndef MMX_HEAP_MAP_H
#define MMX_HEAP_MAP_H
#include "report/parts.h"

#define MMX_MAP_CELLS 16384
/* A cell's shares add up to this, less the share that is not resident. */
#define MMX_MAP_SCALE 16

struct mmx_map_run {
    uintptr_t first_cell;
    uint16_t cells;
    uint8_t shares[MMX_PART_COUNT];
};

struct mmx_heap_map {
    unsigned cell_shift;
    uintptr_t open_cell; /* the one being added up, or 0 */
    struct mmx_parts in_open_cell;
    size_t run_count;
    /* Mappings need not start or end with a cell, so there is room to spare. */
    struct mmx_map_run runs[2 * MMX_MAP_CELLS];
};

void mmx_heap_map_begin(struct mmx_heap_map *map, size_t mapped_bytes);
void mmx_heap_map_add_page(struct mmx_heap_map *map, const char *page,
                           const struct mmx_parts *parts);
/* Gives a range to one part; MMX_PART_COUNT means not resident. */
void mmx_heap_map_fill(struct mmx_heap_map *map, const char *start, const char *end,
                       enum mmx_part part);
void mmx_heap_map_end(struct mmx_heap_map *map);

#endif
