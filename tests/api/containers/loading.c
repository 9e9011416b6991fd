/* The format is spelt out here from docs/store.md, apart from the library's own code. */
#include "all.h"
#include <stdio.h>

enum { TAG = 0x706f6873, HEAP_BYTES = 144, FILE_BYTES = HEAP_BYTES + 16 };
enum { AT_VERSION = 8, AT_CONTENTS_CRC = 12, AT_HEAP_BYTES = 16, AT_ROOT = 24, AT_TAG = 32 };
enum { AT_ZEROS = 40, AT_HEADER_CRC = 60, AT_USED = HEAP_BYTES, AT_FIRSTS = HEAP_BYTES + 8 };

static const struct mmx_store_options options = {.tag = TAG};
static unsigned char file[FILE_BYTES + 1];

static uint32_t crc32c(const unsigned char *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * size; i++)
        crc = crc >> 1 ^ ((crc ^ bytes[i / 8] >> i % 8) & 1 ? 0x82f63b78 : 0);
    return ~crc;
}

static void put(size_t offset, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) file[offset + i] = (unsigned char)(value >> 8 * i);
}

static void seal(void) {
    put(AT_CONTENTS_CRC, 4, crc32c(file + 64, FILE_BYTES - 64));
    put(AT_HEADER_CRC, 4, crc32c(file, AT_HEADER_CRC));
}

/* A root of two grains that links to a string of one, with two free grains between. */
static void forge(void) {
    memset(file, 0, sizeof file);
    memcpy(file, "\x89MMXSTOR", 9);
    put(AT_VERSION, 4, 1);
    put(AT_HEAP_BYTES, 8, HEAP_BYTES);
    put(AT_ROOT, 8, 64);
    put(AT_TAG, 8, TAG);
    put(64, 8, 128);
    memcpy(file + 128, "version one", 12);
    put(AT_USED, 8, 0x130);
    put(AT_FIRSTS, 8, 0x110);
    seal();
}

static enum mmx_store_refusal refusal_of(size_t size) {
    enum mmx_store_refusal refusal;
    struct mmx_store *store = mmx_store_open(file_holding(file, size), &options, &refusal);
    REQUIRE(!store == (refusal != MMX_STORE_ACCEPTED));
    REQUIRE(store || errno == (refusal < MMX_STORE_CUT ? EINVAL : EBADMSG));
    mmx_store_destroy(store);
    return refusal;
}

/* version_1.store was saved by the first release. Every later one must open it. */
START_TEST(opens_a_file_of_version_1) {
    char path[4096];
    snprintf(path, sizeof path, "%s/containers/version_1.store", getenv("srcdir"));
    struct mmx_store *store = mmx_store_open(path, &options, NULL);
    ck_assert_ptr_nonnull(store);
    uint64_t *root = mmx_store_at(store, mmx_store_root(store), 32);
    ck_assert_str_eq(mmx_store_at(store, *root, 12), "version one");
    ck_assert_uint_eq(mmx_store_alloc(store, 32), 96);
}

START_TEST(saves_what_the_format_says_and_nothing_that_was_freed) {
    struct mmx_store *store = mmx_store_create(&options);
    uint64_t root = mmx_store_alloc(store, 32), secret = mmx_store_alloc(store, 32);
    uint64_t text = mmx_store_alloc(store, 12), last = mmx_store_alloc(store, 5000);
    *(uint64_t *)mmx_store_at(store, root, 8) = text;
    memcpy(mmx_store_at(store, text, 12), "version one", 12);
    memset(mmx_store_at(store, secret, 32), 's', 32);
    REQUIRE(mmx_store_set_root(store, root));
    REQUIRE(mmx_store_free(store, secret) && mmx_store_free(store, last));
    size_t size;
    unsigned char *saved = saved_bytes(store, &size);
    forge();
    ck_assert_uint_eq(size, FILE_BYTES);
    ck_assert_mem_eq(saved, file, FILE_BYTES);
}

START_TEST(a_large_file_is_summed_to_its_end) {
    struct mmx_store *store = mmx_store_create(NULL);
    size_t size = 3 * MIB + 48;
    uint64_t link = mmx_store_alloc(store, size);
    unsigned char *bytes = mmx_store_at(store, link, size);
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(i % 251);
    bytes = saved_bytes(store, &size);
    ck_assert_uint_eq(*(uint32_t *)(bytes + AT_CONTENTS_CRC), crc32c(bytes + 64, size - 64));
    ck_assert_ptr_nonnull(mmx_store_open(file_holding(bytes, size), NULL, NULL));
    for (size_t at = 64; at < size; at += size / 20) {
        bytes[at] ^= 1;
        FAILS_WITH(EBADMSG, mmx_store_open(file_holding(bytes, size), NULL, NULL));
        bytes[at] ^= 1;
    }
}

START_TEST(refuses_every_cut_and_every_flipped_bit) {
    forge();
    for (size_t size = 0; size < FILE_BYTES; size++) REQUIRE(refusal_of(size) == MMX_STORE_CUT);
    REQUIRE(refusal_of(FILE_BYTES) == MMX_STORE_ACCEPTED);
    REQUIRE(refusal_of(FILE_BYTES + 1) == MMX_STORE_TOO_LONG);
    for (size_t bit = 0; bit < 8 * (size_t)FILE_BYTES; bit++) {
        file[bit / 8] ^= 1 << bit % 8;
        REQUIRE(refusal_of(FILE_BYTES) == (bit / 8 < 8    ? MMX_STORE_FOREIGN
                                           : bit / 8 < 64 ? MMX_STORE_CORRUPT_HEADER
                                                          : MMX_STORE_CORRUPT_CONTENTS));
        file[bit / 8] ^= 1 << bit % 8;
    }
}

START_TEST(trusts_nothing_that_has_the_right_checksums) {
    static const struct {
        size_t offset;
        uint64_t value;
        enum mmx_store_refusal refusal;
    } lies[] = {
        {AT_VERSION, 0, MMX_STORE_OTHER_VERSION},
        {AT_VERSION, 2, MMX_STORE_OTHER_VERSION},
        {AT_TAG, 0, MMX_STORE_OTHER_TAG},
        {AT_HEAP_BYTES, 1ULL << 46, MMX_STORE_CUT},
        {AT_HEAP_BYTES, 128, MMX_STORE_TOO_LONG},
        {AT_HEAP_BYTES, 0, MMX_STORE_INCONSISTENT},
        {AT_HEAP_BYTES, HEAP_BYTES + 1, MMX_STORE_INCONSISTENT},
        {AT_HEAP_BYTES, -16ULL, MMX_STORE_INCONSISTENT},
        {AT_ZEROS, 1, MMX_STORE_INCONSISTENT},
        {AT_ROOT, 80, MMX_STORE_INCONSISTENT},
        {AT_ROOT, 96, MMX_STORE_INCONSISTENT},
        {AT_ROOT, -16ULL, MMX_STORE_INCONSISTENT},
        {AT_USED, 0x138, MMX_STORE_INCONSISTENT},   /* in the header */
        {AT_USED, 0x330, MMX_STORE_INCONSISTENT},   /* past the end */
        {AT_USED, 0x1b0, MMX_STORE_INCONSISTENT},   /* in no block */
        {AT_FIRSTS, 0x150, MMX_STORE_INCONSISTENT}, /* a block of nothing */
        {AT_FIRSTS, 0x130, MMX_STORE_ACCEPTED},
    };
    for (size_t i = 0; i < COUNT(lies); i++) {
        forge();
        put(lies[i].offset, 8, lies[i].value);
        seal();
        ck_assert_msg(refusal_of(FILE_BYTES) == lies[i].refusal, "lie %zu", i);
    }
    put(AT_HEADER_CRC, 4, __builtin_bswap32(crc32c(file, AT_HEADER_CRC)));
    REQUIRE(refusal_of(FILE_BYTES) == MMX_STORE_OTHER_BYTE_ORDER);
}

START_TEST(names_the_cause) {
    enum mmx_store_refusal refusal;
    FAILS_WITH(ENOENT, mmx_store_open("no such file", NULL, &refusal));
    ck_assert_str_eq(mmx_store_explain(refusal), "the file cannot be read");
    FAILS_WITH(EINVAL, mmx_store_open(".", NULL, &refusal));
    ck_assert_str_eq(mmx_store_explain(refusal), "it is not a regular file");
    FAILS_WITH(EINVAL, mmx_store_open(file_holding("text", 4), NULL, &refusal));
    ck_assert_str_eq(mmx_store_explain(refusal), "the file is not a store");
    for (refusal = 0; refusal <= MMX_STORE_INCONSISTENT + 1; refusal++)
        REQUIRE(*mmx_store_explain(refusal));
}

void add_loading_tests(struct cases cases) {
    tcase_add_test(cases.anywhere, opens_a_file_of_version_1);
    tcase_add_test(cases.anywhere, saves_what_the_format_says_and_nothing_that_was_freed);
    tcase_add_test(cases.anywhere, trusts_nothing_that_has_the_right_checksums);
    tcase_add_test(cases.anywhere, names_the_cause);
    tcase_add_test(cases.heavy, refuses_every_cut_and_every_flipped_bit);
    tcase_add_test(cases.heavy, a_large_file_is_summed_to_its_end);
}
