/* profile.h - makes the sites readable for one report. */
#ifndef MMX_PROFILE_H
#define MMX_PROFILE_H
#include "base/stack/places.h"
#include "report/snapshot.h"

struct mmx_profile {
    size_t site_count, stack_count, frame_count;
    struct mmx_place *places; /* by frame number */
    size_t module_count;
    struct mmx_module *modules; /* only those that a frame lies in */
    struct mmx_text maps;       /* as in /proc */

    /* Room for the writers to work in. */
    struct mmx_keyed *keyed; /* an item for each frame, site or stack */
    size_t *row_bytes;       /* MMX_SIZE_ROWS_MAX */
    size_t mapped_bytes;
};

/* Covers every site that exists by now. False if there is no memory. */
bool mmx_profile_open(struct mmx_profile *profile);
void mmx_profile_close(struct mmx_profile *profile);

/* As mmx_site_after, but only over the sites that it covers. */
static inline const struct mmx_site *mmx_profile_site_after(const struct mmx_profile *profile,
                                                            const struct mmx_site *previous) {
    const struct mmx_site *site = mmx_site_after(previous);
    return site && site->listed.number < profile->site_count ? site : NULL;
}

#endif
