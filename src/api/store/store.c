/* Freed blocks are reused as they are. They are merged only when that could spare the store from
 * growing, and after enough has been freed to pay for a pass over the chart. */
#include "api/store/store.h"
#include "api/blocks.h"
#include "report/accounts/accounts.h"
#include <string.h>

/* The share of a store that may lie in unmerged pieces while it grows. */
enum { UNMERGED_SHARE = 8 };
enum { MIN_CAPACITY_GRAINS = 64 };
/* A block of at least this size that has to move for less than this share gets that much room after
 * it, so that growing by small steps does not copy it each time. */
enum { ROOMY_MIN_GRAINS = 64, ROOM_SHARE = 4 };

struct mmx_store_books *mmx_store_books_of(const struct mmx_store *store, const char *call) {
    if (mmx_is_debugging()) mmx_debug_expect(store, MMX_FAMILY_STORE, call);
    return (struct mmx_store_books *)store;
}

static struct mmx_holding read_store(const void *owner) {
    const struct mmx_store_books *store = owner;
    return (struct mmx_holding){sizeof *store + mmx_peek(store->capacity) * MMX_GRAIN_BYTES +
                                    mmx_peek(store->chart_capacity) * sizeof *store->chart +
                                    mmx_peek(store->gaps.capacity) * sizeof(struct mmx_gap),
                                mmx_peek(store->used_grains) * MMX_GRAIN_BYTES,
                                mmx_peek(store->blocks)};
}

/* Also of the heights that it has reached since it last told. */
static void tell_account(struct mmx_store_books *store) {
    struct mmx_holding now = read_store(store);
    mmx_account_set(store->account, now);
    mmx_account_note_height(
        store->account,
        (struct mmx_holding){0, (store->most_grains - store->used_grains) * MMX_GRAIN_BYTES,
                             store->most_blocks - store->blocks});
    store->most_grains = store->used_grains;
    store->most_blocks = store->blocks;
}

static void set_top(struct mmx_store_books *store, size_t top) {
    store->top = top;
    store->shown.open_bytes_ = mmx_is_debugging() ? 0 : top * MMX_GRAIN_BYTES;
}

/* Rows of the chart above the top are not set until the top reaches them. */
static void raise_top(struct mmx_store_books *store, size_t top) {
    for (size_t row = mmx_chart_rows(store->top); row < mmx_chart_rows(top); row++)
        store->chart[row] = (struct mmx_chart_row){0};
    set_top(store, top);
}

static MMX_NOINLINE bool grow(struct mmx_store_books *store, size_t grains) {
    if (grains > MMX_STORE_MAX_BYTES / MMX_GRAIN_BYTES) return mmx_fail_with(ENOMEM);
    if (grains > store->capacity) {
        char *start = mmx_block_grow(store->shown.start_, &store->capacity, grains, MMX_GRAIN_BYTES,
                                     MMX_FAMILY_STORE);
        if (!start) return false;
        store->shown.start_ = start;
    }
    void *chart = store->chart;
    if (mmx_chart_rows(grains) > store->chart_capacity)
        chart = mmx_block_grow(chart, &store->chart_capacity, mmx_chart_rows(grains),
                               sizeof *store->chart, MMX_FAMILY_STORE);
    if (chart) store->chart = chart;
    tell_account(store);
    return chart;
}

static bool make_room(struct mmx_store_books *store, size_t grains) {
    return (grains <= store->capacity && grains <= store->chart_capacity * MMX_ROW_GRAINS) ||
           grow(store, grains);
}

struct mmx_store_books *mmx_store_new(const struct mmx_store_options *options, size_t grains) {
    struct mmx_store_books *store = mmx_block_zeroed(sizeof *store, MMX_FAMILY_STORE);
    if (!store) return NULL;
    if (options)
        grains = mmx_max(grains, options->capacity / MMX_GRAIN_BYTES + MMX_FIRST_GRAIN + 1);
    /* In two steps, since the heap takes a block that grows to be dense, and gives it huge pages.
     */
    if (!make_room(store, MIN_CAPACITY_GRAINS) || !make_room(store, grains)) {
        mmx_store_delete(store);
        return NULL;
    }
    store->tag = options ? options->tag : 0;
    memset(store->shown.start_, 0, MMX_STORE_HEADER_BYTES);
    raise_top(store, MMX_FIRST_GRAIN);
    return store;
}

struct mmx_store *mmx_store_publish(struct mmx_store_books *store,
                                    const struct mmx_store_options *options) {
    set_top(store, store->top);
    store->unmerged_grains = store->top - MMX_FIRST_GRAIN - store->used_grains;
    store->most_grains = store->used_grains;
    store->most_blocks = store->blocks;
    store->account =
        mmx_account_open(MMX_ACCOUNT_STORE, options ? options->name : NULL, read_store, store);
    tell_account(store);
    return &store->shown;
}

struct mmx_store *mmx_store_create(const struct mmx_store_options *options) {
    struct mmx_store_books *store = mmx_store_new(options, 0);
    return store ? mmx_store_publish(store, options) : NULL;
}

void mmx_store_delete(struct mmx_store_books *store) {
    static const char call[] = "mmx_store_destroy";
    tell_account(store);
    mmx_account_close(store->account);
    mmx_gaps_clear(&store->gaps);
    mmx_block_free(store->chart, MMX_FAMILY_STORE, call);
    mmx_block_free(store->shown.start_, MMX_FAMILY_STORE, call);
    mmx_block_free(store, MMX_FAMILY_STORE, call);
}

void mmx_store_destroy(struct mmx_store *shown) {
    if (shown) mmx_store_delete(mmx_store_books_of(shown, "mmx_store_destroy"));
}

size_t mmx_store_end(const struct mmx_store_books *store) {
    for (size_t row = mmx_chart_rows(store->top); row--;)
        if (store->chart[row].used)
            return row * MMX_ROW_GRAINS + mmx_highest_bit(store->chart[row].used) + 1;
    return MMX_FIRST_GRAIN;
}

struct mmx_store_stats mmx_store_stats(const struct mmx_store *shown) {
    const struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_stats");
    struct mmx_holding holding = read_store(store);
    return (struct mmx_store_stats){holding.objects, holding.used_bytes, holding.held_bytes,
                                    mmx_store_file_bytes(mmx_store_end(store))};
}

static void forget_gaps(struct mmx_store_books *store) {
    tell_account(store);
    mmx_gaps_clear(&store->gaps);
    store->has_stale_gaps = false;
    set_top(store, mmx_store_end(store));
}

/* Returns the first grain of the tightest gap for `count`, or 0. It needs no memory for that one.
 */
static size_t merge_gaps_and_take(struct mmx_store_books *store, size_t count) {
    forget_gaps(store);
    store->unmerged_grains = 0;
    struct mmx_grains best = {0, SIZE_MAX}, gap;
    for (size_t from = MMX_FIRST_GRAIN;
         (gap = mmx_chart_next_gap(store->chart, from, store->top)).count;) {
        from = gap.first + gap.count;
        struct mmx_grains other = gap;
        if (gap.count >= count && gap.count < best.count) other = best, best = gap;
        if (other.first) mmx_gaps_add(&store->gaps, other);
    }
    if (best.first && best.count > count)
        mmx_gaps_add(&store->gaps, (struct mmx_grains){best.first + count, best.count - count});
    return best.first;
}

static size_t take_from_top(struct mmx_store_books *store, size_t count) {
    size_t first = store->top;
    if (!make_room(store, first + count)) return 0;
    raise_top(store, first + count);
    return first;
}

static MMX_COLD size_t take_as_last_resort(struct mmx_store_books *store, size_t count) {
    size_t first = merge_gaps_and_take(store, count);
    return first ? first : take_from_top(store, count);
}

static bool is_free(const struct mmx_store_books *store, size_t first, size_t end) {
    return end <= store->top && mmx_chart_find(store->chart, first, end, MMX_GRAIN_USED) == end;
}

static size_t take_gap(struct mmx_store_books *store, size_t count) {
    for (;; store->unmerged_grains += count) {
        size_t first = mmx_gaps_take(&store->gaps, count);
        if (!first || !store->has_stale_gaps || is_free(store, first, first + count)) return first;
    }
}

static bool is_merge_due(const struct mmx_store_books *store) {
    return store->unmerged_grains > store->top / UNMERGED_SHARE;
}

static size_t take(struct mmx_store_books *store, size_t count) {
    size_t first = take_gap(store, count);
    if (!first && is_merge_due(store)) first = merge_gaps_and_take(store, count);
    if (!first) first = take_from_top(store, count);
    return first ? first : take_as_last_resort(store, count);
}

static char *address_of(const struct mmx_store_books *store, size_t grain) {
    return store->shown.start_ + grain * MMX_GRAIN_BYTES;
}

static void occupy(struct mmx_store_books *store, struct mmx_grains grains) {
    mmx_chart_flip_used(store->chart, grains);
    mmx_bump(store->used_grains, grains.count);
    store->most_grains = mmx_max(store->most_grains, store->used_grains);
    memset(address_of(store, grains.first), 0, grains.count * MMX_GRAIN_BYTES);
}

static void vacate(struct mmx_store_books *store, struct mmx_grains grains) {
    mmx_chart_flip_used(store->chart, grains);
    mmx_bump(store->used_grains, -grains.count);
    store->unmerged_grains += grains.count;
    if (grains.first + grains.count == store->top)
        set_top(store, grains.first);
    else
        mmx_gaps_add(&store->gaps, grains);
}

/* 0 if it is too large. */
static size_t grains_for(size_t size) {
    if (size <= MMX_STORE_MAX_BYTES)
        return (mmx_max(size, 1) + MMX_GRAIN_BYTES - 1) / MMX_GRAIN_BYTES;
    errno = ENOMEM;
    return 0;
}

static uint64_t make_block(struct mmx_store_books *store, size_t first, size_t count) {
    if (!first) return 0;
    mmx_chart_flip_first(store->chart, first);
    mmx_bump(store->blocks, 1);
    store->most_blocks = mmx_max(store->most_blocks, store->blocks);
    occupy(store, (struct mmx_grains){first, count});
    return first * MMX_GRAIN_BYTES;
}

static uint64_t allocate(struct mmx_store_books *store, size_t count) {
    return count ? make_block(store, take(store, count), count) : 0;
}

uint64_t mmx_store_alloc(struct mmx_store *shown, size_t size) {
    return allocate(mmx_store_books_of(shown, "mmx_store_alloc"), grains_for(size));
}

bool mmx_store_is_block(const struct mmx_store_books *store, uint64_t link) {
    return link % MMX_GRAIN_BYTES == 0 && link / MMX_GRAIN_BYTES < store->top &&
           mmx_chart_is_first(store->chart, link / MMX_GRAIN_BYTES);
}

static struct mmx_grains block_at(const struct mmx_store_books *store, uint64_t link) {
    size_t first = link / MMX_GRAIN_BYTES;
    if (first == store->last_resized.first) return store->last_resized;
    return (struct mmx_grains){
        first,
        mmx_chart_find(store->chart, first + 1, store->top, MMX_GRAIN_FREE_OR_FIRST) - first};
}

static MMX_COLD _Noreturn void abort_for(const struct mmx_store_books *store, uint64_t link,
                                         const char *call, const char *fault) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&text, "link %zu %s store '", (size_t)link, fault);
    mmx_text_add_untrusted(&text, mmx_span_of(mmx_account_name(store->account)));
    mmx_text_add_char(&text, '\'');
    mmx_misuse(call, store, buffer);
}

/* A bad link may have come from a file, so only the debug strategy stops the program for it. */
static bool check_link(const struct mmx_store_books *store, uint64_t link, const char *call) {
    if (mmx_likely(mmx_store_is_block(store, link))) return true;
    if (mmx_is_debugging()) abort_for(store, link, call, "was freed, or is not of");
    return mmx_fail_with(EINVAL);
}

static void free_block(struct mmx_store_books *store, struct mmx_grains block) {
    if (block.first == store->last_resized.first) store->last_resized.first = 0;
    mmx_chart_flip_first(store->chart, block.first);
    mmx_bump(store->blocks, (size_t)-1);
    vacate(store, block);
}

bool mmx_store_free(struct mmx_store *shown, uint64_t link) {
    struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_free");
    if (!link) return true;
    if (!check_link(store, link, "mmx_store_free")) return false;
    if (store->root == link) store->root = 0;
    free_block(store, block_at(store, link));
    return true;
}

/* Occupies the grains from `first` to `end`, if they are free. The index is not told. */
static bool extend(struct mmx_store_books *store, size_t first, size_t end) {
    /* Or a block that grew and shrank by turns would add to the index without end. */
    if (is_merge_due(store) && store->gaps.count > store->top / UNMERGED_SHARE)
        merge_gaps_and_take(store, SIZE_MAX);
    size_t top = store->top;
    if (!is_free(store, first, mmx_min(end, top))) return false;
    if (end > top && !take_from_top(store, end - top)) return false;
    store->has_stale_gaps |= first < top;
    occupy(store, (struct mmx_grains){first, end - first});
    return true;
}

static bool resize_in_place(struct mmx_store_books *store, struct mmx_grains block, size_t count) {
    if (count < block.count)
        vacate(store, (struct mmx_grains){block.first + count, block.count - count});
    if (count > block.count && !extend(store, block.first + block.count, block.first + count))
        return false;
    store->last_resized = (struct mmx_grains){block.first, count};
    return true;
}

/* The room is free, but out of the index until the next merge. */
static uint64_t allocate_to_grow(struct mmx_store_books *store, size_t old_count, size_t count) {
    size_t room = count / ROOM_SHARE;
    bool is_small_step = count >= ROOMY_MIN_GRAINS && count - old_count < room;
    size_t first = is_small_step ? take(store, count + room) : 0;
    if (!first) return allocate(store, count);
    store->unmerged_grains += room;
    return make_block(store, first, count);
}

uint64_t mmx_store_realloc(struct mmx_store *shown, uint64_t link, size_t size) {
    struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_realloc");
    size_t count = grains_for(size);
    if (!link || !count) return allocate(store, count);
    if (!check_link(store, link, "mmx_store_realloc")) return 0;
    struct mmx_grains block = block_at(store, link);
    if (resize_in_place(store, block, count)) return link;
    uint64_t moved = allocate_to_grow(store, block.count, count);
    if (!moved) return 0;
    memcpy(shown->start_ + moved, shown->start_ + link, block.count * MMX_GRAIN_BYTES);
    if (store->root == link) store->root = moved;
    free_block(store, block);
    return moved;
}

static void *shrink(void *block, size_t *capacity, size_t needed, size_t item_bytes) {
    void *moved = mmx_block_resize(block, needed * item_bytes, MMX_FAMILY_STORE);
    if (moved) *capacity = needed;
    return moved ? moved : block;
}

void mmx_store_trim(struct mmx_store *shown) {
    struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_trim");
    forget_gaps(store);
    store->unmerged_grains = store->top - MMX_FIRST_GRAIN - store->used_grains;
    shown->start_ = shrink(shown->start_, &store->capacity, store->top, MMX_GRAIN_BYTES);
    store->chart = shrink(store->chart, &store->chart_capacity, mmx_chart_rows(store->top),
                          sizeof *store->chart);
    tell_account(store);
}

size_t mmx_store_size(const struct mmx_store *shown, uint64_t link) {
    const struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_size");
    return mmx_store_is_block(store, link) ? block_at(store, link).count * MMX_GRAIN_BYTES : 0;
}

uint64_t mmx_store_link(const struct mmx_store *shown, const void *block) {
    const struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_link");
    uint64_t link = (uintptr_t)block - (uintptr_t)shown->start_;
    return mmx_store_is_block(store, link) ? link : 0;
}

uint64_t mmx_store_root(const struct mmx_store *shown) {
    return mmx_store_books_of(shown, "mmx_store_root")->root;
}

bool mmx_store_set_root(struct mmx_store *shown, uint64_t link) {
    struct mmx_store_books *store = mmx_store_books_of(shown, "mmx_store_set_root");
    if (link && !check_link(store, link, "mmx_store_set_root")) return false;
    store->root = link;
    return true;
}

void *mmx_store_at_slow(const struct mmx_store *shown, uint64_t link, size_t size) {
    static const char call[] = "mmx_store_at";
    const struct mmx_store_books *store = mmx_store_books_of(shown, call);
    if (!mmx_is_debugging()) return mmx_fail_with(ERANGE);
    check_link(store, link, call);
    size_t end =
        mmx_min((link + mmx_min(size, MMX_STORE_MAX_BYTES)) / MMX_GRAIN_BYTES + 1, store->top);
    end = mmx_chart_find(store->chart, link / MMX_GRAIN_BYTES + 1, end, MMX_GRAIN_FREE_OR_FIRST);
    if (size > end * MMX_GRAIN_BYTES - link)
        abort_for(store, link, call, "names a smaller block in");
    return shown->start_ + link;
}
