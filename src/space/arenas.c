/* Nothing is reserved ahead, since `ulimit -v` counts reservations. Arenas are instead asked for at
 * rising addresses in a window far below the kernel's own choices, where they join up. */
#include "space/arenas.h"
#include "space/meta.h"

#define WINDOW_BYTES (256 * MMX_GIB)
#define MAX_STEP_BYTES (32 * MMX_MIB)
/* This much more free space than after the last look starts a look for stretches to unmap. */
#define UNMAP_INTERVAL_BYTES (128 * MMX_MIB)

struct mmx_keeper mmx_space;

/* All under the space lock. */
static struct mmx_ranges free_runs;
static struct mmx_ranges vacant; /* unmapped addresses to ask for */
static size_t mapped_bytes, most_mapped_bytes;
static size_t free_bytes, least_free_bytes;

/* Placed by our own address, the window is as random as the loader made that. */
static void open_window(void) {
    if ((uintptr_t)&vacant < 2 * WINDOW_BYTES) return;
    char *anchor = (char *)(uintptr_t)&vacant; // NOLINT(performance-no-int-to-ptr)
    __asm__("" : "+r"(anchor));                /* the window is not part of that object */
    struct mmx_range *window =
        mmx_range_new(mmx_align_down(anchor - WINDOW_BYTES, MMX_TRACT_BYTES), WINDOW_BYTES / 2);
    if (window) mmx_ranges_insert(&vacant, window);
}

static void set_keeper(char *start, size_t size, struct mmx_keeper *keeper, size_t tag) {
    for (char *at = start; at < start + size; at += MMX_UNIT_BYTES) {
        mmx_poke(mmx_unit_of(at)->keeper, keeper);
        mmx_set_tag(at, tag);
    }
}

static bool map_arena(size_t size) {
    struct mmx_range *room = mmx_ranges_first_fit(&vacant, NULL, size);
    struct mmx_range *arena =
        room ? mmx_ranges_cut(&vacant, room, room->start, size) : mmx_range_new(NULL, size);
    if (!arena) return false;
    char *start = mmx_os_map(arena->start, size, MMX_UNIT_BYTES);
    if (!start || !mmx_map_cover(start, size)) {
        if (start) mmx_os_unmap(start, size);
        room ? mmx_ranges_merge(&vacant, arena) : mmx_range_delete(arena);
        return false;
    }
    mmx_os_allow_huge_pages(start, size, false);
    set_keeper(start, size, &mmx_space, MMX_TAG_NONE);
    arena->start = start;
    mmx_ranges_merge(&free_runs, arena);
    free_bytes += size;
    mapped_bytes += size;
    mmx_poke(most_mapped_bytes, mmx_max(most_mapped_bytes, mapped_bytes));
    return true;
}

static bool grow(size_t size) {
    if (!most_mapped_bytes && !vacant.root) open_window();
    size_t step = mmx_max(size, mmx_min(mapped_bytes / 4, MAX_STEP_BYTES));
    return map_arena(mmx_round_up(step, MMX_TRACT_BYTES)) || map_arena(size);
}

static struct mmx_range *cut_free(struct mmx_range *room, char *start, size_t size) {
    struct mmx_range *run = mmx_ranges_cut(&free_runs, room, start, size);
    if (run) free_bytes -= size;
    least_free_bytes = mmx_min(least_free_bytes, free_bytes);
    return run;
}

static void add_free(struct mmx_range *run) {
    free_bytes += run->size;
    mmx_ranges_merge(&free_runs, run);
}

struct mmx_range *mmx_arenas_take(size_t size, size_t align, enum mmx_use use) {
    align = mmx_max(align, MMX_UNIT_BYTES);
    size_t padded = size + align - MMX_UNIT_BYTES;
    struct mmx_range *room = mmx_ranges_first_fit(&free_runs, NULL, padded);
    if (!room && grow(padded)) room = mmx_ranges_first_fit(&free_runs, NULL, padded);
    struct mmx_range *run = room ? cut_free(room, mmx_align_up(room->start, align), size) : NULL;
    if (!run) return NULL;
    mmx_unit_of(run->start)->run = run;
    mmx_huge_promote(&mmx_space, run->start, size, use);
    return run;
}

static void unmap_stretch(char *start, size_t size) {
    struct mmx_range *stretch = cut_free(mmx_ranges_containing(&free_runs, start), start, size);
    if (!stretch) return;
    if (!mmx_os_unmap(start, size)) return add_free(stretch);
    set_keeper(start, size, NULL, MMX_TAG_NONE);
    mapped_bytes -= size;
    /* The kernel may have put this arena at addresses that were still listed. */
    struct mmx_range *next = mmx_ranges_first_fit(&vacant, start, 1);
    if (mmx_ranges_containing(&vacant, start) || (next && next->start < start + size))
        mmx_range_delete(stretch);
    else
        mmx_ranges_merge(&vacant, stretch);
}

static void unmap_unheld(size_t min_bytes) {
    char *at = NULL;
    for (struct mmx_range *run; (run = mmx_ranges_first_fit(&free_runs, at, min_bytes));) {
        char *end = mmx_range_end(run);
        for (at = run->start; at < end; at += MMX_UNIT_BYTES) {
            char *start = at;
            while (at < end && !mmx_unit_of(at)->held) at += MMX_UNIT_BYTES;
            if ((size_t)(at - start) >= min_bytes) unmap_stretch(start, (size_t)(at - start));
        }
        at = end;
    }
    least_free_bytes = free_bytes;
}

void mmx_arenas_unmap(size_t min_stretch_bytes) {
    mmx_lock(&mmx_space.lock);
    unmap_unheld(min_stretch_bytes);
    mmx_unlock(&mmx_space.lock);
}

void mmx_arenas_give(struct mmx_range *run) {
    mmx_unit_of(run->start)->run = NULL;
    add_free(run);
    if (free_bytes > least_free_bytes + UNMAP_INTERVAL_BYTES)
        unmap_unheld(MMX_WORTH_UNMAPPING_BYTES);
}

bool mmx_arenas_resize(struct mmx_range *run, size_t size, enum mmx_use use) {
    char *end = mmx_range_end(run);
    if (size < run->size) {
        struct mmx_range *tail = mmx_range_new(run->start + size, run->size - size);
        if (!tail) return false;
        mmx_arenas_give(tail);
    } else if (size > run->size) {
        size_t extra = size - run->size;
        struct mmx_range *room = mmx_ranges_containing(&free_runs, end);
        struct mmx_range *tail = room && room->size >= extra ? cut_free(room, end, extra) : NULL;
        if (!tail) return false;
        mmx_range_delete(tail);
        mmx_huge_promote(&mmx_space, end, extra, use);
    }
    run->size = size;
    return true;
}

char *mmx_run_take(struct mmx_keeper *keeper, size_t size, size_t tag, enum mmx_use use) {
    mmx_lock(&mmx_space.lock);
    struct mmx_range *run = mmx_arenas_take(size, MMX_UNIT_BYTES, use);
    char *start = run ? run->start : NULL;
    if (start) set_keeper(start, size, keeper, tag);
    mmx_unlock(&mmx_space.lock);
    return start;
}

void mmx_run_give(char *start) {
    mmx_lock(&mmx_space.lock);
    struct mmx_range *run = mmx_unit_of(start)->run;
    set_keeper(start, run->size, &mmx_space, MMX_TAG_NONE);
    mmx_arenas_give(run);
    mmx_unlock(&mmx_space.lock);
}

size_t mmx_space_metadata_bytes(void) {
    size_t units = mmx_peek(most_mapped_bytes) / MMX_UNIT_BYTES;
    return mmx_meta_bytes() + units * (sizeof(struct mmx_unit) + sizeof(uint16_t));
}

void mmx_space_each_lock(mmx_lock_action *action) {
    action(&mmx_space.lock);
    mmx_huge_each_lock(action);
    mmx_meta_each_lock(action);
}
