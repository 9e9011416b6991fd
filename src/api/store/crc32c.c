/* Polynomials are bit-reversed: x^0 is the highest bit. */
#include "api/store/crc32c.h"
#include "base/compiler.h"
#include <stdbool.h>

#define POLYNOMIAL 0x82f63b78U
#define ONE 0x80000000U

static uint32_t times_x(uint32_t value) {
    return value >> 1 ^ (-(value & 1) & POLYNOMIAL);
}

uint32_t mmx_crc32c_portably(uint32_t crc, const void *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < MMX_COUNT(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = times_x(table[byte]);
    }
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ ((const unsigned char *)bytes)[i]) & 0xff];
    return ~crc;
}

/* Assembly, because the intrinsics would need another target for each function that has them. */
#if defined(__x86_64__)
#include <cpuid.h>

static bool detect_instruction(void) {
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    return ecx & bit_SSE4_2;
}

MMX_INLINE uint64_t add_word(uint64_t state, uint64_t word) {
    __asm__("crc32q %1, %0" : "+r"(state) : "rm"(word));
    return state;
}

#elif defined(__AARCH64EL__)
#include <sys/auxv.h>

static bool detect_instruction(void) {
    return getauxval(AT_HWCAP) & HWCAP_CRC32;
}

MMX_INLINE uint64_t add_word(uint64_t state, uint64_t word) {
    __asm__(".arch_extension crc\ncrc32cx %w0, %w0, %1" : "+r"(state) : "r"(word));
    return state;
}

#else
#define HAS_NO_INSTRUCTION
#endif

#ifdef HAS_NO_INSTRUCTION
uint32_t mmx_crc32c(uint32_t crc, const void *bytes, size_t size) {
    return mmx_crc32c_portably(crc, bytes, size);
}
#else

/* The instruction takes three cycles, and up to three start in each, so stripes run side by side.
 */
enum { STRIPES = 8, STRIPED_MIN_BYTES = 8192 };

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

/* Asking costs tens of microseconds in a virtual machine. */
static bool has_instruction(void) {
    static enum { UNKNOWN, ABSENT, PRESENT } answer;
    if (mmx_peek(answer) == UNKNOWN) mmx_poke(answer, detect_instruction() ? PRESENT : ABSENT);
    return mmx_peek(answer) == PRESENT;
}

static uint32_t multiply(uint32_t one, uint32_t other) {
    uint32_t product = 0;
    for (; one; one <<= 1, other = times_x(other)) product ^= -(one >> 31) & other;
    return product;
}

/* What a state is multiplied by as it passes so many words of zeros. */
static uint32_t shift_over(size_t words) {
    uint32_t power = ONE;
    for (uint32_t square = (uint32_t)add_word(ONE, 0); words; words /= 2) {
        if (words % 2) power = multiply(power, square);
        square = multiply(square, square);
    }
    return power;
}

static uint32_t add_stripes(uint32_t state, const any_word *words, size_t words_each) {
    uint64_t states[STRIPES] = {state};
    for (const any_word *at = words; at < words + words_each; at++) {
#pragma GCC unroll 8
        for (size_t stripe = 0; stripe < STRIPES; stripe++)
            states[stripe] = add_word(states[stripe], at[stripe * words_each]);
    }
    uint32_t shift = shift_over(words_each), sum = 0;
#pragma GCC unroll 8
    for (size_t stripe = 0; stripe < STRIPES; stripe++)
        sum = multiply(sum, shift) ^ (uint32_t)states[stripe];
    return sum;
}

uint32_t mmx_crc32c(uint32_t crc, const void *bytes, size_t size) {
    if (!has_instruction()) return mmx_crc32c_portably(crc, bytes, size);
    const any_word *at = bytes, *end = at + size / sizeof *at;
    uint32_t state = ~crc;
    if (size >= STRIPED_MIN_BYTES) {
        /* An odd number of cache lines each, so that the stripes fall in different sets. */
        size_t words_each = ((size / STRIPES / 64 - 1) | 1) * 64 / sizeof *at;
        state = add_stripes(state, at, words_each);
        at += STRIPES * words_each;
    }
    for (; at < end; at++) state = (uint32_t)add_word(state, *at);
    for (size_t i = 0; i < size % sizeof *at; i++) {
        state ^= ((const unsigned char *)end)[i];
        for (int bit = 0; bit < 8; bit++) state = times_x(state);
    }
    return ~state;
}
#endif
