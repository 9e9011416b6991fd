/* libgcc_on_musl.c - musl-gcc borrows the unwinder of a GCC that was built for glibc, which makes
 * this one call that musl lacks. A compiler built for musl needs no such help. */
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The start of glibc's struct dl_find_object. The unwinder reads only the last field. */
struct found_object {
    uint64_t flags;
    void *start, *end, *link_map, *eh_frame;
};

struct search {
    uintptr_t address;
    struct found_object *found;
};

static int look_in(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    struct search *search = argument;
    bool holds_address = false;
    *search->found = (struct found_object){0};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) holds_address |= search->address - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME) search->found->eh_frame = (void *)start;
    }
    return holds_address;
}

/* Under another name in C, so that the file also compiles beside glibc's declaration. */
__attribute__((visibility("hidden"))) int
find_object(void *address, struct found_object *found) __asm__("_dl_find_object");

int find_object(void *address, struct found_object *found) {
    return dl_iterate_phdr(look_in, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}
