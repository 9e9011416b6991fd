#include "support/extensions.h"

#include "stress/entry_points.h"
#include <string.h>

/* libc keeps buffers, and a record for each thread stack that it caches. */
const size_t subject_foreign_bytes = 64 << 10;

void subject_start(void) {
    if (free_sized) return;
    fputs("stress: libmmx is not preloaded\n", stderr);
    exit(2);
}

static size_t size_in(const char *xml, const char *element) {
    const char *found = strstr(xml, element);
    if (!found || !(found = strstr(found, "size=\""))) abort();
    return strtoull(found + strlen("size=\""), NULL, 10);
}

/* Not from mallinfo, which musl lacks. */
size_t subject_live_bytes(void) {
    char xml[1024] = "";
    FILE *stream = fmemopen(xml, sizeof xml - 1, "w");
    if (!stream) return 0; /* at MMX_LIMIT */
    if (malloc_info(0, stream) != 0) abort();
    fclose(stream);
    return size_in(xml, "\"current\"") + size_in(xml, "\"mmap\"") - size_in(xml, "\"rest\"");
}
