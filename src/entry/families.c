#include "entry/families.h"
#include "api/region/routed_map.h"

static enum mmx_family family_of(bool is_array) {
    return is_array ? MMX_FAMILY_NEW_ARRAY : MMX_FAMILY_NEW;
}

void mmx_note_new(const void *block, bool is_array) {
    if (!mmx_is_routed(block)) mmx_debug_set_family(block, family_of(is_array));
}

void mmx_note_delete(const void *block, bool is_array, size_t size, size_t align) {
    if (mmx_is_routed(block)) return;
    mmx_debug_check_claim(block, (struct mmx_release_claim){is_array ? "delete[]" : "delete",
                                                            family_of(is_array), size, align});
}
