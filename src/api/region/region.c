#include "api/region/region.h"
#include "api/notice.h"
#include "api/region/routed_map.h"
#include "base/bits.h"
#include "report/accounts/accounts.h"
#include "strategy/unrouted.h"

typedef struct mmx_whole_region whole_region;

#define BAD_MARK "mark that has been released, or is another region's"
#define DEFAULT_FIRST_BYTES (4 * MMX_KIB - sizeof(whole_region))

static size_t room_at(const struct mmx_region_mark *at) {
    return (size_t)(at->high_ - at->low_);
}

static struct mmx_region_mark start_of(whole_region *region) {
    return (struct mmx_region_mark){(char *)(region + 1), region->first_end, NULL};
}

/* The region may be at work in another thread, and its two ends in different chunks. */
static struct mmx_holding holding_of(const void *owner) {
    const whole_region *region = owner;
    size_t held = (size_t)(region->first_end - (const char *)(region + 1)) +
                  mmx_peek(region->supply.held_bytes);
    size_t free = (uintptr_t)mmx_peek(region->at->high_) - (uintptr_t)mmx_peek(region->at->low_) +
                  mmx_peek(region->supply.spare_bytes);
    return (struct mmx_holding){held, held - mmx_min(free, held), 0};
}

static void tell_account(whole_region *region) {
    struct mmx_holding holding = holding_of(region);
    region->most_used_bytes = mmx_max(region->most_used_bytes, holding.used_bytes);
    mmx_account_set(region->account, holding);
}

/* A report must not read a region whose memory may have vanished with its stack frame. */
static void open_account(whole_region *region, const char *name) {
    bool is_in_heap = !region->is_in_buffer && !region->supply.backing.allocate;
    region->account =
        mmx_account_open(MMX_ACCOUNT_REGION, name, is_in_heap ? holding_of : NULL, region);
}

static struct mmx_region *build(char *start, size_t size,
                                const struct mmx_region_options *options) {
    whole_region *region = (whole_region *)mmx_align_up(start, MMX_REGION_ALIGN);
    region->first_start = start;
    region->first_end = start + size;
    region->head.at_ = start_of(region);
    region->at = &region->head.at_;
    region->supply = (struct mmx_supply){.backing = options->backing};
    region->shadows = (struct mmx_shadows){0};
    region->account = NULL;
    region->most_used_bytes = 0;
    region->residency = mmx_residency_for(options->realtime, options->locked);
    region->is_in_buffer = options->buffer;
    region->is_fixed = options->fixed || options->falls_back || region->residency;
    region->falls_back = options->falls_back;
    region->is_routed_to = false;
    if (mmx_is_debugging()) {
        mmx_shadows_start(&region->shadows, MMX_FAMILY_REGION, &options->backing);
        region->hidden = region->head.at_;
        region->at = &region->hidden;
        region->head.at_ = (struct mmx_region_mark){.newest_ = region};
    }
    if (options->name || (options->size && !options->buffer)) {
        open_account(region, options->name);
        tell_account(region);
    }
    return &region->head;
}

struct mmx_region *mmx_region_create(const struct mmx_region_options *options) {
    static const struct mmx_region_options defaults;
    if (!options) options = &defaults;
    enum mmx_residency residency = mmx_residency_for(options->realtime, options->locked);
    size_t size = options->size;
    char *start = options->buffer;
    if (start) {
        if (size < MMX_REGION_OVERHEAD || size >= MMX_TOO_MANY_BYTES) return mmx_fail_with(EINVAL);
        if (residency && !mmx_memory_settle(start, size, residency)) return NULL;
    } else {
        size = size ? mmx_min(size, MMX_TOO_MANY_BYTES) : DEFAULT_FIRST_BYTES;
        size = sizeof(whole_region) + mmx_round_up(size, MMX_REGION_ALIGN);
        if (!(start = mmx_memory_take(&options->backing, size, residency))) return NULL;
    }
    return build(start, size, options);
}

static MMX_COLD bool fall_back(whole_region *region) {
    if (!region->falls_back) return false;
    region->is_fixed = false;
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_notice_about(buffer, sizeof buffer, "region", region->account);
    mmx_text_add(&line, "has used up its %zu bytes, and grows from here on\n",
                 holding_of(region).held_bytes);
    mmx_notice_print(&line);
    return true;
}

/* Of the old room and what is left of the new chunk, the larger serves from here on. */
static void *grow(whole_region *region, size_t size, size_t align) {
    if (size >= MMX_TOO_MANY_BYTES || align >= MMX_TOO_MANY_BYTES ||
        (region->is_fixed && !fall_back(region)))
        return mmx_fail_with(ENOMEM);
    size_t room =
        mmx_round_up(size, MMX_REGION_ALIGN) + mmx_round_down(align - 1, MMX_REGION_ALIGN);
    size_t held_bytes = region->supply.held_bytes;
    struct mmx_supply_chunk *chunk = mmx_supply_take(&region->supply, room);
    void *block = NULL;
    if (chunk) {
        struct mmx_region_mark in_chunk = {(char *)(chunk + 1), mmx_supply_chunk_end(chunk), chunk};
        block = mmx_region_cut_(&in_chunk, size, align);
        region->at->newest_ = chunk;
        if (room_at(&in_chunk) > room_at(region->at)) *region->at = in_chunk;
    }
    if (region->supply.held_bytes == held_bytes) return block;
    if (!region->account) open_account(region, NULL);
    tell_account(region);
    return block;
}

static void *allocate(whole_region *region, size_t size, size_t align) {
    size += !size;
    void *block = mmx_region_cut_(region->at, size, align);
    return block ? block : grow(region, size, align);
}

/* The account keeps the peak, so it hears of each new one before that passes. */
static void rewind_to(whole_region *region, struct mmx_region_mark mark, const char *call) {
    if (region->account && holding_of(region).used_bytes > region->most_used_bytes)
        tell_account(region);
    if (mark.newest_ != region->supply.newest && !mmx_supply_rewind(&region->supply, mark.newest_))
        mmx_misuse(call, region, BAD_MARK);
    *region->at = mark;
}

static MMX_COLD void *allocate_shadow(whole_region *region, size_t size, size_t align) {
    mmx_shadows_check_owner(&region->shadows, "mmx_region_alloc");
    struct mmx_region_mark before = region->hidden;
    void *real = allocate(region, size, align);
    if (!real) return NULL;
    struct mmx_shadow *shadow = mmx_shadow_add(&region->shadows, real, size, align);
    if (!shadow) {
        rewind_to(region, before, "mmx_region_alloc");
        return NULL;
    }
    shadow->before = before;
    shadow->older = region->head.at_.newest_;
    region->head.at_.newest_ = shadow;
    return shadow->range.start;
}

void *mmx_region_allocate(whole_region *region, size_t size, size_t align) {
    return mmx_shadows_are_on(&region->shadows) ? allocate_shadow(region, size, align)
                                                : allocate(region, size, align);
}

void *mmx_region_alloc_slow(struct mmx_region *head, size_t size, size_t align) {
    if (!mmx_is_power_of_two(align)) return mmx_fail_with(EINVAL);
    return mmx_region_allocate(mmx_whole_region(head), size, align);
}

/* The list of shadows ends at the region itself. */
static MMX_COLD void release_shadows(whole_region *region, const void *kept, const char *call) {
    mmx_shadows_check_owner(&region->shadows, call);
    while (region->head.at_.newest_ != kept) {
        if (region->head.at_.newest_ == region) mmx_misuse(call, region, BAD_MARK);
        struct mmx_shadow *shadow = region->head.at_.newest_;
        struct mmx_range *range = &shadow->range;
        if (shadow->is_lent)
            mmx_misuse(call, range->start,
                       "region released under a pool or region that sits on it");
        if (region->supply.was_routed)
            mmx_routed_map_remove(range->start,
                                  mmx_align_up(mmx_range_end(range), MMX_REGION_ALIGN));
        region->head.at_.newest_ = shadow->older;
        struct mmx_region_mark before = shadow->before;
        mmx_shadow_remove(&region->shadows, shadow, call);
        rewind_to(region, before, call);
    }
}

void mmx_region_release_slow(struct mmx_region *head, struct mmx_region_mark mark) {
    whole_region *region = mmx_whole_region(head);
    if (mmx_shadows_are_on(&region->shadows))
        return release_shadows(region, mark.newest_, "mmx_region_release");
    rewind_to(region, mark, "mmx_region_release");
}

static void reset(whole_region *region, const char *call) {
    if (mmx_shadows_are_on(&region->shadows)) return release_shadows(region, region, call);
    rewind_to(region, start_of(region), call);
}

void mmx_region_reset(struct mmx_region *head) {
    reset(mmx_whole_region(head), "mmx_region_reset");
}

size_t mmx_region_trim(struct mmx_region *head) {
    whole_region *region = mmx_whole_region(head);
    mmx_shadows_check_owner(&region->shadows, "mmx_region_trim");
    size_t bytes = mmx_supply_trim(&region->supply);
    tell_account(region);
    return bytes;
}

struct mmx_region_stats mmx_region_stats(const struct mmx_region *head) {
    mmx_shadows_check_owner(&mmx_whole_region(head)->shadows, "mmx_region_stats");
    struct mmx_holding holding = holding_of(head);
    return (struct mmx_region_stats){.used_bytes = holding.used_bytes,
                                     .free_bytes = holding.held_bytes - holding.used_bytes,
                                     .held_bytes = holding.held_bytes};
}

static MMX_NOINLINE void dismantle(whole_region *region) {
    static const char call[] = "mmx_region_destroy";
    reset(region, call);
    if (mmx_shadows_are_on(&region->shadows)) {
        if (region->is_routed_to)
            mmx_misuse(call, region, "region destroyed with malloc routed to it");
        mmx_shadows_end(&region->shadows, call);
    }
    if (region->supply.was_routed) {
        if (mmx_routed_region == &region->head) mmx_thread_route(NULL);
        mmx_routed_map_remove(region + 1, region->first_end);
    }
    if (region->account) mmx_account_close(region->account);
    if (region->supply.spare) mmx_supply_trim(&region->supply);
    size_t size = (size_t)(region->first_end - region->first_start);
    if (region->is_in_buffer)
        return mmx_memory_unsettle(region->first_start, size, region->residency);
    mmx_memory_give(&region->supply.backing, region->first_start, size, region->residency);
}

static bool is_only_a_buffer(const whole_region *region) {
    return region->is_in_buffer && !region->account && !region->supply.held_bytes &&
           !region->supply.was_routed && !region->residency &&
           !mmx_shadows_are_on(&region->shadows);
}

void mmx_region_destroy(struct mmx_region *head) {
    whole_region *region = mmx_whole_region(head);
    if (region && !is_only_a_buffer(region)) dismantle(region);
}

static void *lend(void *context, size_t size) {
    whole_region *region = context;
    void *block = mmx_region_allocate(region, size, MMX_REGION_ALIGN);
    if (block && mmx_shadows_are_on(&region->shadows))
        ((struct mmx_shadow *)region->head.at_.newest_)->is_lent = true;
    return block;
}

static void take_back(void *context, void *block, size_t size) {
    (void)size;
    whole_region *region = context;
    if (mmx_shadows_are_on(&region->shadows))
        mmx_shadow_of(&region->shadows, block, "mmx_region_backing")->is_lent = false;
}

struct mmx_backing mmx_region_backing(struct mmx_region *head) {
    return (struct mmx_backing){lend, take_back, head};
}

bool mmx_backing_is_shadowed_region(const struct mmx_backing *backing) {
    return backing->allocate == lend && !mmx_whole_region(backing->context)->shadows.is_in_place;
}
