/* entry_points.h - defines the part of subject.h that calls malloc and its kin. The file that
 * includes it has declared those, and so decides which functions the names stand for. */
#include "stress/subject.h"
#include <unistd.h>

void *subject_allocate(size_t size, uint64_t choice) {
    return choice % 16 ? malloc(size) : realloc(NULL, size);
}

void *subject_allocate_zeroed(size_t size) {
    return calloc(size, 1);
}

void *subject_allocate_aligned(size_t size, size_t align, uint64_t choice) {
    if (align == (size_t)getpagesize() && choice % 2)
        return choice % 4 == 1 ? valloc(size) : pvalloc(size);
    void *block;
    switch (choice % 3) {
    case 0:
        return memalign(align, size);
    case 1:
        return aligned_alloc(align, size);
    default:
        return posix_memalign(&block, align, size) ? NULL : block;
    }
}

void *subject_resize(void *block, size_t size, uint64_t choice) {
    return choice % 8 ? realloc(block, size) : reallocarray(block, size, 1);
}

void subject_free(void *block, size_t size, uint64_t choice) {
    if (choice % 32 == 0)
        free(realloc(block, 0));
    else if (choice % 8 == 0)
        free_sized(block, size);
    else
        free(block);
}

size_t subject_usable_size(void *block) {
    return malloc_usable_size(block);
}

void subject_trim(void) {
    malloc_trim(0);
}
