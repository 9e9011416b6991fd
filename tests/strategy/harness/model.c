#include "strategy/harness/model.h"
#include "base/bits.h"
#include "base/settings.h"
#include "space/arenas.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/invariants.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/require.h"
#include "strategy/harness/workers.h"
#include "strategy/totals.h"
#include <errno.h>

/* Beyond its dense part, a block gets a word every stride and one at its end, to save faults. */
#define DENSE_BYTES (320 * MMX_KIB)
#define STRIDE_BYTES (508 * MMX_KIB)
#define WORD_BYTES sizeof(uint64_t)
enum { UNTOUCHED_ERRNO = EDOM };

size_t model_refusals;

static struct live_block blocks[MODEL_SLOTS];
static uint64_t keys[MODEL_SLOTS]; /* each block's contents follow from its key */
static uint64_t latest_key;
static size_t earlier_failures; /* the kernel's, before this operation */

static size_t next_offset(size_t offset, size_t usable) {
    if (offset < DENSE_BYTES || offset + WORD_BYTES >= usable) return offset + WORD_BYTES;
    return mmx_min(offset + STRIDE_BYTES, mmx_round_down(usable - 1, WORD_BYTES));
}

static void fill(size_t slot) {
    struct live_block block = blocks[slot];
    uint64_t key = keys[slot] = latest_key += 0x9e3779b97f4a7c15;
    for (size_t offset = 0; offset < block.usable; offset = next_offset(offset, block.usable)) {
        uint64_t word = key + offset;
        if (offset + WORD_BYTES <= block.usable)
            *(uint64_t *)(block.start + offset) = word;
        else
            memcpy(block.start + offset, &word, block.usable - offset);
    }
}

/* That `start` has what was put in the slot's block, as far as `size` bytes. */
static void verify(size_t slot, const char *start, size_t size) {
    size_t usable = blocks[slot].usable;
    size = mmx_min(size, usable);
    for (size_t offset = 0; offset < size; offset = next_offset(offset, usable)) {
        uint64_t word = keys[slot] + offset;
        if (offset + WORD_BYTES <= size)
            require_equal(*(const uint64_t *)(start + offset), word);
        else
            require(memcmp(start + offset, &word, size - offset) == 0);
    }
}

static void verify_whole(size_t slot) {
    verify(slot, blocks[slot].start, SIZE_MAX);
    require_equal(heap_usable_size(blocks[slot].start), blocks[slot].usable);
}

static bool may_lack_memory(void) {
    return mmx_settings.limit_bytes != MMX_NEVER || kernel.failures > earlier_failures;
}

static void note_refusal(void) {
    require_equal(errno, ENOMEM);
    require(may_lack_memory());
    model_refusals++;
}

static void adopt(size_t slot, char *start, size_t size, size_t align) {
    if (!start) return note_refusal();
    require_equal(errno, UNTOUCHED_ERRNO);
    require(mmx_is_aligned(start, mmx_max(align, mmx_settings.align_bytes)));
    blocks[slot] = (struct live_block){start, size, heap_usable_size(start), false};
    require(blocks[slot].usable >= size);
    fill(slot);
}

static void release(size_t slot) {
    verify_whole(slot);
    heap_free(blocks[slot].start);
    require_equal(errno, UNTOUCHED_ERRNO);
    blocks[slot] = (struct live_block){0};
}

static void allocate_zeroed(size_t slot, size_t size) {
    char *start = heap_calloc(1, size);
    require(!start || is_all(0, start, size));
    adopt(slot, start, size, 1);
}

static void reallocate(size_t slot, size_t size) {
    verify_whole(slot);
    char *start = heap_realloc(blocks[slot].start, size);
    if (blocks[slot].start && !size) {
        require(!start);
        blocks[slot] = (struct live_block){0};
        return;
    }
    struct live_block old = blocks[slot];
    require(start || !old.start || size > old.usable); /* shrinking never fails */
    if (start) verify(slot, start, size);
    adopt(slot, start, size, 1);
    if (start) blocks[slot].may_be_unshrunk = start == old.start && may_lack_memory();
}

void model_apply(struct operation operation) {
    size_t slot = operation.slot, size = operation.size;
    size_t requested = blocks[slot].requested;
    errno = UNTOUCHED_ERRNO;
    if (operation.kind <= OPERATION_ALIGNED) release(slot);
    earlier_failures = kernel.failures;
    switch (operation.kind) {
    case OPERATION_MALLOC:
        return adopt(slot, heap_malloc(size), size, 1);
    case OPERATION_CALLOC:
        return allocate_zeroed(slot, size);
    case OPERATION_ALIGNED:
        return adopt(slot, heap_aligned_alloc(operation.align, size), size, operation.align);
    case OPERATION_REALLOC:
        return reallocate(slot, size);
    case OPERATION_GROW:
        return reallocate(slot, requested + size);
    case OPERATION_SHRINK:
        return reallocate(slot, requested > size ? requested - size : 1);
    case OPERATION_FREE:
        return release(slot);
    case OPERATION_TRIM:
        heap_trim(0);
        return;
    default:
        kernel.now_ms += size;
    }
}

void model_check(void) {
    invariants_check(blocks, MODEL_SLOTS);
}

void model_clear(void) {
    for (size_t i = 0; i < WORKERS; i++) worker_stop(i);
    model_check();
    for (size_t slot = 0; slot < MODEL_SLOTS; slot++)
        if (blocks[slot].start) model_apply((struct operation){OPERATION_FREE, .slot = slot});
    heap_trim(0);
    model_check();
    struct mmx_usage usage = mmx_usage_read();
    require_equal(usage.metadata_bytes, mmx_space_metadata_bytes());
    /* A kernel that fails may not have taken idle pages. */
    require_equal(usage.free_bytes, kernel.failures ? usage.cached_bytes : 0);
}
