#include "strategy/harness/invariants.h"
#include "space/arenas.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "strategy/segregated/slab.h"
#include "strategy/segregated/threads.h"
#include "strategy/totals.h"

/* What is really there, in bytes unless named otherwise. */
struct survey {
    struct mmx_piece *pieces; /* all that are in use: live, books, or gaps that a magazine holds */
    size_t piece_count, piece_room;
    size_t live_blocks, live, live_headers, exactly_requested, in_magazines;
    size_t own_mappings, in_own_mappings;
    size_t held, idle, busy_with_books; /* pages of units */
};

static bool is_in_slab(const void *block) {
    return mmx_tag_of(block) >= MMX_TAG_SLAB;
}

static bool records_request(const struct mmx_piece *piece) {
    size_t tag = mmx_tag_of(piece->start);
    return piece->header_bytes || tag == MMX_TAG_LARGE || tag == MMX_TAG_NONE;
}

static void require_busy(const char *start, const char *end) {
    for (char *page = mmx_align_down(start, mmx_page_bytes()); page < end; page += mmx_page_bytes())
        require(mmx_map_is_ours(page) && mmx_page_is_busy(page));
}

static void make_room(struct survey *survey) {
    survey->piece_room = 2 * survey->piece_room + 64;
    survey->pieces = reallocarray(survey->pieces, survey->piece_room, sizeof *survey->pieces);
    require(survey->pieces);
}

static void add_used(struct survey *survey, struct mmx_piece piece) {
    if (survey->piece_count == survey->piece_room) make_room(survey);
    survey->pieces[survey->piece_count++] = piece;
    if (mmx_map_is_ours(piece.start))
        return require_busy(piece.start - piece.header_bytes,
                            piece.start + piece.size + piece.trailer_bytes);
    survey->own_mappings++;
    survey->in_own_mappings += piece.size;
}

/* Slabs may be slow to notice a free page, but any other gap keeps only its links, if it has a
 * header. */
static void require_given_up(const struct mmx_piece *gap) {
    char *page =
        mmx_align_up(gap->start + (gap->header_bytes ? 2 * sizeof(void *) : 0), mmx_page_bytes());
    for (; page + mmx_page_bytes() <= gap->start + gap->size; page += mmx_page_bytes())
        require(!mmx_page_is_busy(page));
}

static void survey_piece(const struct mmx_piece *piece, void *context) {
    struct survey *survey = context;
    if (piece->header_bytes) require_busy(piece->start - piece->header_bytes, piece->start);
    if (piece->kind != MMX_PIECE_GAP) add_used(survey, *piece);
    if (piece->kind == MMX_PIECE_GAP && !is_in_slab(piece->start)) require_given_up(piece);
    if (piece->kind == MMX_PIECE_QUARANTINED) survey->in_magazines += piece->size;
    if (piece->kind != MMX_PIECE_LIVE) return;
    survey->live_blocks++;
    survey->live += piece->size;
    survey->live_headers += piece->header_bytes + piece->trailer_bytes;
    if (records_request(piece)) survey->exactly_requested += piece->requested;
}

/* The walk does not tell these from free blocks. */
static void survey_magazine(struct survey *survey, struct mmx_cache *cache, size_t class) {
    const struct mmx_magazine *magazine = mmx_magazine_of(cache, class);
    size_t size = mmx_class_bytes(class);
    for (void **entry = magazine->bottom; entry < magazine->top; entry++) {
        require(is_in_slab(*entry) && mmx_slab_of(*entry)->class == class);
        add_used(survey, (struct mmx_piece){MMX_PIECE_GAP, *entry, size, 0, 0, 0});
        survey->in_magazines += size;
    }
}

static void require_zeros_unless_held(const char *start, unsigned held) {
    for (unsigned pages = kernel_resident_pages(start) & ~held; pages; pages &= pages - 1)
        require(is_all(0, start + mmx_lowest_bit(pages) * mmx_page_bytes(), mmx_page_bytes()));
}

/* `run` is the one that the unit is part of, if any. */
static void survey_unit(struct survey *survey, const char *start, const struct mmx_range *run) {
    const struct mmx_unit *unit = mmx_unit_of(start);
    require(!(unit->idle & ~unit->held));
    require(!(unit->held & ~mmx_pages_touched(0, MMX_UNIT_BYTES)));
    if (run) {
        require(unit->keeper && unit->keeper == mmx_unit_of(run->start)->keeper);
    } else {
        require(unit->keeper ? unit->keeper == &mmx_space : !unit->held);
        require(mmx_tag_of(start) == MMX_TAG_NONE && !mmx_busy_pages(unit));
    }
    if (unit->keeper) require_zeros_unless_held(start, unit->held);
    survey->held += mmx_bytes_in_pages(unit->held);
    survey->idle += mmx_bytes_in_pages(unit->idle);
    if (mmx_tag_of(start) == MMX_TAG_BOOKS)
        survey->busy_with_books += mmx_bytes_in_pages(mmx_busy_pages(unit));
}

/* Upwards, so that a run is met before its later units. */
static void survey_units(struct survey *survey) {
    const struct mmx_range *run = NULL;
    for (struct mmx_sheet *done = NULL, *sheet; done != mmx_highest_sheet(); done = sheet) {
        for (sheet = mmx_highest_sheet(); sheet->lower != done;) sheet = sheet->lower;
        for (char *at = sheet->start; at < sheet->start + MMX_SHEET_BYTES; at += MMX_UNIT_BYTES) {
            if (run && at == mmx_range_end(run)) run = NULL;
            if (mmx_unit_of(at)->run) {
                require(!run);
                run = mmx_unit_of(at)->run;
                require(run->start == at);
            }
            survey_unit(survey, at, run);
        }
    }
}

static int by_address(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct mmx_piece *)a)->start;
    uintptr_t second = (uintptr_t)((const struct mmx_piece *)b)->start;
    return (first > second) - (first < second);
}

static void check_blocks(struct survey *survey, const struct live_block *blocks, size_t count) {
    struct mmx_piece *pieces = survey->pieces;
    qsort(pieces, survey->piece_count, sizeof *pieces, by_address);
    for (size_t i = 1; i < survey->piece_count; i++)
        require(pieces[i - 1].start + pieces[i - 1].size + pieces[i].header_bytes <=
                pieces[i].start);

    size_t found = 0;
    for (const struct live_block *block = blocks; block < blocks + count; block++) {
        if (!block->start) continue;
        struct mmx_piece *piece = bsearch(&(struct mmx_piece){.start = block->start}, pieces,
                                          survey->piece_count, sizeof *pieces, by_address);
        require(piece && piece->kind == MMX_PIECE_LIVE);
        require_equal(piece->size, block->usable);
        size_t requested = records_request(piece) ? block->requested : piece->size;
        if (!block->may_be_unshrunk || piece->requested < requested)
            require_equal(piece->requested, requested);
        piece->kind = MMX_PIECE_GAP; /* so that it is found only once */
        found++;
    }
    require_equal(survey->live_blocks, found);
}

static void check_rows(const struct survey *survey, const struct mmx_totals *totals) {
    struct mmx_size_totals sum = {0};
    size_t exactly_requested = 0;
    for (const struct mmx_size_totals *row = totals->sizes;
         row < totals->sizes + totals->size_count; row++) {
        sum.blocks += row->blocks;
        sum.requested += row->requested;
        sum.rounding += row->rounding;
        sum.holes += row->holes;
        if (row->least_bytes == row->most_bytes)
            require_equal(row->requested + row->rounding, row->blocks * row->most_bytes);
        else
            exactly_requested += row->requested;
    }
    if (totals->is_split_estimated)
        require(exactly_requested >= survey->exactly_requested);
    else
        require_equal(exactly_requested, survey->exactly_requested);
    require_equal(sum.blocks, totals->blocks);
    require_equal(sum.requested, totals->requested);
    require_equal(sum.rounding, totals->rounding);
    require_equal(sum.holes, totals->holes);
}

static void check_totals(const struct survey *survey) {
    static struct mmx_totals totals;
    mmx_totals_read(&totals);
    size_t held = survey->held + survey->in_own_mappings;
    size_t metadata = survey->live_headers + survey->busy_with_books;
    size_t cached = survey->idle + survey->in_magazines;

    require_equal(mmx_held_bytes(), held);
    require(held <= mmx_settings.limit_bytes);
    require_equal(totals.blocks, survey->live_blocks);
    require_equal(totals.requested + totals.rounding, survey->live);
    require_equal(totals.metadata, metadata + mmx_space_metadata_bytes());
    require_equal(totals.cached, cached);
    require_equal(totals.holes, held - survey->live - metadata - cached);
    require_equal(mmx_totals_sum(&totals), held + mmx_space_metadata_bytes());
    require_equal(mmx_usage_read().own_mappings, survey->own_mappings);
    require_equal(mmx_usage_read().own_mapping_bytes, survey->in_own_mappings);
    check_rows(survey, &totals);
}

void invariants_check(const struct live_block *blocks, size_t count) {
    struct survey survey = {0};
    make_room(&survey);
    mmx_walk(&(struct mmx_visitor){survey_piece, &survey});
    for (struct mmx_cache *cache = mmx_first_cache(); cache; cache = cache->next)
        for (size_t i = 0; cache->size_limit && i < mmx_classes.count; i++)
            survey_magazine(&survey, cache, i);
    survey_units(&survey);
    check_blocks(&survey, blocks, count);
    check_totals(&survey);
    free(survey.pieces);
}
