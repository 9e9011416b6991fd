#include "report/profile/profile.h"
#include "base/bits.h"
#include "base/private_memory.h"

static void *cut(char **memory, size_t bytes) {
    *memory += bytes;
    return *memory - bytes;
}

/* In this order, since a site comes after its stack, and a stack after its frames. */
static bool make_room(struct mmx_profile *profile) {
    for (const struct mmx_site *site = NULL; (site = mmx_site_after(site));) profile->site_count++;
    for (const struct mmx_stack *stack = NULL; (stack = mmx_stack_after(stack));)
        profile->stack_count++;
    for (const struct mmx_frame *frame = NULL; (frame = mmx_frame_after(frame));)
        profile->frame_count++;

    size_t row_bytes = MMX_SIZE_ROWS_MAX * sizeof *profile->row_bytes;
    size_t keyed_bytes =
        mmx_max(profile->frame_count, mmx_max(profile->site_count, profile->stack_count)) *
        sizeof *profile->keyed;
    size_t place_bytes = profile->frame_count * sizeof *profile->places;
    size_t module_bytes = profile->frame_count * sizeof *profile->modules;
    profile->mapped_bytes = row_bytes + keyed_bytes + place_bytes + module_bytes;
    char *memory = mmx_private_memory(profile->mapped_bytes);
    if (!memory) return false;
    profile->row_bytes = cut(&memory, row_bytes);
    profile->keyed = cut(&memory, keyed_bytes);
    profile->places = cut(&memory, place_bytes);
    profile->modules = cut(&memory, module_bytes);
    return true;
}

MMX_COLD bool mmx_profile_open(struct mmx_profile *profile) {
    *profile = (struct mmx_profile){0};
    if (!make_room(profile)) return false;
    const struct mmx_frame *frame = NULL;
    for (size_t i = 0; i < profile->frame_count; i++) {
        frame = mmx_frame_after(frame);
        profile->places[i].address = frame->listed.entry.key;
    }
    profile->module_count = mmx_places_find(profile->places, profile->frame_count, profile->keyed,
                                            profile->modules, &profile->maps);
    return true;
}

void mmx_profile_close(struct mmx_profile *profile) {
    mmx_places_release(profile->modules, profile->module_count, &profile->maps);
    mmx_os_unmap(profile->row_bytes, profile->mapped_bytes);
}
