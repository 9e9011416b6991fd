/* libgcc's unwinder allocates and locks only for frames that were registered with it at run time.
 * Ours is a private copy, with which nobody can register any; and with glibc 2.35 or later it finds
 * a library's tables through _dl_find_object, which takes no lock either. */
#include "base/stack/unwind.h"
#include <unwind.h>

struct trace {
    uintptr_t *addresses;
    size_t count, capacity;
};

/* A frame that a signal interrupted is made to look as if that instruction were a call. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct trace *trace = argument;
    int is_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    address += is_interrupted;
    if (mmx_is_programs_frame(address)) trace->addresses[trace->count++] = address;
    return trace->count < trace->capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

size_t mmx_unwind(uintptr_t *addresses, size_t capacity) {
    struct trace trace = {addresses, 0, capacity};
    _Unwind_Backtrace(add_frame, &trace);
    return trace.count;
}
