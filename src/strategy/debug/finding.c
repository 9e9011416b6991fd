#include "strategy/debug/finding.h"
#include "base/fault.h"
#include "base/private_memory.h"
#include "base/stack/places.h"
#include "base/stack/unwind.h"
#include <stdlib.h>

enum { PRINTED_DEPTH = 48 };

/* Not on the stack, which may be tiny. */
struct printer {
    uintptr_t addresses[PRINTED_DEPTH];
    struct mmx_place places[PRINTED_DEPTH];
    struct mmx_keyed frames[PRINTED_DEPTH];
    struct mmx_module modules[PRINTED_DEPTH];
    char text[PRINTED_DEPTH * MMX_LINE_BYTES];
};

/* The offset is inside the call, so that addr2line gives its line and not the next. */
static void add_place(struct mmx_text *text, const struct mmx_place *place) {
    mmx_text_add(text, "    ");
    if (!place->module) return mmx_text_add(text, "0x%zx\n", (size_t)place->address - 1);
    if (place->function) {
        mmx_text_add_untrusted(text, mmx_span_of(place->function));
        mmx_text_add_char(text, ' ');
    }
    mmx_text_add_char(text, '(');
    mmx_text_add_untrusted(text, place->module->path);
    mmx_text_add(text, "+0x%zx)\n", (size_t)place->address_in_module - 1);
}

static void print_addresses(struct printer *printer, size_t depth, const char *verb,
                            const char *call) {
    for (size_t i = 0; i < depth; i++) printer->places[i].address = printer->addresses[i];
    struct mmx_text maps = {0}, text = mmx_text_in(printer->text, sizeof printer->text);
    size_t count =
        mmx_places_find(printer->places, depth, printer->frames, printer->modules, &maps);
    mmx_text_add(&text, "  %s%s at:\n%s", verb, call, depth ? "" : "    (not recorded)\n");
    for (size_t i = 0; i < depth; i++) add_place(&text, &printer->places[i]);
    mmx_fault_print(&text);
    mmx_places_release(printer->modules, count, &maps);
    mmx_os_unmap(printer, sizeof *printer);
}

void mmx_finding_add_stack(const char *call) {
    struct printer *printer = mmx_private_memory(sizeof *printer);
    if (!printer) return;
    size_t depth = mmx_unwind(printer->addresses, PRINTED_DEPTH);
    if (depth && mmx_after_prefix(call, MMX_BY_GUARD_PAGE)) { /* drop the signal's own frame */
        depth--;
        for (size_t i = 0; i < depth; i++) printer->addresses[i] = printer->addresses[i + 1];
    }
    print_addresses(printer, depth, "found by ", call);
}

static void print_stored(const struct mmx_stack *stack, const char *verb) {
    struct printer *printer = mmx_private_memory(sizeof *printer);
    if (!printer) return;
    size_t depth = stack ? stack->depth : 0;
    for (size_t i = 0; i < depth; i++) printer->addresses[i] = mmx_stack_address(stack, i);
    print_addresses(printer, depth, verb, "");
}

void mmx_finding(struct mmx_slot slot, const char *call, const char *fault) {
    struct mmx_record record = *slot.record;
    uintptr_t block = (uintptr_t)mmx_slot_block(slot);
    mmx_unlock(&mmx_debug_keeper.lock);

    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: %s: block 0x%zx of size %zu\n", fault, (size_t)block,
                 (size_t)record.size);
    mmx_fault_print(&line);
    mmx_finding_add_stack(call);
    print_stored(record.allocated_at, "allocated");
    if (record.state != MMX_SLOT_LIVE) print_stored(record.freed_at, "freed");
    abort();
}

void mmx_finding_at(struct mmx_slot slot, const char *call, const char *fault,
                    const void *address) {
    ptrdiff_t offset = (const char *)address - mmx_slot_block(slot);
    char buffer[MMX_FAULT_PHRASE_BYTES];
    struct mmx_text phrase = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&phrase, "%s at offset %s%zu", fault, offset < 0 ? "-" : "",
                 (size_t)(offset < 0 ? -offset : offset));
    mmx_finding(slot, call, buffer);
}
