#include "strategy/segregated/classes.h"

struct mmx_classes mmx_classes;

/* A relative step is taken of the power of two below, so that powers of two stay classes. */
static size_t step_after(size_t bytes) {
    size_t align = mmx_settings.align_bytes;
    struct mmx_step step = mmx_settings.step;
    if (step.bytes) return mmx_round_up(mmx_min(step.bytes, MMX_SMALL_MAX_LIMIT), align);
    size_t power = (size_t)1 << mmx_highest_bit(bytes | 1);
    return mmx_max(mmx_round_down(power * step.per_million / 1000000, align), align);
}

void mmx_classes_build(void) {
    size_t largest =
        mmx_round_up(mmx_max(mmx_settings.small_max_bytes, 1), mmx_settings.align_bytes);
    size_t class = 0;
    for (size_t bytes = 0, index = 0; bytes < largest; class ++) {
        bytes = mmx_min(bytes + step_after(bytes), largest);
        mmx_classes.at[class].block_bytes = (uint16_t)bytes;
        for (; index <= bytes / 8; index++)
            mmx_classes.at[index].tag_of_size = (uint16_t)mmx_class_tag(class);
    }
    mmx_classes.first_strict = class;
    for (size_t multiple = 1; multiple <= MMX_STRICT_CLASSES; multiple++)
        mmx_classes.at[class ++].block_bytes = (uint16_t)(multiple * MMX_STRICT_ALIGN);
    mmx_classes.count = class;
}
