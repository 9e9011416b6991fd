#include "report/profile/blame.h"
#include "base/bits.h"

enum { HELPERS_MAX = 1 };

static bool covers(const struct mmx_size_totals *size, const struct mmx_site *site) {
    return mmx_is_slot_class(size) == site->is_slot && size->least_bytes <= site->block_bytes &&
           site->block_bytes <= size->most_bytes;
}

/* The number of rows if there is none. */
static size_t row_of(const struct mmx_totals *totals, const struct mmx_site *site) {
    size_t row = 0;
    while (row < totals->size_count && !covers(&totals->sizes[row], site)) row++;
    return row;
}

static size_t live_bytes(const struct mmx_live_site *live) {
    return live->totals.requested + live->totals.rounding;
}

void mmx_blame_prepare(const struct mmx_profile *profile, const struct mmx_snapshot *snapshot) {
    const struct mmx_totals *totals = &snapshot->totals;
    __builtin_memset(profile->row_bytes, 0, totals->size_count * sizeof *profile->row_bytes);
    for (size_t i = 0; i < snapshot->sites->count; i++) {
        const struct mmx_live_site *live = &snapshot->sites->sites[i];
        size_t row = row_of(totals, live->site);
        if (row < totals->size_count) profile->row_bytes[row] += live_bytes(live);
    }
}

static size_t share_of(size_t amount, size_t part, size_t whole) {
    return whole ? (size_t)((double)amount * (double)part / (double)whole + 0.5) : 0;
}

struct mmx_blame mmx_blame_of(const struct mmx_profile *profile,
                              const struct mmx_snapshot *snapshot,
                              const struct mmx_live_site *live) {
    const struct mmx_totals *totals = &snapshot->totals;
    size_t row = row_of(totals, live->site);
    return (struct mmx_blame){
        mmx_site_blocks(&live->totals), live->totals.requested, live->totals.rounding,
        row < totals->size_count
            ? share_of(totals->sizes[row].holes, live_bytes(live), profile->row_bytes[row])
            : 0};
}

static bool is_wrapper(const char *name) {
    if (mmx_after_prefix(name, "_Znw") || mmx_after_prefix(name, "_Zna")) return true;
    /* In other C++ names, the word is mostly a template's argument. */
    if (mmx_after_prefix(name, "_Z")) return false;
    /* The mmx command adds the file and line after a space. */
    for (; *name && *name != ' '; name++)
        if (mmx_after_prefix(name, "alloc") || mmx_after_prefix(name, "Alloc") ||
            mmx_after_prefix(name, "strdup") || mmx_after_prefix(name, "strndup"))
            return true;
    return false;
}

static struct mmx_culprit culprit_of(const struct mmx_profile *profile,
                                     const struct mmx_stack *stack, size_t depth) {
    /* In a stripped file, a wrapper's own helpers have no names. */
    size_t first = 0;
    for (size_t i = 0; i + 1 < stack->depth && i <= first + HELPERS_MAX; i++) {
        const char *function = profile->places[stack->frames[i]].function;
        if (function && !is_wrapper(function)) break;
        if (function) first = i + 1;
    }
    return (struct mmx_culprit){.frames = stack->frames + first,
                                .depth = mmx_min(stack->depth - first, depth)};
}

/* Calls from different lines of one function are alike. */
static uint64_t key_of(const struct mmx_profile *profile, struct mmx_culprit culprit) {
    uint64_t key = 0;
    for (size_t i = 0; i < culprit.depth; i++) {
        const struct mmx_place *place = &profile->places[culprit.frames[i]];
        key = mmx_scramble(key + (place->function ? (uintptr_t)place->function : place->address));
    }
    return key;
}

static size_t bytes_of(const struct mmx_culprit *culprit) {
    return culprit->blame.requested + culprit->blame.rounding + culprit->blame.holes;
}

static size_t rank(struct mmx_culprit *culprits, size_t count, size_t capacity,
                   const struct mmx_culprit *culprit) {
    size_t at = count;
    for (; at && bytes_of(&culprits[at - 1]) < bytes_of(culprit); at--)
        if (at < capacity) culprits[at] = culprits[at - 1];
    if (at < capacity) culprits[at] = *culprit;
    return mmx_min(count + 1, capacity);
}

size_t mmx_find_culprits(const struct mmx_profile *profile, const struct mmx_snapshot *snapshot,
                         struct mmx_inquiry inquiry, struct mmx_culprit *culprits) {
    const struct mmx_live_site *sites = snapshot->sites->sites;
    struct mmx_keyed *keyed = profile->keyed;
    size_t count = 0, all_bytes = 0, found = 0;
    for (size_t i = 0; i < snapshot->sites->count; i++) {
        if (inquiry.size && !covers(inquiry.size, sites[i].site)) continue;
        struct mmx_culprit culprit = culprit_of(profile, sites[i].site->stack, inquiry.depth);
        keyed[count++] = (struct mmx_keyed){key_of(profile, culprit), i};
        all_bytes += live_bytes(&sites[i]);
    }
    mmx_sort(keyed, count);
    for (size_t i = 0; i < count;) {
        struct mmx_culprit culprit =
            culprit_of(profile, sites[keyed[i].index].site->stack, inquiry.depth);
        struct mmx_blame *sum = &culprit.blame;
        for (uint64_t key = keyed[i].key; i < count && keyed[i].key == key; i++) {
            struct mmx_blame blame = mmx_blame_of(profile, snapshot, &sites[keyed[i].index]);
            *sum = (struct mmx_blame){sum->blocks + blame.blocks, sum->requested + blame.requested,
                                      sum->rounding + blame.rounding, sum->holes + blame.holes};
        }
        culprit.per_cent = share_of(100, sum->requested + sum->rounding, all_bytes);
        found = rank(culprits, found, inquiry.capacity, &culprit);
    }
    return found;
}

size_t mmx_find_leakers(const struct mmx_profile *profile, const struct mmx_leak_rows *sites,
                        struct mmx_inquiry inquiry, struct mmx_culprit *culprits) {
    struct mmx_keyed *keyed = profile->keyed;
    size_t found = 0;
    for (size_t i = 0; i < sites->count; i++)
        keyed[i] = (struct mmx_keyed){
            key_of(profile, culprit_of(profile, sites->rows[i].stack, inquiry.depth)), i};
    mmx_sort(keyed, sites->count);
    for (size_t i = 0; i < sites->count;) {
        struct mmx_culprit culprit =
            culprit_of(profile, sites->rows[keyed[i].index].stack, inquiry.depth);
        for (uint64_t key = keyed[i].key; i < sites->count && keyed[i].key == key; i++) {
            culprit.blame.blocks += sites->rows[keyed[i].index].lost.all.blocks;
            culprit.blame.requested += sites->rows[keyed[i].index].lost.all.bytes;
        }
        found = rank(culprits, found, inquiry.capacity, &culprit);
    }
    return found;
}
