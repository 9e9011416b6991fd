#include "api/blocks.h"
#include "strategy/unrouted.h"

/* Blocks double up to the first, and then grow by a half up to the second. Above that they grow by
 * a quarter, since the kernel moves them without copying. */
#define DOUBLING_MAX_BYTES MMX_MIB
#define BY_HALF_MAX_BYTES (16 * MMX_MIB)
enum { RETREAT = 8 };

static void *branded(void *block, enum mmx_family family) {
    if (mmx_is_debugging() && block) mmx_debug_set_family(block, family);
    return block;
}

static void claim(void *block, enum mmx_family family, const char *call) {
    if (mmx_is_debugging() && block)
        mmx_debug_check_claim(block, (struct mmx_release_claim){call, family, MMX_ANY_SIZE, 0});
}

void *mmx_block_resize(void *block, size_t size, enum mmx_family family) {
    claim(block, family, "realloc");
    void *moved = mmx_unrouted(realloc(block, size));
    branded(moved ? moved : block, family);
    return moved;
}

void *mmx_block_zeroed(size_t size, enum mmx_family family) {
    return branded(mmx_unrouted(calloc(1, size)), family);
}

void mmx_block_free_slowly(void *block, enum mmx_family family, const char *call) {
    claim(block, family, call);
    free(block);
}

void *mmx_block_grow(void *block, size_t *capacity, size_t needed, size_t item_bytes,
                     enum mmx_family family) {
    size_t needed_bytes, bytes = *capacity * item_bytes;
    if (__builtin_mul_overflow(needed, item_bytes, &needed_bytes) || needed_bytes > PTRDIFF_MAX)
        return mmx_fail_with(ENOMEM);
    size_t step = *capacity >> ((bytes >= DOUBLING_MAX_BYTES) + (bytes >= BY_HALF_MAX_BYTES));
    int saved_errno = errno;
    for (size_t spare = mmx_max(*capacity + step, needed) - needed;; spare /= RETREAT) {
        void *moved = mmx_block_resize(block, needed_bytes + spare * item_bytes, family);
        if (moved) *capacity = needed + spare;
        if (moved || !spare) return moved;
        errno = saved_errno;
    }
}
