#include "api/pool/depot.h"
#include "base/bits.h"
#include "base/compiler.h"

typedef struct mmx_supply_chunk chunk;
/* The first word of a free object or a chunk, whatever else that has been. */
typedef void *__attribute__((may_alias)) word;

enum { BATCH = MMX_DEPOT_BATCH, BINS = 64 };

static size_t widest_gap(const struct mmx_depot *depot) {
    return mmx_round_down(depot->align - 1, _Alignof(chunk));
}

static char *first_object(const struct mmx_depot *depot, chunk *in) {
    return mmx_align_up(in + 1, depot->align);
}

static size_t room_in(const struct mmx_depot *depot, const chunk *in) {
    return (in->size - sizeof *in - widest_gap(depot)) / depot->object_bytes;
}

static char *objects_end(const struct mmx_depot *depot, chunk *in) {
    return first_object(depot, in) + room_in(depot, in) * depot->object_bytes;
}

static bool start_chunk(struct mmx_depot *depot, chunk *taken) {
    if (!taken) return false;
    depot->fresh = first_object(depot, taken);
    depot->fresh_end = objects_end(depot, taken);
    return true;
}

bool mmx_depot_open(struct mmx_depot *depot) {
    if (!depot->capacity) return true;
    size_t bytes;
    if (__builtin_mul_overflow(depot->capacity, depot->object_bytes, &bytes) ||
        bytes >= MMX_TOO_MANY_BYTES)
        return mmx_fail_with(ENOMEM);
    return start_chunk(depot, mmx_supply_take_exactly(&depot->supply, bytes + widest_gap(depot)));
}

void mmx_depot_close(struct mmx_depot *depot) {
    mmx_supply_rewind(&depot->supply, NULL);
    mmx_supply_trim(&depot->supply);
}

void mmx_depot_rewind(struct mmx_depot *depot) {
    mmx_poke(depot->out_count, 0);
    depot->batches = depot->loose = depot->fresh = depot->fresh_end = NULL;
    if (depot->capacity)
        start_chunk(depot, depot->supply.newest);
    else
        mmx_supply_rewind(&depot->supply, NULL);
}

/* A batch is a tree. Its first object holds the addresses of the next few, they of those after
 * them, and so on; the last address is that of the next batch. So most objects are never touched,
 * and the cache misses of the others overlap, as those of a plain list cannot. */
MMX_INLINE void copy_batch(void **objects, size_t width, bool is_packing) {
    for (size_t holder = 0; holder < BATCH / width; holder++) {
        void **entries = objects + 1 + holder * width;
        __builtin_memcpy(is_packing ? objects[holder] : entries,
                         is_packing ? entries : objects[holder], width * sizeof *objects);
    }
}

MMX_INLINE void copy_batch_for(const struct mmx_depot *depot, void **objects, bool is_packing) {
    size_t words = depot->object_bytes / sizeof *objects;
    if (words >= 16) return copy_batch(objects, 16, is_packing);
    if (words >= 8) return copy_batch(objects, 8, is_packing);
    if (words >= 4) return copy_batch(objects, 4, is_packing);
    if (words >= 2) return copy_batch(objects, 2, is_packing);
    copy_batch(objects, 1, is_packing);
}

static void give_batch(struct mmx_depot *depot, void **objects) {
    objects[BATCH] = depot->batches;
    copy_batch_for(depot, objects, true);
    depot->batches = objects[0];
}

static size_t take_batch(struct mmx_depot *depot, void **objects) {
    objects[0] = depot->batches;
    copy_batch_for(depot, objects, false);
    depot->batches = objects[BATCH];
    return BATCH;
}

static void push(word *list, void *item) {
    *(word *)item = *list;
    *list = item;
}

static void *pop(word *list) {
    void *item = *list;
    *list = *(word *)item;
    return item;
}

void mmx_depot_give(struct mmx_depot *depot, void *object) {
    push(&depot->loose, object);
    mmx_bump(depot->out_count, (size_t)-1);
}

void mmx_depot_give_many(struct mmx_depot *depot, void **objects) {
    if (depot->trade_count == BATCH)
        give_batch(depot, objects);
    else
        for (size_t i = 0; i < depot->trade_count; i++) push(&depot->loose, objects[i]);
    mmx_bump(depot->out_count, -depot->trade_count);
}

static size_t take_loose(struct mmx_depot *depot, void **objects) {
    size_t count = 0;
    while (count < depot->trade_count && depot->loose) objects[count++] = pop(&depot->loose);
    return count;
}

/* A small pool takes few at a time, so that the peak in the report is close. Threads take
 * many, so that their objects share few cache lines. */
static size_t take_fresh(struct mmx_depot *depot, void **objects) {
    size_t bytes = depot->object_bytes;
    if (depot->fresh == depot->fresh_end) {
        if (depot->capacity) mmx_fail_with(ENOMEM);
        if (depot->capacity ||
            !start_chunk(depot, mmx_supply_take(&depot->supply, bytes + widest_gap(depot))))
            return 0;
    }
    size_t count = depot->trade_count;
    if (!depot->serves_threads) count = mmx_min(count, depot->most_out_count / 4 + 1);
    size_t left = (size_t)(depot->fresh_end - depot->fresh);
    if (count * bytes > left) count = left / bytes;
    depot->fresh += count * bytes;

    typedef uintptr_t __attribute__((vector_size(16), aligned(8), may_alias)) pair;
    pair next = {(uintptr_t)depot->fresh - bytes, (uintptr_t)depot->fresh - 2 * bytes};
    for (size_t i = 0; i < count; i += 2, next -= 2 * bytes) *(pair *)&objects[i] = next;
    return count;
}

size_t mmx_depot_take(struct mmx_depot *depot, void **objects) {
    size_t count = depot->reuses && depot->batches ? take_batch(depot, objects)
                   : depot->reuses && depot->loose ? take_loose(depot, objects)
                                                   : take_fresh(depot, objects);
    if (count) depot->most_out_count = mmx_max(depot->most_out_count, depot->out_count + 1);
    mmx_bump(depot->out_count, count);
    return count;
}

static void *merged(void *one, void *other) {
    word list, *tail = &list;
    for (; one && other; tail = *tail)
        *tail = pop((uintptr_t)one < (uintptr_t)other ? &one : &other);
    *tail = one ? one : other;
    return list;
}

/* A merge sort by address. Each run is empty, or as long as 2 to the power of its index. */
static void *sorted(void *list) {
    void *runs[64] = {0};
    while (list) {
        void *run = NULL;
        push(&run, pop(&list));
        size_t i = 0;
        for (; runs[i]; runs[i++] = NULL) run = merged(runs[i], run);
        runs[i] = run;
    }
    for (size_t i = 0; i < MMX_COUNT(runs); i++) list = merged(runs[i], list);
    return list;
}

/* Leaves every free object loose, and both those and the chunks in the order of their addresses. */
static void sort(struct mmx_depot *depot) {
    void *objects[BATCH + 1];
    while (depot->batches)
        for (size_t i = take_batch(depot, objects); i--;) push(&depot->loose, objects[i]);
    depot->loose = sorted(depot->loose);
    depot->supply.newest = sorted(depot->supply.newest);
}

static bool has_fresh(const struct mmx_depot *depot, chunk *in) {
    return objects_end(depot, in) == depot->fresh_end;
}

static char *used_end(const struct mmx_depot *depot, chunk *in) {
    return has_fresh(depot, in) ? depot->fresh : objects_end(depot, in);
}

/* A run of chunks in the order of their addresses, and their free objects. */
struct bin {
    chunk *first;
    size_t chunk_count, object_count;
    void *objects, *last_object;
};

static void add_to_bin(struct bin *bins, size_t count, void *object) {
    for (size_t half; (half = count / 2); count -= half)
        bins += (uintptr_t)bins[half].first < (uintptr_t)object ? half : 0;
    if (!bins->object_count++) bins->last_object = object;
    push(&bins->objects, object);
}

static void keep_or_drop(struct mmx_depot *depot, const struct bin *bin) {
    chunk *in = bin->first;
    in->next = depot->supply.newest;
    depot->supply.newest = in;
    if (first_object(depot, in) + bin->object_count * depot->object_bytes == used_end(depot, in)) {
        if (has_fresh(depot, in)) depot->fresh = depot->fresh_end = NULL;
        mmx_supply_drop(&depot->supply, &depot->supply.newest);
    } else if (bin->objects) {
        *(word *)bin->last_object = depot->loose;
        depot->loose = bin->objects;
    }
}

/* Divides the bin, and the depot's batches, until each chunk has its own. Up to about 1 GiB, that
 * visits each object once. */
// NOLINTNEXTLINE(misc-no-recursion): each level has BINS times fewer chunks
static void sift(struct mmx_depot *depot, struct bin whole) {
    struct bin bins[BINS];
    size_t count = 0, chunks_each = (whole.chunk_count + BINS - 1) / BINS;
    for (size_t i = 0; i < whole.chunk_count; i++, whole.first = whole.first->next) {
        if (i % chunks_each == 0) bins[count++] = (struct bin){.first = whole.first};
        bins[count - 1].chunk_count++;
    }
    for (void *objects[BATCH + 1]; depot->batches;)
        for (size_t i = take_batch(depot, objects); i--;) add_to_bin(bins, count, objects[i]);
    while (whole.objects) add_to_bin(bins, count, pop(&whole.objects));
    while (count--)
        bins[count].chunk_count > 1 ? sift(depot, bins[count]) : keep_or_drop(depot, &bins[count]);
}

static void drop_unused_chunks(struct mmx_depot *depot) {
    struct bin whole = {.first = sorted(depot->supply.newest), .objects = depot->loose};
    for (const chunk *in = whole.first; in; in = in->next) whole.chunk_count++;
    depot->supply.newest = depot->loose = NULL;
    if (whole.chunk_count) sift(depot, whole);
}

size_t mmx_depot_trim(struct mmx_depot *depot) {
    if (depot->capacity) return 0;
    size_t held_bytes = depot->supply.held_bytes;
    depot->out_count ? drop_unused_chunks(depot) : mmx_depot_rewind(depot);
    mmx_supply_trim(&depot->supply);
    return held_bytes - depot->supply.held_bytes;
}

size_t mmx_depot_list_out(struct mmx_depot *depot, void **objects, size_t most) {
    sort(depot);
    size_t count = 0;
    void *next_free = depot->loose;
    for (chunk *in = depot->supply.newest; in; in = in->next) {
        char *end = used_end(depot, in);
        for (char *at = first_object(depot, in); at < end && count < most;
             at += depot->object_bytes)
            at == next_free ? pop(&next_free) : (objects[count++] = at);
    }
    return count;
}

static size_t room_in_all(const struct mmx_depot *depot, const chunk *list) {
    size_t room = 0;
    for (; list; list = list->next) room += room_in(depot, list);
    return room;
}

size_t mmx_depot_room(const struct mmx_depot *depot) {
    return room_in_all(depot, depot->supply.newest) + room_in_all(depot, depot->supply.spare);
}
