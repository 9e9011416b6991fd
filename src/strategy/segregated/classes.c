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

/* Sends requests above `above` bytes, and up to its size, to a class. */
static void enter(size_t class, size_t above) {
    for (size_t index = above / 8 + 1; index <= mmx_class_bytes(class) / 8; index++)
        mmx_poke(mmx_classes.tag_of_size[index], (uint16_t)mmx_class_tag(class));
}

void mmx_classes_build(void) {
    size_t largest =
        mmx_round_up(mmx_max(mmx_settings.small_max_bytes, 1), mmx_settings.align_bytes);
    size_t count = 0;
    for (size_t bytes = 0; bytes < largest; bytes = mmx_class_bytes(count++)) {
        mmx_classes.block_bytes[count] = (uint32_t)mmx_min(bytes + step_after(bytes), largest);
        enter(count, bytes);
    }
    mmx_classes.tag_of_size[0] = mmx_classes.tag_of_size[1];
    mmx_classes.first_medium = count;
    mmx_classes.small_max_bytes = largest;
    for (size_t bin = mmx_bin_of(largest); mmx_bin_floor(bin) < MMX_CLASS_MAX_BYTES; bin++)
        mmx_classes.block_bytes[count++] = (uint32_t)mmx_bin_floor(bin + 1);
    __atomic_store_n(&mmx_classes.count, count, __ATOMIC_RELEASE);
}

size_t mmx_class_for(size_t size, size_t align) {
    size = mmx_round_up(mmx_max(size, 1), align);
    if (size > MMX_CLASS_MAX_BYTES || !__atomic_load_n(&mmx_classes.count, __ATOMIC_ACQUIRE))
        return MMX_NO_CLASS;
    size_t largest = mmx_classes.small_max_bytes;
    size_t class = size <= largest
                       ? mmx_tag_class(mmx_size_tag(size))
                       : mmx_classes.first_medium + mmx_bin_of(size - 1) - mmx_bin_of(largest);
    return mmx_class_bytes(class) & (align - 1) ? MMX_NO_CLASS : class;
}

void mmx_class_publish(size_t class) {
    if (mmx_size_tag(mmx_class_bytes(class)) == MMX_TAG_NONE)
        enter(class, mmx_round_down(mmx_class_bytes(class - 1), mmx_settings.align_bytes));
}
