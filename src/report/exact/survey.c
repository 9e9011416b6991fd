/* The snapshot's rows serve as the sums: first one per class, then one per bin. */
#include "report/exact/survey.h"
#include "report/exact/ledger.h"
#include "report/storage.h"
#include "space/arenas.h"
#include "space/large.h"
#include "strategy/collected/slabs.h"

_Static_assert(MMX_CLASSES_MAX + MMX_LEDGER_BINS <= MMX_SIZE_ROWS_MAX, "every size needs a row");

struct survey {
    struct mmx_totals *totals;
    struct mmx_exact *exact;
    struct mmx_heap_map *map;
    struct mmx_residency residency;
    size_t class_count;
    size_t busy_cached_bytes; /* pages that are in use, but by no live block */
    size_t collected_bytes;   /* the busy pages of mmx_gc_alloc, which the ledger never sees */
    /* Not resident, but more than the bin had that a tile of mixed sizes was taken for. */
    size_t owed_requested, owed_rounding;
    /* The large block that was met last. */
    const char *large_used_end, *large_end;
    struct mmx_size_totals *large_row;
};

static struct mmx_size_totals *row_of_bin(const struct survey *survey, size_t bin) {
    struct mmx_totals *totals = survey->totals;
    size_t index = survey->class_count + mmx_min(bin, MMX_LEDGER_BINS - 1);
    /* Begun on demand, so that a small heap touches few pages. */
    for (; totals->size_count <= index; totals->size_count++) {
        size_t next = totals->size_count - survey->class_count;
        totals->sizes[totals->size_count] = (struct mmx_size_totals){
            .least_bytes = mmx_bin_floor(next) + 1, .most_bytes = mmx_bin_floor(next + 1)};
    }
    return &totals->sizes[index];
}

/* Bins start with all their bytes, and lose those that turn out not to be resident. */
static void begin_rows(const struct survey *survey) {
    struct mmx_totals *totals = survey->totals;
    __builtin_memset(totals, 0, offsetof(struct mmx_totals, sizes));
    for (; totals->size_count < survey->class_count; totals->size_count++) {
        size_t bytes = mmx_class_bytes(totals->size_count);
        totals->sizes[totals->size_count] =
            (struct mmx_size_totals){.least_bytes = bytes, .most_bytes = bytes};
    }
    for (size_t bin = 0; bin < MMX_LEDGER_BINS; bin++) {
        const struct mmx_ledger_bin *counts = &mmx_ledger.bins[bin];
        if (!mmx_peek(counts->blocks)) continue;
        struct mmx_size_totals *row = row_of_bin(survey, bin);
        row->blocks = mmx_peek(counts->blocks);
        row->requested = mmx_peek(counts->requested);
        row->rounding = mmx_peek(counts->rounding);
    }
}

static void fill(const struct survey *survey, const char *start, const char *end,
                 enum mmx_part part) {
    if (survey->map) mmx_heap_map_fill(survey->map, start, end, part);
}

static void meet_large(struct survey *survey, const char *start, size_t requested, size_t size) {
    survey->large_used_end = start + mmx_min(requested, size);
    survey->large_end = start + size;
    survey->large_row = row_of_bin(survey, mmx_ledger_bin_of(mmx_large_usable(requested)));
    survey->large_row->blocks++;
}

static void add_large(char *start, char *end, bool resident, void *context) {
    struct survey *survey = context;
    const char *used_end =
        (char *)mmx_clamp((uintptr_t)survey->large_used_end, (uintptr_t)start, (uintptr_t)end);
    if (!resident) {
        survey->exact->absent_bytes += (size_t)(used_end - start);
        return fill(survey, start, end, MMX_PART_COUNT);
    }
    survey->large_row->requested += (size_t)(used_end - start);
    survey->large_row->rounding += (size_t)(end - used_end);
    fill(survey, start, used_end, MMX_REQUESTED);
    fill(survey, used_end, end, MMX_ROUNDING);
}

static size_t field(uint64_t word, enum mmx_tile_field first, enum mmx_tile_field next) {
    return (word & (((uint64_t)1 << next) - 1)) >> first;
}

/* Returns what the sum was too small to give. */
static size_t deduct(size_t *sum, size_t bytes) {
    size_t given = mmx_min(bytes, *sum);
    *sum -= given;
    return bytes - given;
}

/* Adds a tile's live bytes to `page`, and returns its row: with blocks of several, their mean. */
MMX_INLINE struct mmx_size_totals *add_tile(struct survey *survey, uint64_t word, bool has_slots,
                                            bool resident, struct mmx_parts *page) {
    size_t requested = field(word, MMX_TILE_REQUESTED, MMX_TILE_ROUNDING);
    size_t rounding = field(word, MMX_TILE_ROUNDING, MMX_TILE_HEADERS);
    uint32_t blocks = (uint32_t)field(word, MMX_TILE_BLOCKS, MMX_TILE_ROWS);
    size_t index = (uint32_t)(word >> MMX_TILE_ROWS) / (blocks ? blocks : 1);
    page->bytes[MMX_REQUESTED] += requested;
    page->bytes[MMX_ROUNDING] += rounding;
    page->bytes[MMX_METADATA] += field(word, MMX_TILE_HEADERS, MMX_TILE_BLOCKS);

    if (has_slots) {
        struct mmx_size_totals *row =
            &survey->totals->sizes[mmx_min(index, survey->class_count - 1)];
        row->blocks += requested + rounding; /* in bytes, for now */
        row->requested += resident ? requested : 0;
        row->rounding += resident ? rounding : 0;
        return row;
    }
    struct mmx_size_totals *row = row_of_bin(survey, index);
    if (!resident) {
        survey->owed_requested += deduct(&row->requested, requested);
        survey->owed_rounding += deduct(&row->rounding, rounding);
    }
    return row;
}

/* `start` and `end` lie in one unit. */
static void add_pages(struct survey *survey, const char *start, const char *end, bool resident) {
    size_t tag = mmx_tag_of(start), page_bytes = mmx_page_bytes();
    struct mmx_ledger_leaf *leaf = mmx_ledger_leaf_of(start);
    bool is_for_gc_alloc =
        tag == MMX_TAG_NONE && mmx_peek(mmx_unit_of(start)->keeper) == &mmx_gc_heap.keeper;
    bool may_have_blocks = leaf && tag != MMX_TAG_NONE;
    if (!resident) fill(survey, start, end, MMX_PART_COUNT);
    if (!resident && !may_have_blocks) return;

    for (const char *at = start; at < end; at += page_bytes) {
        struct mmx_parts page = {0};
        struct mmx_size_totals *row = NULL;
        for (size_t i = 0; may_have_blocks && i < page_bytes >> MMX_TILE_SHIFT; i++) {
            uint64_t word = mmx_peek(mmx_tile_of(leaf, at)[i]);
            if (word) row = add_tile(survey, word, tag >= MMX_TAG_SLAB, resident, &page);
        }
        if (!resident) {
            survey->exact->absent_bytes += page.bytes[MMX_REQUESTED];
            continue;
        }
        size_t live =
            page.bytes[MMX_REQUESTED] + page.bytes[MMX_ROUNDING] + page.bytes[MMX_METADATA];
        if (row)
            row->holes += page.bytes[MMX_HOLES] = page_bytes - mmx_min(live, page_bytes);
        else if (tag == MMX_TAG_BOOKS && mmx_page_is_busy(at))
            page.bytes[MMX_METADATA] = page_bytes;
        else if (is_for_gc_alloc && mmx_page_is_busy(at))
            survey->collected_bytes += page.bytes[MMX_REQUESTED] = page_bytes;
        else
            page.bytes[MMX_CACHED] = page_bytes;
        survey->totals->metadata += page.bytes[MMX_METADATA];
        survey->totals->cached += page.bytes[MMX_CACHED];
        if (page.bytes[MMX_CACHED] && tag == MMX_TAG_CHOSEN && mmx_page_is_busy(at))
            survey->busy_cached_bytes += page_bytes;
        if (survey->map) mmx_heap_map_add_page(survey->map, at, &page);
    }
}

static void add_stretch(char *start, char *end, bool resident, void *context) {
    struct survey *survey = context;
    for (char *next; start < end; start = next) {
        if (mmx_is_aligned(start, MMX_UNIT_BYTES) && mmx_tag_of(start) == MMX_TAG_LARGE) {
            const struct mmx_range *run = mmx_peek(mmx_unit_of(start)->run);
            size_t requested = run ? mmx_peek(run->requested) : 0;
            if (run) meet_large(survey, start, requested, mmx_large_usable(requested));
        }
        bool is_large = start < survey->large_end;
        next = is_large ? (char *)survey->large_end : mmx_align_up(start + 1, MMX_UNIT_BYTES);
        if (next > end) next = end;
        is_large ? add_large(start, next, resident, survey)
                 : add_pages(survey, start, next, resident);
    }
}

/* Moves to the next stretch of mapped units, which ends with its sheet at the latest. */
static bool next_arena(const struct mmx_sheet *sheet, size_t *first, size_t *end) {
    for (*first = *end; *first < MMX_SHEET_UNITS && !mmx_peek(sheet->units[*first].keeper);)
        ++*first;
    for (*end = *first; *end < MMX_SHEET_UNITS && mmx_peek(sheet->units[*end].keeper);) ++*end;
    return *first < *end;
}

/* The list runs downward, and a large block that spans two sheets starts in the lower. */
static struct mmx_sheet *sheet_above(const struct mmx_sheet *lower) {
    struct mmx_sheet *above = NULL;
    for (struct mmx_sheet *at = mmx_highest_sheet(); at != lower; at = mmx_sheet_below(at))
        above = at;
    return above;
}

static size_t mapped_bytes(void) {
    size_t bytes = mmx_large_totals().own_mapping_bytes;
    for (struct mmx_sheet *sheet = mmx_highest_sheet(); sheet; sheet = mmx_sheet_below(sheet))
        for (size_t first, end = 0; next_arena(sheet, &first, &end);)
            bytes += (end - first) * MMX_UNIT_BYTES;
    return bytes;
}

static void add_arenas(struct survey *survey) {
    for (struct mmx_sheet *sheet = NULL; (sheet = sheet_above(sheet));)
        for (size_t first, end = 0; next_arena(sheet, &first, &end);)
            mmx_residency_scan(&survey->residency, sheet->start + first * MMX_UNIT_BYTES,
                               sheet->start + end * MMX_UNIT_BYTES, add_stretch, survey);
}

/* Without the space lock, a block may be missed or out of date. Nodes are never unmapped, and the
 * addresses go only to the kernel. */
static void add_own_mappings(struct survey *survey) {
    struct mmx_range block = {0};
    for (const struct mmx_range *next = mmx_large_next_mapping(NULL); next;
         next = mmx_large_next_mapping(&block)) {
        uintptr_t previous_start = (uintptr_t)block.start;
        block = *next;
        if ((uintptr_t)block.start <= previous_start) break;
        meet_large(survey, block.start, block.requested, block.size);
        mmx_residency_scan(&survey->residency, block.start, mmx_range_end(&block), add_large,
                           survey);
    }
}

/* The ledger knows only live blocks, so quarantined ones that share their pages looked like holes.
 */
static void move_quarantine_to_cached(const struct survey *survey) {
    struct mmx_totals *totals = survey->totals;
    size_t bytes = mmx_usage_read().quarantined_bytes, holes = 0;
    bytes -= mmx_min(survey->busy_cached_bytes, bytes);
    for (size_t i = 0; bytes && i < totals->size_count; i++) holes += totals->sizes[i].holes;
    double share = bytes < holes ? (double)bytes / (double)holes : 1;
    for (size_t i = 0; holes && i < totals->size_count; i++) {
        size_t moved = (size_t)(share * (double)totals->sizes[i].holes);
        totals->sizes[i].holes -= moved;
        totals->cached += moved;
    }
}

static void settle_what_is_owed(struct survey *survey) {
    for (size_t i = survey->totals->size_count; i-- > survey->class_count;) {
        struct mmx_size_totals *row = &survey->totals->sizes[i];
        survey->owed_requested = deduct(&row->requested, survey->owed_requested);
        survey->owed_rounding = deduct(&row->rounding, survey->owed_rounding);
    }
}

/* They count as one size, their mean. */
static void add_collected(const struct survey *survey) {
    const struct mmx_gc_count *counts = mmx_gc_heap.counts;
    size_t blocks = mmx_peek(counts[MMX_GC_SCANNED].blocks) + mmx_peek(counts[MMX_GC_LEAF].blocks);
    size_t bytes = mmx_peek(counts[MMX_GC_SCANNED].bytes) + mmx_peek(counts[MMX_GC_LEAF].bytes);
    size_t spare = mmx_min(mmx_peek(mmx_gc_heap.spare_bytes), survey->collected_bytes);
    size_t resident = survey->collected_bytes - spare, requested = mmx_min(bytes, resident);
    survey->totals->cached += blocks ? spare : survey->collected_bytes;
    if (!blocks) return;
    struct mmx_size_totals *row = row_of_bin(survey, mmx_ledger_bin_of(mmx_max(bytes / blocks, 1)));
    row->blocks += blocks;
    row->requested += requested;
    row->holes += resident - requested;
    survey->exact->absent_bytes += bytes - requested;
}

/* Drops the empty rows. A page of mixed sizes may have left its holes in one. */
static void end_rows(const struct survey *survey) {
    struct mmx_totals *totals = survey->totals;
    size_t kept = 0;
    for (size_t i = 0; i < totals->size_count; i++) {
        struct mmx_size_totals row = totals->sizes[i];
        if (i < survey->class_count)
            row.blocks = (row.blocks + row.most_bytes - 1) / row.most_bytes;
        totals->blocks += row.blocks;
        totals->requested += row.requested;
        totals->rounding += row.rounding;
        totals->holes += row.holes;
        if (row.blocks || (row.holes && !kept))
            totals->sizes[kept++] = row;
        else if (row.holes)
            totals->sizes[kept - 1].holes += row.holes;
    }
    totals->size_count = kept;
}

static size_t count_of(struct mmx_calls calls) {
    return calls.allocations + calls.reallocations + calls.frees;
}

MMX_NOINLINE void mmx_survey(struct mmx_snapshot *snapshot) {
    struct mmx_exact *exact = &snapshot->exact;
    *exact = (struct mmx_exact){.is_present = true, .calls = mmx_calls_total()};
    struct survey survey = {.totals = &snapshot->totals,
                            .exact = exact,
                            .map = snapshot->map,
                            .residency = mmx_residency_open(),
                            .class_count = mmx_classes.count};
    begin_rows(&survey);
    if (survey.map) mmx_heap_map_begin(survey.map, mapped_bytes());
    add_arenas(&survey);
    settle_what_is_owed(&survey);
    add_own_mappings(&survey);
    if (survey.map) mmx_heap_map_end(survey.map);
    if (mmx_settings.strategy != MMX_STRATEGY_SEGREGATED) move_quarantine_to_cached(&survey);
    add_collected(&survey);
    end_rows(&survey);
    mmx_holes_read(&exact->holes);

    size_t reserved = mmx_storage_reserved_resident_bytes(&survey.residency);
    exact->statistics_bytes = reserved + mmx_storage_allocated_bytes();
    snapshot->totals.metadata += reserved + mmx_space_metadata_bytes();
    exact->is_approximate =
        survey.residency.pagemap < 0 || count_of(mmx_calls_total()) != count_of(exact->calls);
    mmx_residency_close(&survey.residency);
    exact->process = mmx_process_memory();
}
