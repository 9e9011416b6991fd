/* The bump strategy: blocks follow one another, and only the newest is ever reused. Whole pages
 * inside a freed block still go back to the kernel. */
#include "base/fault.h"
#include "space/arenas.h"
#include "space/large.h"
#include "strategy/strategy.h"

#define MIN_RUN_BYTES MMX_MIB
#define MAX_ALIGN MMX_UNIT_BYTES

/* A block's bytes run from the end of the one before: padding, header, then the block itself. */
struct header {
    uint32_t size;
    uint32_t requested;
    uint32_t to_next; /* from this header to the next in the run; 0 for the last */
    uint32_t seal;    /* from the address and whether the block is live */
};

enum { LIVE = 0x6c697665, FREED = 0x66726565 };

static struct mmx_keeper keeper; /* its lock guards the rest */
static struct header *newest;    /* each run starts with an empty, freed header */
static char *run_end;
static size_t blocks, usable_bytes, requested_bytes, busy_bytes; /* read without the lock */

static uint32_t seal(const struct header *header, uint32_t state) {
    return (uint32_t)((uintptr_t)header >> 3) ^ header->size ^ state;
}

static char *end_of(struct header *header) {
    return (char *)(header + 1) + header->size;
}

static size_t rounded(size_t size) {
    return mmx_round_up(mmx_max(size, 1), mmx_min(mmx_settings.align_bytes, sizeof(struct header)));
}

/* `sign` is 1 or -1. */
static void count_block(const struct header *header, size_t sign) {
    mmx_bump(blocks, sign);
    mmx_bump(usable_bytes, sign * header->size);
    mmx_bump(requested_bytes, sign * header->requested);
}

static void make_live(struct header *header, size_t size, size_t requested) {
    header->size = (uint32_t)size;
    header->requested = (uint32_t)requested;
    header->seal = seal(header, LIVE);
    count_block(header, 1);
}

static bool claim_pages(void *start, const char *end, struct mmx_claim *claim) {
    if (!mmx_pages_claim(&keeper, start, (size_t)(end - (char *)start), claim)) return false;
    mmx_bump(busy_bytes, claim->busy_bytes);
    return true;
}

static void idle_pages(const char *start, const char *end) {
    mmx_bump(busy_bytes, -mmx_pages_idle(&keeper, start, end));
}

static bool add_run(size_t size) {
    size_t bytes = mmx_round_up(mmx_max(size + sizeof *newest, MIN_RUN_BYTES), MMX_UNIT_BYTES);
    enum mmx_use use = size < MMX_MAY_BE_SPARSE_BYTES ? MMX_USE_DENSE : MMX_USE_SPARSE;
    char *start = mmx_run_take(&keeper, bytes, MMX_TAG_BUMP, use);
    if (!start) return false;
    struct mmx_claim claim;
    if (!claim_pages(start, start + sizeof *newest, &claim)) {
        mmx_run_give(start);
        return false;
    }
    newest = (struct header *)start;
    *newest = (struct header){0};
    newest->seal = seal(newest, FREED);
    run_end = start + bytes;
    return true;
}

static char *next_block(size_t align) {
    bool reusable = newest->size && newest->seal == seal(newest, FREED);
    if (reusable && mmx_is_aligned(newest + 1, align)) return (char *)(newest + 1);
    return mmx_align_up(end_of(newest) + sizeof *newest, align);
}

static char *place(const struct mmx_request *request, struct mmx_claim *claim) {
    size_t size = rounded(request->room);
    if ((!newest || next_block(request->align) + size > run_end) &&
        !add_run(size + request->align + sizeof *newest))
        return NULL;
    char *block = next_block(request->align);
    struct header *header = (struct header *)block - 1;
    if (!claim_pages(header, block + size, claim)) return NULL;
    if (header == newest) idle_pages(block + size, mmx_align_up(end_of(newest), mmx_page_bytes()));
    newest->to_next = (uint32_t)((char *)header - (char *)newest);
    header->to_next = 0;
    newest = header;
    make_live(header, size, request->size);
    return block;
}

static void *allocate(const struct mmx_request *request) {
    if (request->room > MMX_RUN_MAX_BYTES || request->align > MAX_ALIGN)
        return mmx_large_allocate(request);
    struct mmx_claim claim;
    mmx_lock(&keeper.lock);
    char *block = place(request, &claim);
    mmx_unlock(&keeper.lock);
    if (block && request->zeroed) mmx_pages_zero(block, request->size, &claim);
    return block;
}

static struct header *live_header(const void *block, const char *call) {
    struct header *header = (struct header *)block - 1;
    if (!mmx_is_aligned(block, MMX_ALIGN_MIN) || mmx_tag_of(header) != MMX_TAG_BUMP)
        mmx_fault(call, block, MMX_FAULT_INTERIOR);
    if (header->seal == seal(header, LIVE)) return header;
    mmx_fault(call, block,
              header->seal == seal(header, FREED) ? MMX_FAULT_FREED : MMX_FAULT_INTERIOR);
}

static void free_block(void *block, const char *call) {
    struct header *header = live_header(block, call);
    mmx_lock(&keeper.lock);
    count_block(header, (size_t)-1);
    header->seal = seal(header, FREED);
    idle_pages(block, end_of(header));
    mmx_unlock(&keeper.lock);
}

static size_t usable_size(const void *block, const char *call) {
    return live_header(block, call)->size;
}

static bool resize(void *block, const struct mmx_request *request) {
    struct header *header = (struct header *)block - 1;
    char *start = block;
    size_t size = rounded(request->size);
    struct mmx_claim claim;
    mmx_lock(&keeper.lock);
    bool fits = size <= header->size || (header == newest && size <= (size_t)(run_end - start) &&
                                         claim_pages(start, start + size, &claim));
    if (fits) {
        if (request->size >= header->requested) size = mmx_max(size, header->size);
        idle_pages(start + size, end_of(header));
        count_block(header, (size_t)-1);
        make_live(header, size, request->size);
    }
    mmx_unlock(&keeper.lock);
    return fits;
}

static void count(struct mmx_census *census) {
    size_t live = mmx_peek(blocks);
    size_t usable = mmx_peek(usable_bytes);
    size_t requested = mmx_min(mmx_peek(requested_bytes), usable);
    size_t used = usable + live * sizeof(struct header);
    census->metadata += used - usable;
    census->idle_drift += mmx_peek(keeper.idle_drift);
    mmx_census_add(census, (struct mmx_size_totals){0, MMX_RUN_MAX_BYTES, live, requested,
                                                    usable - requested,
                                                    mmx_max(mmx_peek(busy_bytes), used) - used});
}

static void walk_run(const struct mmx_range *run, const struct mmx_visitor *visitor) {
    if (mmx_tag_of(run->start) != MMX_TAG_BUMP) return;
    for (struct header *header = (struct header *)run->start; header->to_next;) {
        header = (struct header *)((char *)header + header->to_next);
        bool live = header->seal == seal(header, LIVE);
        mmx_visit(visitor,
                  (struct mmx_piece){live ? MMX_PIECE_LIVE : MMX_PIECE_GAP, (char *)(header + 1),
                                     header->size, sizeof *header, live ? header->requested : 0});
    }
}

static void walk(const struct mmx_visitor *visitor) {
    mmx_walk_runs(walk_run, visitor);
}

static void each_lock(mmx_lock_action *action) {
    action(&keeper.lock);
}

const struct mmx_strategy mmx_bump_strategy = {
    .allocate = allocate,
    .free = free_block,
    .usable_size = usable_size,
    .resize = resize,
    .count = count,
    .walk = walk,
    .each_lock = each_lock,
};
