#include "base/spelling.h"
#include "base/bits.h"

enum { WORD_LENGTH_MAX = 24, MILLION = 1000000 };

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static struct mmx_span without_spaces(const char *start, const char *end) {
    while (start < end && is_space(*start)) start++;
    while (start < end && is_space(end[-1])) end--;
    return (struct mmx_span){start, (size_t)(end - start)};
}

struct mmx_span mmx_spelling_trim(struct mmx_span typed) {
    typed = without_spaces(typed.start, typed.start + typed.length);
    if (typed.length < 2) return typed;
    const char *last = typed.start + typed.length - 1;
    bool quoted = (*last == '"' || *last == '\'') && *typed.start == *last;
    return quoted ? without_spaces(typed.start + 1, last) : typed;
}

static int folded(char c) {
    if (c == '-' || c == ' ') return '_';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t common_prefix_length(struct mmx_span a, struct mmx_span b) {
    size_t length = 0;
    while (length < a.length && length < b.length &&
           folded(a.start[length]) == folded(b.start[length]))
        length++;
    return length;
}

/* A place in a vocabulary. Past the end, the spelling is empty. */
struct word {
    struct mmx_span spelling;
    int meaning;
};

static struct word word_at(const char *start, int meaning) {
    size_t length = 0;
    while (start[length] && start[length] != ' ' && start[length] != '|') length++;
    return (struct word){{start, length}, meaning};
}

static struct word word_after(struct word word) {
    const char *end = word.spelling.start + word.spelling.length;
    return word_at(*end ? end + 1 : end, word.meaning + (*end == ' '));
}

int mmx_spelling_find(struct mmx_span typed, const char *vocabulary) {
    for (struct word word = word_at(vocabulary, 0); word.spelling.length; word = word_after(word))
        if (word.spelling.length == typed.length &&
            common_prefix_length(typed, word.spelling) == typed.length)
            return word.meaning;
    return MMX_NO_MEANING;
}

struct mmx_span mmx_spelling_of(int meaning, const char *vocabulary) {
    struct word word = word_at(vocabulary, 0);
    while (word.meaning < meaning) word = word_after(word);
    return word.spelling;
}

/* The fewest letters to add, drop, change or swap with a neighbour. */
static size_t count_typos(struct mmx_span typed, struct mmx_span word) {
    unsigned char rows[3][WORD_LENGTH_MAX + 1]; /* row i of the usual table is rows[i % 3] */
    if (typed.length > WORD_LENGTH_MAX || word.length > WORD_LENGTH_MAX) return SIZE_MAX;
    for (size_t i = 0; i <= typed.length; i++) {
        for (size_t j = 0; j <= word.length; j++) {
            size_t cost = i + j;
            if (i && j) {
                int letter = folded(typed.start[i - 1]);
                int wanted = folded(word.start[j - 1]);
                cost = mmx_min(rows[(i - 1) % 3][j], rows[i % 3][j - 1]) + 1;
                cost = mmx_min(cost, rows[(i - 1) % 3][j - 1] + (size_t)(letter != wanted));
                if (i > 1 && j > 1 && letter == folded(word.start[j - 2]) &&
                    wanted == folded(typed.start[i - 2]))
                    cost = mmx_min(cost, rows[(i - 2) % 3][j - 2] + (size_t)1);
            }
            rows[i % 3][j] = (unsigned char)cost;
        }
    }
    return rows[typed.length % 3][word.length];
}

struct mmx_span mmx_spelling_nearest(struct mmx_span typed, const char *vocabulary) {
    enum { ABBREVIATION_MIN = 3, ABBREVIATION_TYPOS = 2 };
    struct mmx_span nearest = {vocabulary, 0};
    size_t fewest = SIZE_MAX;
    for (struct word word = word_at(vocabulary, 0); word.spelling.length; word = word_after(word)) {
        size_t typos = count_typos(typed, word.spelling);
        size_t shorter = mmx_min(typed.length, word.spelling.length);
        bool abbreviated =
            shorter >= ABBREVIATION_MIN && common_prefix_length(typed, word.spelling) == shorter;
        if (abbreviated) typos = mmx_min(typos, ABBREVIATION_TYPOS);
        if (typos < fewest && (abbreviated || typos <= (word.spelling.length + 1) / 3)) {
            fewest = typos;
            nearest = word.spelling;
        }
    }
    return nearest;
}

static size_t saturating_multiply_add(size_t value, size_t factor, size_t addend) {
    size_t result;
    if (__builtin_mul_overflow(value, factor, &result) ||
        __builtin_add_overflow(result, addend, &result))
        return SIZE_MAX;
    return result;
}

bool mmx_quantity_split(struct mmx_span typed, struct mmx_quantity *quantity) {
    const char *at = typed.start;
    const char *end = at + typed.length;
    *quantity = (struct mmx_quantity){0};
    for (; at < end && is_digit(*at); at++)
        quantity->whole = saturating_multiply_add(quantity->whole, 10, (size_t)(*at - '0'));
    if (end - at >= 2 && *at == '.' && is_digit(at[1])) {
        quantity->has_point = true;
        size_t weight = MILLION;
        for (at++; at < end && is_digit(*at); at++) {
            weight /= 10;
            quantity->millionths += weight * (size_t)(*at - '0');
        }
    }
    quantity->unit = without_spaces(at, end);
    return at > typed.start;
}

size_t mmx_quantity_scale(const struct mmx_quantity *quantity, size_t scale) {
    return saturating_multiply_add(quantity->whole, scale, quantity->millionths * scale / MILLION);
}

size_t mmx_read_hex(const char **at) {
    size_t number = 0;
    for (char c; (c = *(*at)++), (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');)
        number = number * 16 + (size_t)(c <= '9' ? c - '0' : c - 'a' + 10);
    return number;
}
