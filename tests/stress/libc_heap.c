#include "stress/heap.h"
#include "support/extensions.h"
#include <string.h>
#include <unistd.h>

/* libc keeps buffers, and a record for each thread stack that it caches. */
const size_t heap_foreign_bytes = 64 << 10;

void heap_start(void) {
    if (free_sized) return;
    fputs("stress: libmmx is not preloaded\n", stderr);
    exit(2);
}

void *heap_allocate(size_t size, uint64_t choice) {
    return choice % 16 ? malloc(size) : realloc(NULL, size);
}

void *heap_allocate_zeroed(size_t size) {
    return calloc(size, 1);
}

void *heap_allocate_aligned(size_t size, size_t align, uint64_t choice) {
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

void *heap_resize(void *block, size_t size, uint64_t choice) {
    return choice % 8 ? realloc(block, size) : reallocarray(block, size, 1);
}

void heap_free(void *block, size_t size, uint64_t choice) {
    if (choice % 32 == 0)
        free(realloc(block, 0));
    else if (choice % 8 == 0)
        free_sized(block, size);
    else
        free(block);
}

size_t heap_usable_size(void *block) {
    return malloc_usable_size(block);
}

void heap_trim(void) {
    malloc_trim(0);
}

static size_t size_in(const char *xml, const char *element) {
    const char *found = strstr(xml, element);
    if (!found || !(found = strstr(found, "size=\""))) abort();
    return strtoull(found + strlen("size=\""), NULL, 10);
}

/* Not from mallinfo, which musl lacks. */
size_t heap_live_bytes(void) {
    char xml[1024] = "";
    FILE *stream = fmemopen(xml, sizeof xml - 1, "w");
    if (!stream) return 0; /* at MMX_LIMIT */
    if (malloc_info(0, stream) != 0) abort();
    fclose(stream);
    return size_in(xml, "\"current\"") + size_in(xml, "\"mmap\"") - size_in(xml, "\"rest\"");
}
