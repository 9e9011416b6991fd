/* types.h - the types of references, and the count of their blocks. Each thread keeps its own
 * tallies, so that making and freeing an object needs no atomic operation. */
#ifndef MMX_REF_TYPES_H
#define MMX_REF_TYPES_H
#include "base/compiler.h"
#include <mmx/ref.h>

enum { MMX_REF_TYPES_MAX = 1024 };
/* A tally joins its type's totals once it is this far from zero. */
enum { MMX_TALLY_MAX_BYTES = 64 * 1024 };

struct mmx_ref_type {
    void (*destructor)(void *object);
    struct mmx_account *account;
    uint32_t index;
    bool is_taken;           /* setting it acquires, and clearing it releases */
    ptrdiff_t bytes, blocks; /* atomic; without the tallies */
};

/* Only its thread writes it, except while the type is destroyed. Bytes include headers. */
struct mmx_tally {
    ptrdiff_t bytes, blocks;
    ptrdiff_t most_bytes, most_blocks;
};

struct mmx_ref_thread {
    struct mmx_tally *tallies; /* one for each type; NULL before first use and after exit */
    struct mmx_ref_backlog *backlog;
    unsigned depth; /* of destructors */
    bool has_exited;
};

extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_ref_thread mmx_ref_thread;
extern MMX_HIDDEN struct mmx_ref_type *mmx_ref_types;
extern MMX_HIDDEN struct mmx_ref_type *mmx_unnamed_ref_type; /* release, acquire */

static inline struct mmx_ref_type *mmx_ref_type_at(size_t index) {
    return mmx_peek(mmx_ref_types) + index;
}

/* The type that NULL stands for. NULL if there is no memory. */
struct mmx_ref_type *mmx_ref_type_make_unnamed(void);
/* Aborts in the name of `call` unless the type exists. */
void mmx_ref_type_check(const struct mmx_ref_type *type, const char *call);

/* Counts any change. */
void mmx_tally_slowly(size_t type_index, ptrdiff_t bytes, ptrdiff_t blocks);

/* These two count one block, or the first only its growth. False, with nothing counted, if the call
 * above must. */
MMX_INLINE bool mmx_tally_try_add(size_t type_index, size_t bytes, bool is_new) {
    if (mmx_unlikely(!mmx_ref_thread.tallies)) return false;
    struct mmx_tally *tally = &mmx_ref_thread.tallies[type_index];
    ptrdiff_t sum = tally->bytes + (ptrdiff_t)bytes, blocks = tally->blocks + is_new;
    if (sum > tally->most_bytes) {
        if (mmx_unlikely(sum > MMX_TALLY_MAX_BYTES)) return false;
        mmx_poke(tally->most_bytes, sum);
        mmx_poke(tally->most_blocks, blocks);
    }
    mmx_poke(tally->bytes, sum);
    mmx_poke(tally->blocks, blocks);
    return true;
}

MMX_INLINE bool mmx_tally_try_remove(size_t type_index, size_t bytes) {
    if (mmx_unlikely(!mmx_ref_thread.tallies)) return false;
    struct mmx_tally *tally = &mmx_ref_thread.tallies[type_index];
    ptrdiff_t sum = tally->bytes - (ptrdiff_t)bytes;
    if (mmx_unlikely(sum < -MMX_TALLY_MAX_BYTES)) return false;
    mmx_poke(tally->bytes, sum);
    mmx_bump(tally->blocks, -1);
    return true;
}

#endif
