/* A libFuzzer target for the loader of stores. The first byte says what is mended in the rest,
 * since chance finds no checksum. What opens is then used as a program would use it, links and all.
 */
#include "api/store/crc32c.h"
#include <mmx/store.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEND_CHECKSUMS = 1, MEND_HEADER = 2, HEADER_BYTES = 64, STEPS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void require(bool claim) {
    if (!claim) abort();
}

/* Returns the size at which the file fits its header. */
static size_t mend_header(uint8_t *file, size_t size) {
    uint64_t grains = (size - 16) / 16;
    while (16 * (grains + (grains + 63) / 64) > size) grains--;
    memcpy(file, "\x89MMXSTOR\1\0\0", 12);
    memcpy(file + 16, &(uint64_t){16 * grains}, 8);
    memset(file + 26, 0, 34);
    return 16 * (grains + (grains + 63) / 64);
}

static void mend_checksums(uint8_t *file, size_t size) {
    memcpy(file + 12, &(uint32_t){mmx_crc32c(0, file + HEADER_BYTES, size - HEADER_BYTES)}, 4);
    memcpy(file + 60, &(uint32_t){mmx_crc32c(0, file, 60)}, 4);
}

static void check_books(const struct mmx_store *store) {
    struct mmx_store_stats stats = mmx_store_stats(store);
    for (uint64_t link = 0; link < stats.file_bytes;) {
        size_t size = mmx_store_size(store, link);
        require(!size || (link >= HEADER_BYTES && mmx_store_at(store, link, size)));
        stats.objects -= size != 0;
        stats.used_bytes -= size;
        link += size ? size : 16;
    }
    require(!stats.objects && !stats.used_bytes);
    require(!mmx_store_root(store) || mmx_store_size(store, mmx_store_root(store)));
}

/* The file's own bytes choose the steps. */
static void use(struct mmx_store *store, const uint8_t *file, size_t size) {
    check_books(store);
    for (size_t step = 0; step < STEPS && HEADER_BYTES + 4 * step + 4 <= size; step++) {
        const uint8_t *choice = file + HEADER_BYTES + 4 * step;
        uint64_t link = (uint64_t)choice[1] * 16;
        size_t bytes = (size_t)choice[2] << choice[3] % 6;
        uint64_t *words = mmx_store_at(store, link, 8 + bytes);
        if (choice[0] % 8 == 0 && words) link = *words;
        if (choice[0] % 8 == 1 && words) memset(words, choice[3], 8 + bytes);
        if (choice[0] % 8 <= 3) mmx_store_free(store, link);
        if (choice[0] % 8 == 4) require(mmx_store_alloc(store, bytes));
        if (choice[0] % 8 == 5) mmx_store_realloc(store, link, bytes);
        if (choice[0] % 8 == 6) mmx_store_set_root(store, link);
        if (choice[0] % 8 == 7) mmx_store_trim(store);
    }
    check_books(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static int descriptor;
    static char path[32];
    if (!descriptor) {
        descriptor = memfd_create("store", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    if (!size--) return 0;
    uint8_t *file = memcpy(malloc(size + 1), input + 1, size);
    if (input[0] & MEND_HEADER && size >= HEADER_BYTES + 16) size = mend_header(file, size);
    if (input[0] & MEND_CHECKSUMS && size >= HEADER_BYTES) mend_checksums(file, size);
    require(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, file, size, 0) == (ssize_t)size);

    struct mmx_store_options options = {0};
    if (size >= HEADER_BYTES) memcpy(&options.tag, file + 32, sizeof options.tag);
    enum mmx_store_refusal refusal;
    struct mmx_store *store = mmx_store_open(path, &options, &refusal);
    require(!store == (refusal != MMX_STORE_ACCEPTED));
    if (store) use(store, file, size);
    mmx_store_destroy(store);
    free(file);
    return 0;
}
