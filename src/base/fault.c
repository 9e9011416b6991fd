#include "base/fault.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/stderr.h"
#include <stdint.h>
#include <stdlib.h>

void (*mmx_fault_epilogue)(const char *call);

void mmx_fault_print(const struct mmx_text *text) {
    int descriptor = mmx_stderr_or_log();
    if (descriptor >= 0) mmx_file_write_last(descriptor, text);
}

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
    mmx_fault_named(call, address, describe(call, fault));
}

void mmx_fault_named(const char *call, const void *address, const char *fault) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: %s(0x%zx): %s\n", call, (size_t)(uintptr_t)address, fault);
    mmx_fault_print(&line);
    if (mmx_fault_epilogue) mmx_fault_epilogue(call);
    abort();
}
