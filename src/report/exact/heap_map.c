#include "report/exact/heap_map.h"
#include "base/bits.h"
#include "base/os.h"

void mmx_heap_map_begin(struct mmx_heap_map *map, size_t mapped_bytes) {
    map->cell_shift = mmx_page_shift;
    while (mapped_bytes >> map->cell_shift > MMX_MAP_CELLS) map->cell_shift++;
    map->open_cell = 0;
    map->run_count = 0;
}

static bool extends(const struct mmx_map_run *run, const struct mmx_map_run *cell) {
    return run->first_cell + run->cells == cell->first_cell && run->cells < UINT16_MAX &&
           __builtin_memcmp(run->shares, cell->shares, sizeof run->shares) == 0;
}

/* Rounds the running sum, so that the shares never exceed the scale. */
void mmx_heap_map_end(struct mmx_heap_map *map) {
    if (!map->open_cell) return;
    struct mmx_map_run cell = {.first_cell = map->open_cell, .cells = 1};
    size_t half = (size_t)1 << (map->cell_shift - 1);
    for (size_t part = 0, bytes = 0, given = 0; part < MMX_PART_COUNT; part++) {
        bytes += map->in_open_cell.bytes[part];
        size_t due = mmx_min((bytes * MMX_MAP_SCALE + half) >> map->cell_shift, MMX_MAP_SCALE);
        cell.shares[part] = (uint8_t)(due - given);
        given = due;
    }
    if (map->run_count && extends(&map->runs[map->run_count - 1], &cell))
        map->runs[map->run_count - 1].cells++;
    else if (map->run_count < MMX_COUNT(map->runs))
        map->runs[map->run_count++] = cell;
    map->open_cell = 0;
}

static size_t *open_cell_at(struct mmx_heap_map *map, const char *address) {
    uintptr_t cell = (uintptr_t)address >> map->cell_shift;
    if (cell != map->open_cell) {
        mmx_heap_map_end(map);
        map->open_cell = cell;
        map->in_open_cell = (struct mmx_parts){0};
    }
    return map->in_open_cell.bytes;
}

void mmx_heap_map_add_page(struct mmx_heap_map *map, const char *page,
                           const struct mmx_parts *parts) {
    size_t *bytes = open_cell_at(map, page);
    for (size_t part = 0; part < MMX_PART_COUNT; part++) bytes[part] += parts->bytes[part];
}

void mmx_heap_map_fill(struct mmx_heap_map *map, const char *start, const char *end,
                       enum mmx_part part) {
    for (const char *next; start < end; start = next) {
        next = mmx_align_up(start + 1, (size_t)1 << map->cell_shift);
        if (next > end) next = end;
        size_t *bytes = open_cell_at(map, start);
        if (part != MMX_PART_COUNT) bytes[part] += (size_t)(next - start);
    }
}
