#include "stress/block.h"
#include "strategy/segregated/fast.h"
#include "stress/subject.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef uint64_t __attribute__((may_alias)) word;

void stress_fail(const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "FAILED: %s\n", line);
    abort();
}

/* Differs from word to word, so that a misplaced copy shows. Key 0 gives zeros. */
static word word_at(uint64_t key, size_t offset) {
    return key * (offset / sizeof(word) * 2 + 1);
}

static unsigned char byte_at(uint64_t key, size_t offset) {
    word whole = word_at(key, offset);
    return ((unsigned char *)&whole)[offset % sizeof whole];
}

static void check_contents(const struct block *block, size_t bytes, const char *when) {
    const unsigned char *start = block->start;
    uint64_t key = block->key;
    size_t at = 0;
    while (at + sizeof(word) <= bytes && *(const word *)(start + at) == word_at(key, at))
        at += sizeof(word);
    while (at < bytes && start[at] == byte_at(key, at)) at++;
    if (at < bytes)
        stress_fail("%s, byte %zu of %zu at %p is %#x, not %#x", when, at, block->size,
                    (void *)start, start[at], byte_at(key, at));
}

void block_check(const struct block *block) {
    check_contents(block, block->filled, "while live");
}

static void fill(struct random *random, struct block *block) {
    unsigned char *start = block->start;
    size_t bytes = random_next(random) % 4 ? block->size : subject_usable_size(start);
    if (bytes < block->size) stress_fail("only %zu of %zu bytes are usable", bytes, block->size);
    /* Live data may look like the mark of a freed block. */
    uint64_t key = random_next(random) % 512 ? random_next(random) : MMX_FREE_MARK;
    size_t at = 0;
    for (; at + sizeof(word) <= bytes; at += sizeof(word)) *(word *)(start + at) = word_at(key, at);
    for (; at < bytes; at++) start[at] = byte_at(key, at);
    block->filled = bytes;
    block->key = key;
}

static size_t default_align(void) {
    const char *setting = getenv("MMX_ALIGN");
    return setting ? strtoul(setting, NULL, 10) : 16;
}

static bool is_granted(const void *start, size_t size, size_t align) {
    if (!start && !getenv("MMX_LIMIT")) stress_fail("%zu bytes were refused", size);
    if (!mmx_is_aligned(start, align)) stress_fail("%p is not aligned to %zu", start, align);
    return start;
}

struct block block_make(struct random *random, size_t size) {
    struct block block = {.size = size};
    uint64_t kind = random_next(random) % 16, choice = random_next(random);
    size_t align = default_align();
    if (kind == 0) {
        align <<= random_between(random, 0, random_next(random) % 64 ? 8 : 18);
        block.start = subject_allocate_aligned(size, align, choice);
    } else {
        block.start = kind == 1 ? subject_allocate_zeroed(size) : subject_allocate(size, choice);
    }
    if (!is_granted(block.start, size, align)) return (struct block){0};
    if (kind == 1) check_contents(&block, size, "from calloc");
    fill(random, &block);
    return block;
}

void block_resize(struct random *random, struct block *block, size_t size) {
    block_check(block);
    void *moved = subject_resize(block->start, size, random_next(random));
    if (!is_granted(moved, size, default_align())) return;
    block->start = moved;
    block->size = size;
    check_contents(block, mmx_min(block->filled, size), "after realloc");
    fill(random, block);
}

void block_free(struct random *random, struct block *block) {
    block_check(block);
    subject_free(block->start, block->size, random_next(random));
    *block = (struct block){0};
}
