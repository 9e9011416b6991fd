#include "strategy/debug/slots.h"
#include "space/arenas.h"
#include "strategy/segregated/chunks.h"

/* The fewest guard bytes below a block and above it. A guard page stands in for the latter. */
enum { FRONT_BYTES = 16, BACK_BYTES = 8 };
/* Classes are the bins of classes.h, up to four slots to a unit. */
#define CLASS_MAX_BYTES (MMX_UNIT_BYTES / 4)
enum { CLASSES = 64, FULL = CLASSES };

struct mmx_keeper mmx_debug_keeper;

static struct mmx_debug_slab *slabs[CLASSES + 1]; /* those with a free slot, by class; the rest */
static uint32_t slab_counts[CLASSES];
static struct mmx_chunks books;
static size_t busy_bytes;
static size_t guard_pages, guard_pages_allowed;

/* A guard page splits a mapping in three, and half of the mappings are left to the program. */
void mmx_slots_start(void) {
    books.keeper = &mmx_debug_keeper;
    books.tag = MMX_TAG_BOOKS;
    if (mmx_settings.guard_every) guard_pages_allowed = mmx_os_mapping_limit() / 4;
}

size_t mmx_guard_pages_allowed(void) {
    return guard_pages_allowed;
}

size_t mmx_slots_busy_bytes(void) {
    return mmx_peek(busy_bytes);
}

size_t mmx_slots_record_bytes(void) {
    return mmx_peek(books.busy_bytes);
}

void mmx_slots_drop_spare(void) {
    mmx_chunks_drop_spare(&books);
}

static bool claim_pages(char *start, const char *end, struct mmx_claim *claim) {
    if (!mmx_pages_claim(&mmx_debug_keeper, start, (size_t)(end - start), claim)) return false;
    mmx_bump(busy_bytes, claim->busy_bytes);
    return true;
}

static void idle_pages(const char *start, const char *end) {
    mmx_bump(busy_bytes, -mmx_pages_idle(&mmx_debug_keeper, start, end));
}

static void list(struct mmx_debug_slab *slab, size_t class) {
    slab->link = &slabs[class];
    slab->next = slabs[class];
    if (slab->next) slab->next->link = &slab->next;
    slabs[class] = slab;
}

static void unlist(const struct mmx_debug_slab *slab) {
    *slab->link = slab->next;
    if (slab->next) slab->next->link = slab->link;
}

static char *run_end(const struct mmx_debug_slab *slab) {
    return mmx_range_end(mmx_unit_of(slab->run)->run);
}

static void point_units(const struct mmx_debug_slab *slab, void *to) {
    for (char *at = slab->run, *end = run_end(slab); at < end; at += MMX_UNIT_BYTES)
        mmx_unit_of(at)->slab = to;
}

static struct mmx_debug_slab *add_slab(size_t class, size_t capacity, size_t run_bytes,
                                       enum mmx_use use) {
    struct mmx_claim claim;
    struct mmx_debug_slab *slab =
        mmx_chunks_allocate(&books, sizeof *slab + capacity * sizeof *slab->records, 1, &claim);
    if (!slab) return NULL;
    char *run = mmx_run_take(&mmx_debug_keeper, mmx_round_up(run_bytes, MMX_UNIT_BYTES),
                             MMX_TAG_CHOSEN, use);
    if (!run) {
        mmx_chunks_free(&books, slab);
        return NULL;
    }
    *slab = (struct mmx_debug_slab){.start = run,
                                    .front_bytes = FRONT_BYTES,
                                    .class = (uint16_t) class,
                                    .capacity = (uint16_t)capacity,
                                    .run = run};
    point_units(slab, slab);
    list(slab, class);
    if (class != FULL) slab_counts[class]++;
    return slab;
}

static bool protect(const struct mmx_debug_slab *slab, char *start, bool accessible) {
    return mmx_os_protect(start, (size_t)(slab->guard_page + mmx_page_bytes() - start), accessible);
}

/* A run that the kernel will not open again is kept for ever. */
static void drop_slab(struct mmx_debug_slab *slab) {
    idle_pages(slab->run, run_end(slab));
    if (slab->guard_page && !protect(slab, slab->start, true)) return;
    guard_pages -= slab->guard_page != NULL;
    if (slab->class != FULL) slab_counts[slab->class]--;
    unlist(slab);
    point_units(slab, NULL);
    mmx_run_give(slab->run);
    mmx_chunks_free(&books, slab);
}

static MMX_NOINLINE struct mmx_debug_slab *add_class_slab(size_t class) {
    size_t slot_bytes = mmx_bin_floor(class + 1);
    struct mmx_debug_slab *slab = add_slab(class, MMX_UNIT_BYTES / slot_bytes, MMX_UNIT_BYTES,
                                           slab_counts[class] ? MMX_USE_DENSE : MMX_USE_SPARSE);
    if (!slab) return NULL;
    slab->slot_bytes = slot_bytes;
    slab->reciprocal = mmx_reciprocal(slot_bytes);
    return slab;
}

static size_t page_of(struct mmx_slot slot, const char *address) {
    return (size_t)(address - slot.slab->run) >> mmx_page_shift;
}

static bool enter_pages(struct mmx_slot slot, struct mmx_claim *claim) {
    char *start = mmx_slot_start(slot), *end = mmx_slot_end(slot);
    size_t first = page_of(slot, start), last = page_of(slot, end - 1);
    if (first == last && slot.slab->page_users[first])
        *claim = (struct mmx_claim){0, start, end};
    else if (!claim_pages(start, end, claim))
        return false;
    for (size_t page = first; page <= last; page++) slot.slab->page_users[page]++;
    return true;
}

static void leave_pages(struct mmx_slot slot) {
    size_t last = page_of(slot, mmx_slot_end(slot) - 1);
    for (size_t page = page_of(slot, mmx_slot_start(slot)); page <= last; page++) {
        char *start = slot.slab->run + (page << mmx_page_shift);
        if (!--slot.slab->page_users[page]) idle_pages(start, start + mmx_page_bytes());
    }
}

static struct mmx_slot take_of_class(size_t class, struct mmx_claim *claim) {
    struct mmx_debug_slab *slab = slabs[class] ? slabs[class] : add_class_slab(class);
    if (!slab) return (struct mmx_slot){0};
    struct mmx_slot slot = {slab,
                            slab->first_free ? slab->first_free : &slab->records[slab->ever_used]};
    if (!enter_pages(slot, claim)) {
        if (!slab->in_use) drop_slab(slab);
        return (struct mmx_slot){0};
    }
    if (!slab->first_free)
        slab->ever_used++;
    else if ((slab->first_free = slot.record->next_free))
        mmx_slot_prefetch((struct mmx_slot){slab, slab->first_free});
    if (++slab->in_use == slab->capacity) {
        unlist(slab);
        list(slab, FULL);
    }
    return slot;
}

static char *lone_end(const struct mmx_debug_slab *slab, const char *block, size_t size) {
    size_t back_bytes = slab->guard_page ? 0 : BACK_BYTES;
    return mmx_align_up(block + mmx_max(size, 1) + back_bytes, mmx_page_bytes());
}

/* Returns the block, which ends as near to the page as its alignment allows; or NULL. */
static char *add_guard_page(struct mmx_debug_slab *slab, const struct mmx_request *request) {
    size_t bytes = mmx_round_up(mmx_max(request->size, 1), request->align);
    slab->guard_page = mmx_align_up(slab->run + FRONT_BYTES + bytes, mmx_page_bytes());
    if (!protect(slab, slab->guard_page, false)) return slab->guard_page = NULL;
    guard_pages++;
    return slab->guard_page - bytes;
}

static MMX_NOINLINE struct mmx_slot take_lone(const struct mmx_request *request, bool guarded,
                                              struct mmx_claim *claim) {
    /* No lone slot grows past its run, and room costs only addresses. */
    size_t room = request->room > request->size ? 2 * request->room : request->size;
    size_t bytes = mmx_max(request->align, FRONT_BYTES) + room + BACK_BYTES;
    if (guarded) bytes += 2 * mmx_page_bytes();
    struct mmx_debug_slab *slab = add_slab(FULL, 1, bytes, MMX_USE_SPARSE);
    if (!slab) return (struct mmx_slot){0};
    char *block = guarded ? add_guard_page(slab, request) : NULL;
    if (!block) block = mmx_align_up(slab->run + FRONT_BYTES, request->align);
    char *end = lone_end(slab, block, request->size);
    slab->start = mmx_align_down(block - FRONT_BYTES, mmx_page_bytes());
    slab->front_bytes = (uint32_t)(block - slab->start);
    slab->slot_bytes = (size_t)(end - slab->start);
    if (!claim_pages(slab->start, end, claim)) {
        drop_slab(slab);
        return (struct mmx_slot){0};
    }
    slab->ever_used = slab->in_use = 1;
    return mmx_slab_slot(slab, 0);
}

struct mmx_slot mmx_slot_take(const struct mmx_request *request, bool wants_guard_page,
                              struct mmx_claim *claim) {
    bool guarded =
        wants_guard_page && guard_pages < guard_pages_allowed && request->align <= mmx_page_bytes();
    size_t bytes = mmx_max(request->align, FRONT_BYTES) + request->size + BACK_BYTES;
    struct mmx_slot slot = guarded || bytes > CLASS_MAX_BYTES
                               ? take_lone(request, guarded, claim)
                               : take_of_class(mmx_bin_of(bytes - 1), claim);
    if (slot.record)
        *slot.record = (struct mmx_record){.size = request->size,
                                           .state = MMX_SLOT_LIVE,
                                           .align_shift = mmx_lowest_bit(request->align)};
    return slot;
}

void mmx_slot_give(struct mmx_slot slot) {
    struct mmx_debug_slab *slab = slot.slab;
    slot.record->state = MMX_SLOT_FREE;
    if (!--slab->in_use) return drop_slab(slab);
    leave_pages(slot);
    slot.record->next_free = slab->first_free;
    slab->first_free = slot.record;
    if (slab->in_use + 1 < slab->capacity) return;
    unlist(slab);
    list(slab, slab->class);
}

size_t mmx_slot_room(struct mmx_slot slot) {
    char *block = mmx_slot_block(slot);
    if (slot.slab->guard_page) return (size_t)(slot.slab->guard_page - block);
    char *end = mmx_slot_is_lone(slot) ? run_end(slot.slab) : mmx_slot_end(slot);
    return (size_t)(end - block) - BACK_BYTES;
}

bool mmx_slot_fit(struct mmx_slot slot, size_t size) {
    char *end = mmx_slot_end(slot), *new_end = lone_end(slot.slab, mmx_slot_block(slot), size);
    struct mmx_claim claim;
    if (new_end > end && !claim_pages(end, new_end, &claim)) return false;
    idle_pages(new_end, end);
    slot.slab->slot_bytes = (size_t)(new_end - mmx_slot_start(slot));
    return true;
}

void mmx_slot_seal(struct mmx_slot slot) {
    slot.slab->is_sealed = protect(slot.slab, mmx_slot_start(slot), false);
}

void mmx_slots_each(void (*visit)(struct mmx_slot slot, const void *context), const void *context) {
    for (size_t class = 0; class < MMX_COUNT(slabs); class ++)
        for (struct mmx_debug_slab *slab = slabs[class]; slab; slab = slab->next)
            for (size_t i = 0; i < slab->ever_used; i++) visit(mmx_slab_slot(slab, i), context);
}
