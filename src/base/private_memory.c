#include "base/private_memory.h"
#include "base/bits.h"

/* Larger than any buffer that a caller brings. */
#define MIN_OWN_BYTES (256 * MMX_KIB)
enum { GROWTH = 16 };

bool mmx_text_enlarge(struct mmx_text *text) {
    size_t capacity = mmx_max(text->capacity * GROWTH, MIN_OWN_BYTES);
    char *buffer = mmx_private_memory(capacity);
    if (!buffer) return false;
    mmx_text_discard(text);
    *text = mmx_text_in(buffer, capacity);
    return true;
}

void mmx_text_discard(struct mmx_text *text) {
    if (text->capacity >= MIN_OWN_BYTES) mmx_os_unmap(text->bytes, text->capacity);
}
