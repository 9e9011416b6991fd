/* bits.h - rounding and bit counting. Every `align` is a power of two. */
#ifndef MMX_BITS_H
#define MMX_BITS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == 8, "libmmx needs a 64-bit address space");

static inline size_t mmx_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t mmx_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t mmx_clamp(size_t value, size_t low, size_t high) {
    return mmx_min(mmx_max(value, low), high);
}

static inline size_t mmx_round_down(size_t value, size_t align) {
    return value & -align;
}

static inline size_t mmx_round_up(size_t value, size_t align) {
    return (value + align - 1) & -align;
}

static inline char *mmx_align_down(const void *address, size_t align) {
    return (char *)address - ((uintptr_t)address & (align - 1));
}

static inline char *mmx_align_up(const void *address, size_t align) {
    return (char *)address + (-(uintptr_t)address & (align - 1));
}

static inline bool mmx_is_aligned(const void *address, size_t align) {
    return ((uintptr_t)address & (align - 1)) == 0;
}

static inline bool mmx_is_power_of_two(size_t value) {
    return value && !(value & (value - 1));
}

/* Neither takes zero. */
static inline unsigned mmx_lowest_bit(uint64_t word) {
    return (unsigned)__builtin_ctzll(word);
}

static inline unsigned mmx_highest_bit(uint64_t word) {
    return 63 ^ (unsigned)__builtin_clzll(word);
}

/* Baseline x86-64 has no instruction for this, and the builtin would be a library call. */
static inline unsigned mmx_count_bits(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (unsigned)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

/* Bits `first` to `last`, both included. */
static inline uint64_t mmx_bit_range(unsigned first, unsigned last) {
    return ((uint64_t)2 << last) - ((uint64_t)1 << first);
}

#endif
