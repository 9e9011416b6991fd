/* libgcc's unwinder allocates and locks only for frames that were registered with it at run time.
 * Ours is a private copy, with which nobody can register any; and with glibc 2.35 or later it finds
 * a library's tables through _dl_find_object, which takes no lock either. */
#include "report/profile/unwind.h"
#include "base/compiler.h"
#include <stdbool.h>
#include <unwind.h>

/* From the linker: the bounds of our own code. */
extern MMX_HIDDEN const char __ehdr_start[], __etext[];

struct trace {
    uintptr_t *addresses;
    size_t count, capacity;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct trace *trace = argument;
    uintptr_t address = _Unwind_GetIP(context);
    bool is_ours = address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
    if (address && !is_ours) trace->addresses[trace->count++] = address;
    return trace->count < trace->capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

size_t mmx_unwind(uintptr_t *addresses, size_t capacity) {
    struct trace trace = {addresses, 0, capacity};
    _Unwind_Backtrace(add_frame, &trace);
    return trace.count;
}
