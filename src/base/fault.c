#include "base/fault.h"
#include "base/environment.h"
#include "base/file.h"
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static const char *describe(const char *call, enum mmx_fault fault) {
    switch (fault) {
    case MMX_FAULT_FREED:
        return mmx_after_prefix(call, "free") ? "double free" : "block is already free";
    case MMX_FAULT_FOREIGN:
        return "invalid pointer, not in the heap";
    case MMX_FAULT_INTERIOR:
        return "invalid pointer, not the start of a block";
    case MMX_FAULT_CORRUPT:
        break;
    }
    return "heap corrupted by an overflow or a write after free";
}

void mmx_fault(const char *call, const void *address, enum mmx_fault fault) {
    char buffer[128];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: %s(0x%zx): %s\n", call, (size_t)(uintptr_t)address,
                 describe(call, fault));
    /* To whatever stderr is now, as glibc does: a server's log is where this line is wanted. */
    mmx_file_write_last(STDERR_FILENO, &line);
    abort();
}
