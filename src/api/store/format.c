/* Saves a store, and loads one from a file that may hold anything. docs/store.md has the format. */
#include "api/blocks.h"
#include "api/store/crc32c.h"
#include "api/store/store.h"
#include "base/durable.h"
#include "base/file.h"
#include <string.h>

#define MAGIC "\x89MMXSTOR"
enum { FORMAT_VERSION = 1 };
/* Each piece is summed while it is still in the processor's cache. */
#define PIECE_BYTES (512 * MMX_KIB)
/* What saving copies at a time: on the stack, so that it works when memory has run out. */
enum { COPY_GRAINS = 2048 };

struct header {
    char magic[8];
    uint32_t version;
    uint32_t contents_crc;
    uint64_t heap_bytes;
    uint64_t root;
    uint64_t tag;
    uint32_t zeros[5];
    uint32_t header_crc;
};
_Static_assert(sizeof(struct header) == MMX_STORE_HEADER_BYTES, "as in the file");

static uint32_t crc_of(const struct header *header) {
    return mmx_crc32c(0, header, offsetof(struct header, header_crc));
}

/* Sums and writes a copy of each piece. The checksum then holds even if another thread writes
 * through a pointer meanwhile, and the store's own pages stay untouched. */
struct saver {
    int descriptor;
    int result; /* of the first write that failed */
    uint32_t crc;
    size_t offset;
};

static void write_piece(struct saver *saver, const void *piece, size_t size) {
    saver->crc = mmx_crc32c(saver->crc, piece, size);
    saver->result = mmx_durable_write(saver->descriptor, saver->offset, piece, size);
    saver->offset += size;
}

/* Gaps become zeros, so that the file has no trace of what was freed. */
static void copy_grains(const struct mmx_store_books *store, size_t first, size_t end, char *copy) {
    memcpy(copy, store->shown.start_ + first * MMX_GRAIN_BYTES, (end - first) * MMX_GRAIN_BYTES);
    struct mmx_grains gap = {first, 0};
    while ((gap = mmx_chart_next_gap(store->chart, gap.first + gap.count, end)).count)
        memset(copy + (gap.first - first) * MMX_GRAIN_BYTES, 0, gap.count * MMX_GRAIN_BYTES);
}

static void write_blocks(struct saver *saver, const struct mmx_store_books *store, size_t end) {
    char copy[COPY_GRAINS * MMX_GRAIN_BYTES];
    for (size_t first = MMX_FIRST_GRAIN, next; first < end && !saver->result; first = next) {
        next = mmx_min(mmx_round_up(first + 1, COPY_GRAINS), end);
        copy_grains(store, first, next, copy);
        write_piece(saver, copy, (next - first) * MMX_GRAIN_BYTES);
    }
}

static int write_store(int descriptor, const void *books) {
    const struct mmx_store_books *store = books;
    size_t end = mmx_store_end(store);
    struct saver saver = {.descriptor = descriptor, .offset = sizeof(struct header)};
    write_blocks(&saver, store, end);
    if (!saver.result)
        write_piece(&saver, store->chart, mmx_chart_rows(end) * sizeof *store->chart);
    if (saver.result) return saver.result;
    struct header header = {.version = FORMAT_VERSION,
                            .contents_crc = saver.crc,
                            .heap_bytes = end * MMX_GRAIN_BYTES,
                            .root = store->root,
                            .tag = store->tag};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.header_crc = crc_of(&header);
    return mmx_durable_write(descriptor, 0, &header, sizeof header);
}

bool mmx_store_save(const struct mmx_store *shown, const char *path) {
    int result =
        mmx_durable_replace(path, write_store, mmx_store_books_of(shown, "mmx_store_save"));
    return result == 0 || mmx_fail_with(-result);
}

struct loader {
    int descriptor;
    size_t file_bytes;
    int error; /* of the call that failed */
    uint32_t crc;
    struct mmx_store_books *store;
};

static enum mmx_store_refusal unreadable(struct loader *loader, long result) {
    loader->error = (int)-result;
    return MMX_STORE_UNREADABLE;
}

static enum mmx_store_refusal read_header(struct loader *loader, struct header *header) {
    long got = mmx_durable_read(loader->descriptor, header, sizeof *header);
    if (got < 0) return unreadable(loader, got);
    if (memcmp(header->magic, MAGIC, mmx_min((size_t)got, sizeof header->magic)) != 0)
        return MMX_STORE_FOREIGN;
    if ((size_t)got < sizeof *header) return MMX_STORE_CUT;
    /* Every version keeps these three in their places. */
    uint32_t crc = crc_of(header);
    if (header->header_crc != crc)
        return header->header_crc == __builtin_bswap32(crc) ? MMX_STORE_OTHER_BYTE_ORDER
                                                            : MMX_STORE_CORRUPT_HEADER;
    if (header->version != FORMAT_VERSION) return MMX_STORE_OTHER_VERSION;
    for (size_t i = 0; i < MMX_COUNT(header->zeros); i++)
        if (header->zeros[i]) return MMX_STORE_INCONSISTENT;
    if (header->heap_bytes < sizeof *header || header->heap_bytes > MMX_STORE_MAX_BYTES ||
        header->heap_bytes % MMX_GRAIN_BYTES)
        return MMX_STORE_INCONSISTENT;
    size_t file_bytes = mmx_store_file_bytes(header->heap_bytes / MMX_GRAIN_BYTES);
    if (loader->file_bytes == file_bytes) return MMX_STORE_ACCEPTED;
    return loader->file_bytes < file_bytes ? MMX_STORE_CUT : MMX_STORE_TOO_LONG;
}

static enum mmx_store_refusal read_part(struct loader *loader, void *start, size_t size) {
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        size_t piece = mmx_min(size - done, PIECE_BYTES);
        long got = mmx_durable_read(loader->descriptor, (char *)start + done, piece);
        if (got < 0) return unreadable(loader, got);
        if ((size_t)got < piece) return MMX_STORE_CUT;
        loader->crc = mmx_crc32c(loader->crc, (char *)start + done, piece);
    }
    return MMX_STORE_ACCEPTED;
}

/* Counts the blocks. False unless every used grain belongs to one, between header and top. */
static bool take_stock(struct mmx_store_books *store) {
    size_t rows = mmx_chart_rows(store->top), blocks = 0, used_grains = 0;
    uint64_t faults = store->chart[0].used & mmx_bit_range(0, MMX_FIRST_GRAIN - 1), before = 0;
    for (size_t i = 0; i < rows; i++) {
        struct mmx_chart_row row = store->chart[i];
        uint64_t follows_used = row.used << 1 | before >> (MMX_ROW_GRAINS - 1);
        faults |= (row.firsts & ~row.used) | (row.used & ~follows_used & ~row.firsts);
        blocks += mmx_count_bits(row.firsts);
        used_grains += row.used == UINT64_MAX ? MMX_ROW_GRAINS : mmx_count_bits(row.used);
        before = row.used;
    }
    store->blocks = blocks;
    store->used_grains = used_grains;
    return !faults && mmx_store_end(store) == store->top;
}

static enum mmx_store_refusal load(struct loader *loader, const struct mmx_store_options *options) {
    struct header header;
    enum mmx_store_refusal refusal = read_header(loader, &header);
    if (refusal) return refusal;
    if (header.tag != (options ? options->tag : 0)) return MMX_STORE_OTHER_TAG;
    size_t top = header.heap_bytes / MMX_GRAIN_BYTES;
    struct mmx_store_books *store = loader->store = mmx_store_new(options, top);
    if (!store) return MMX_STORE_NO_MEMORY;
    if ((refusal = read_part(loader, store->shown.start_ + sizeof header,
                             header.heap_bytes - sizeof header)) ||
        (refusal = read_part(loader, store->chart, mmx_chart_rows(top) * sizeof *store->chart)))
        return refusal;
    if (loader->crc != header.contents_crc) return MMX_STORE_CORRUPT_CONTENTS;
    store->top = top;
    store->root = header.root;
    bool is_sound = take_stock(store) && (!store->root || mmx_store_is_block(store, store->root));
    return is_sound ? MMX_STORE_ACCEPTED : MMX_STORE_INCONSISTENT;
}

static int errno_for(enum mmx_store_refusal refusal) {
    if (refusal == MMX_STORE_NO_MEMORY) return ENOMEM;
    return refusal < MMX_STORE_CUT ? EINVAL : EBADMSG;
}

struct mmx_store *mmx_store_open(const char *path, const struct mmx_store_options *options,
                                 enum mmx_store_refusal *refusal) {
    struct loader loader = {0};
    enum mmx_store_refusal outcome;
    loader.descriptor = mmx_durable_open(path, &loader.file_bytes);
    if (loader.descriptor >= 0) {
        outcome = load(&loader, options);
        mmx_file_close(loader.descriptor);
    } else {
        outcome = loader.descriptor == -MMX_NOT_A_FILE ? MMX_STORE_NOT_A_FILE
                                                       : unreadable(&loader, loader.descriptor);
    }
    if (refusal) *refusal = outcome;
    if (!outcome) return mmx_store_publish(loader.store, options);
    if (loader.store) mmx_store_delete(loader.store);
    return mmx_fail_with(loader.error ? loader.error : errno_for(outcome));
}

const char *mmx_store_explain(enum mmx_store_refusal refusal) {
    static const char phrases[][64] = {
        [MMX_STORE_ACCEPTED] = "the store was opened",
        [MMX_STORE_UNREADABLE] = "the file cannot be read",
        [MMX_STORE_NO_MEMORY] = "there is no memory for the store",
        [MMX_STORE_NOT_A_FILE] = "it is not a regular file",
        [MMX_STORE_FOREIGN] = "the file is not a store",
        [MMX_STORE_OTHER_BYTE_ORDER] = "the store is from a machine of the other byte order",
        [MMX_STORE_OTHER_VERSION] = "the store has a version that this libmmx cannot read",
        [MMX_STORE_OTHER_TAG] = "the store has another tag than the program expects",
        [MMX_STORE_CUT] = "the file is cut short",
        [MMX_STORE_TOO_LONG] = "the file goes on after the store's end",
        [MMX_STORE_CORRUPT_HEADER] = "the header does not match its checksum",
        [MMX_STORE_CORRUPT_CONTENTS] = "the contents do not match their checksum",
        [MMX_STORE_INCONSISTENT] = "the checksums match, but the store breaks its format",
    };
    return (size_t)refusal < MMX_COUNT(phrases) ? phrases[refusal] : "an unknown refusal";
}
